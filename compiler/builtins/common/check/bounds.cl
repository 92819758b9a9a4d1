/* The checks that need no history: bounds, alignment, permissions, texels, pipes and divisors. */
#include "../image/descriptor.h"
#include "../pipes.h"
#include "state.h"

__attribute__((noinline, cold)) void __serial_check_record(global State *state, uint key,
                                                           uint object, ulong offset, ulong bytes,
                                                           ulong other, ulong x, ulong y, ulong z) {
    for (uint probe = 0; probe < MAX_FINDINGS; probe++) {
        global Finding *finding = &state->findings[(key % 61 + probe) % MAX_FINDINGS];
        uint owner = atomic_cmpxchg(&finding->key, 0u, key);
        if (owner == 0) {
            finding->object = object, finding->offset = offset, finding->bytes = bytes;
            finding->other = other, finding->id[0] = x, finding->id[1] = y, finding->id[2] = z;
            atomic_inc(&state->finding_count);
        }
        if (owner == 0 || owner == key) {
            atom_inc(&finding->count);
            return;
        }
    }
}

ROUTINE ulong __lanecl_check_base(uint object) { return state()->objects[object].base; }
ROUTINE ulong __lanecl_check_size(uint object) { return state()->objects[object].size; }
ROUTINE ulong __lanecl_check_shadow(uint object) { return state()->objects[object].shadow; }

/* Only the kernel knows where its local and constant variables are. */
ROUTINE void __lanecl_check_place(uint object, ulong base) { state()->objects[object].base = base; }

/* The block in which `address` lies, or in whose spare bytes; or 0. */
static uint find_block(global State *state, ulong address) {
    enum { SPARE_BYTES = 256 };
    uint low = state->object_count, high = low + state->block_count;
    while (low < high) {
        uint middle = (low + high) / 2;
        Object block = state->objects[middle];
        if (address < block.base - SPARE_BYTES)
            high = middle;
        else if (address >= block.base + (block.flags >> 8) + SPARE_BYTES)
            low = middle + 1;
        else
            return middle;
    }
    return 0;
}

__attribute__((noinline)) uint __serial_check_search(global State *state, ulong address,
                                                     ulong bytes) {
    uint found = state->has_unknown_memory ? TRUSTED_OBJECT : WILD_OBJECT;
    for (uint index = FIRST_OBJECT; index < state->object_count; index++) {
        Object object = state->objects[index];
        if (object.base && address - object.base < object.size) {
            if (address - object.base + bytes <= object.size)
                return index;
            found = index;
        }
    }
    return found < FIRST_OBJECT ? find_block(state, address) ?: found : found;
}

/* The object of a pointer that came out of memory or out of an integer. */
ROUTINE uint __lanecl_check_find(ulong address, ulong bytes, uint space) {
    if (address < 4096)
        return NULL_OBJECT;
    ulong last = address + bytes - 1;
    bool is_private = __lanecl_address_space(address) == 0 && __lanecl_address_space(last) == 0;
    if (space == 0 || (space == 4 && is_private))
        return is_private ? TRUSTED_OBJECT : WILD_OBJECT;
    return __serial_check_search(state(), address, bytes);
}

/* Whether the access may be made. `forbidden` is the object's flags, where it may have some. */
ROUTINE bool __lanecl_check_access(uint site, uint how, uint object, ulong offset, ulong size,
                                   ulong bytes, ulong alignment, uint forbidden) {
    bool is_inside = offset < __builtin_elementwise_sub_sat(size + 1, bytes);
    bool is_aligned = (offset & (alignment - 1)) == 0;
    if (is_inside & is_aligned & !(forbidden & how & (READS | WRITES)))
        return true;
    enum fault fault = !is_inside ? BOUNDS : !is_aligned ? ALIGNMENT : FORBIDDEN;
    report(fault, site, how, object, offset, bytes, alignment);
    return fault == FORBIDDEN && !(forbidden & how & WRITES); /* such a read harms nothing */
}

ROUTINE uint __lanecl_check_flags(uint object) { return state()->objects[object].flags; }

ROUTINE void __lanecl_check_divisor(uint site, uint is_zero) {
    if (is_zero)
        report(DIVISION, site, 0, 0, 0, 0, 0);
}

/* The library drops or clamps such an access itself. With a sampler, only a read that has no
 * addressing mode can be outside. */
ROUTINE void __lanecl_check_texel(uint site, uint how, uint object, Image image, uint sampler,
                                  int x, int y, int z) {
    bool is_outside = ((uint)x >= (uint)image->width) | ((uint)y >= (uint)image->height) |
                      ((uint)z >= (uint)image->depth);
    if (is_outside && (sampler & 0xE) == CLK_ADDRESS_NONE)
        report(TEXEL, site, how, object, (long)x, (long)y, (long)z);
}

ROUTINE void __lanecl_check_packet(uint site, global Pipe *p, uint size) {
    if (size != p->packet_bytes)
        report(PACKET, site, 0, 0, 0, size, p->packet_bytes);
}

ROUTINE void __lanecl_check_reservation(uint site, ulong id, uint index) {
    if (RESERVED_PACKETS(id) <= (long)index)
        report(RESERVATION, site, 0, 0, index, 0, max(RESERVED_PACKETS(id), 0));
}

ROUTINE int __lanecl_check_coordinate(Image image, uint sampler, uint axis, float at) {
    int size = axis == 0 ? image->width : axis == 1 ? image->height : image->depth;
    return convert_int_sat_rtn(sampler & CLK_NORMALIZED_COORDS_TRUE ? at * size : at);
}
