/* Pipes, under the names that clang and the SPIR-V reader call. `size` and `align` are those of the
 * packet's type, and constants once these are inlined. */
#include "pipes.h"

#define HELPER static inline __attribute__((always_inline))
/* On a CPU each ADD acquires and releases, so the counters' chain orders a slot's copy after the
 * commit that passed it on. NOW is a hint that an ADD confirms, or follows an ADD that orders it. */
#define NOW(field) (*(volatile global long *)&(field))
#define ADD(field, amount) atom_add((volatile global long *)&(field), (long)(amount))

/* A count below 0 is about to be given back, by a thread that waits for nothing. */
__attribute__((noinline, cold)) bool __serial_take_packets(global End *end, long count) {
    for (;;) {
        long seen = NOW(end->available);
        if (seen >= 0 && seen < count)
            return false;
        if (seen >= 0 && atom_cmpxchg(&end->available, seen, seen - count) == seen)
            return true;
    }
}

/* Additions, unlike a compare-and-swap, become one operation for all lanes. No branch may come
 * between taking too much and giving it back, or a lane could wait above for its neighbour. */
HELPER bool take(global End *end, long count) {
    long taken = NOW(end->available) >= count ? count : 0;
    bool is_enough = (ADD(end->available, -taken) >= count) & (taken > 0);
    ADD(end->available, is_enough ? 0 : taken);
    return is_enough || __serial_take_packets(end, count);
}

HELPER ulong reserve(global Pipe *p, global End *end, uint count, uint size) {
    if (count == 0 || size > p->packet_bytes || !take(end, count))
        return NO_RESERVATION;
    return upsample(count, (uint)ADD(end->reserved, count));
}

/* Whoever leaves no reservation open passes all that is committed on to the other end. */
HELPER void commit(global End *end, global End *other, ulong id) {
    long count = RESERVED_PACKETS(id);
    if (count <= 0)
        return;
    ulong committed = ADD(end->committed, count) + count;
    if (committed == NOW(end->reserved))
        ADD(other->available, sub_sat(committed, atom_max(&end->passed_on, committed)));
}

#define COPY_AS(T)                                                                                 \
    for (uint i = 0; i < size / sizeof(T); i++)                                                    \
        ((T *)to)[i] = ((const T *)from)[i]

HELPER void copy(void *to, const void *from, uint size, uint align) {
    if (align >= 4)
        COPY_AS(uint);
    else if (align == 2)
        COPY_AS(ushort);
    else
        COPY_AS(uchar);
}

bool is_valid(ulong id) __asm__("_Z19is_valid_reserve_id13ocl_reserveid");
bool is_valid(ulong id) { return RESERVED_PACKETS(id) > 0; }

#define END(VERB, ACCESS, OWN, OTHER, TO, FROM)                                                    \
    ulong __reserve_##VERB##_pipe(global Pipe *p, uint count, uint size, uint align) {             \
        return reserve(p, &p->OWN, count, size);                                                   \
    }                                                                                              \
    void __commit_##VERB##_pipe(global Pipe *p, ulong id, uint size, uint align) {                 \
        commit(&p->OWN, &p->OTHER, id);                                                            \
    }                                                                                              \
    int __##VERB##_pipe_4(global Pipe *p, ulong id, uint index, void *packet, uint size,           \
                          uint align) {                                                            \
        if (RESERVED_PACKETS(id) <= (long)index || size > p->packet_bytes)                         \
            return -1;                                                                             \
        global uchar *slot = p->slots + (ulong)(((uint)id + index) & p->slot_mask) * size;         \
        copy(TO, FROM, size, align);                                                               \
        return 0;                                                                                  \
    }                                                                                              \
    int __##VERB##_pipe_2(global Pipe *p, void *packet, uint size, uint align) {                   \
        ulong id = reserve(p, &p->OWN, 1, size);                                                   \
        int status = __##VERB##_pipe_4(p, id, 0, packet, size, align);                             \
        commit(&p->OWN, &p->OTHER, id);                                                            \
        return status;                                                                             \
    }                                                                                              \
    uint __get_pipe_num_packets_##ACCESS(global Pipe *p, uint size, uint align) {                  \
        return max(NOW(p->readers.available), 0L);                                                 \
    }                                                                                              \
    uint __get_pipe_max_packets_##ACCESS(global Pipe *p, uint size, uint align) {                  \
        return p->capacity;                                                                        \
    }                                                                                              \
    TOGETHER(work_group, get_local_linear_id(), VERB, OWN, OTHER)                                  \
    TOGETHER(sub_group, get_sub_group_local_id(), VERB, OWN, OTHER)

/* The group's first work-item acts for all. */
#define TOGETHER(GROUP, RANK, VERB, OWN, OTHER)                                                    \
    ulong __##GROUP##_reserve_##VERB##_pipe(global Pipe *p, uint count, uint size, uint align) {   \
        return GROUP##_broadcast(RANK == 0 ? reserve(p, &p->OWN, count, size) : 0, 0);             \
    }                                                                                              \
    void __##GROUP##_commit_##VERB##_pipe(global Pipe *p, ulong id, uint size, uint align) {       \
        GROUP##_barrier(CLK_GLOBAL_MEM_FENCE);                                                     \
        if (RANK == 0)                                                                             \
            commit(&p->OWN, &p->OTHER, id);                                                        \
    }

END(write, wo, writers, readers, slot, packet)
END(read, ro, readers, writers, packet, slot)
