/* The checks that compare a work-item with others: barriers, races and unwritten memory.
 *
 * Each granule of memory has a cell for its last write and one for its reads. A cell is
 *
 *     epoch:35 | MANY | ATOMIC | WRITE | item:12 | site:14
 *
 * Each group has a range of epochs, and steps through it at barriers. Cells of earlier launches
 * have earlier epochs, so nothing is ever cleared. One thread runs the groups, one after another.
 */
#include "state.h"

#define SITES (1ul << 14)
#define ITEM_SHIFT 14
#define ITEM_BITS (0xFFFul << ITEM_SHIFT)
#define WRITE (1ul << 26)
#define ATOMIC (1ul << 27)
#define MANY (1ul << 28)
#define EPOCH_SHIFT 29

/* With sub-group barriers, a sub-group's work-items count as one. */
ROUTINE void __lanecl_check_start(private Context *context, uint items_as_one) {
    ulong row = __lanecl_group_id_2() * __lanecl_group_count_1() + __lanecl_group_id_1();
    ulong group = row * __lanecl_group_count_0() + __lanecl_group_id_0();
    ulong first = state()->epoch + group * state()->group_epochs;
    context->launch_epoch = state()->epoch;
    context->group_epoch = context->local_epoch = context->global_epoch = first;
    context->last_epoch = first + state()->group_epochs - 1;
    context->item = (get_local_linear_id() & -(ulong)items_as_one) << ITEM_SHIFT;
    context->read_distance = state()->read_distance;
    context->meeting = state()->nonce + (group << 32);
}

/* Each work-item's nth barrier, or its end, must be the same as the previous work-item's. */
ROUTINE void __lanecl_check_meeting(private Context *context, uint site) {
    local ulong *last = (local ulong *)(__lanecl_group_scratch() + 64);
    ulong meeting = context->meeting++, group = meeting >> 32;
    if ((last[0] == meeting) & (last[1] != site) && last[2] != group) {
        report(BARRIER, min(site, (uint)last[1]), 0, 0, 0, site, max(site, (uint)last[1]));
        last[2] = group; /* what follows is out of step, but no new fault */
    }
    last[0] = meeting, last[1] = site;
}

ROUTINE void __lanecl_check_fence(private Context *context, uint flags) {
    context->local_epoch += (flags & CLK_LOCAL_MEM_FENCE) != 0;
    context->global_epoch += (flags & CLK_GLOBAL_MEM_FENCE) != 0;
    if (max(context->local_epoch, context->global_epoch) >= context->last_epoch) {
        context->local_epoch = context->global_epoch = context->last_epoch;
        state()->ran_out_of_epochs = 1;
    }
}

HELPER ulong stamp(private Context *context, uint site, uint how) {
    ulong epoch = how & IS_LOCAL ? context->local_epoch : context->global_epoch;
    ulong kind = (how & WRITES ? WRITE : 0) | (how & ATOMICALLY ? ATOMIC : 0);
    return epoch << EPOCH_SHIFT | kind | context->item | min((ulong)site, SITES - 1);
}

/* Whether no barrier and no end of a launch lies between the cell's access and now. */
HELPER bool is_live(private Context *context, uint how, ulong cell) {
    long epoch = cell >> EPOCH_SHIFT;
    if (how & IS_LOCAL)
        return epoch == context->local_epoch;
    bool is_fenced = (epoch >= (long)context->group_epoch) & (epoch < (long)context->global_epoch);
    return (epoch >= (long)context->launch_epoch) & !is_fenced;
}

HELPER bool is_foreign(ulong cell, ulong mine) { return (cell ^ mine) & (-MANY | ITEM_BITS); }

HELPER bool conflicts(private Context *context, uint how, ulong cell, ulong mine) {
    return (int)is_live(context, how, cell) & is_foreign(cell, mine) & !(cell & mine & ATOMIC);
}

/* What a cell holds now. LLVM cannot tell that it is the one just written, and must not: another
 * lane may have written it too. */
HELPER ulong read_back(global ulong *cell) { return cell[state()->zero]; }

ROUTINE ulong __lanecl_check_zero(void) { return state()->zero; }

/* Adds an access that others may share. The cell keeps the one that conflicts with the most. */
HELPER void share(private Context *context, uint how, global ulong *cell, ulong old, ulong mine) {
    ulong kept = old & ~mine & ATOMIC ? mine : old;
    ulong joined = is_live(context, how, old) ? kept | (is_foreign(old, mine) ? MANY : 0) : mine;
    *cell = joined;
    if (read_back(cell) != joined)
        *cell = joined | MANY;
}

/* Notes an access to `count` runs of `bytes`, and returns a cell that it races with, or 0. */
ROUTINE ulong __lanecl_check_note(private Context *context, uint site, uint how, uint object,
                                  ulong offset, ulong shadow, ulong bytes, ulong count,
                                  ulong stride, uint shift) {
    ulong mine = stamp(context, site, how), other = 0;
    bool any_written = false, all_written = true;
    for (ulong run = 0; run < count; run++) {
        for (ulong granule = 0; granule < bytes >> shift; granule++) {
            global ulong *writes = (global ulong *)shadow + ((offset + run * stride) >> shift);
            writes += granule;
            global ulong *reads = writes + context->read_distance;
            ulong read = *reads;
            /* Once several have read it in this epoch, one more read changes nothing. */
            if (!(how & WRITES) && read >> 26 == (mine | MANY) >> 26) {
                any_written = true;
                continue;
            }
            ulong written = *writes;
            bool is_written = (written >> EPOCH_SHIFT) - context->group_epoch <=
                              context->last_epoch - context->group_epoch;
            any_written |= is_written, all_written &= is_written;
            other = conflicts(context, how, written, mine) ? written : other;
            if (!(how & WRITES)) {
                share(context, how, reads, read, mine);
                continue;
            }
            other = conflicts(context, how, read, mine) ? read : other;
            if (how & ATOMICALLY)
                share(context, how, writes, written, mine);
            else
                *writes = mine;
        }
    }
    bool is_unwritten = how & MAY_HOLD_GAPS ? !any_written : !all_written;
    if (how & IS_LOCAL && how & READS && is_unwritten && bytes && count)
        report(UNWRITTEN, site, how, object, offset, bytes, 0);
    return other;
}

/* After a plain write: the cell of another lane that made the same one, or 0. */
ROUTINE ulong __lanecl_check_collision(private Context *context, uint site, uint how, ulong offset,
                                       ulong shadow, uint shift) {
    ulong cell = read_back((global ulong *)shadow + (offset >> shift));
    return is_foreign(cell, stamp(context, site, how)) ? cell : 0;
}

/* Writes that leave the same value, such as those of a flag, have one outcome in any order. */
ROUTINE void __lanecl_check_race(private Context *context, uint site, uint how, uint object,
                                 ulong offset, ulong bytes, ulong other, uint is_same_value) {
    bool is_counting = context->group_epoch == context->last_epoch ||
                       context->local_epoch != context->last_epoch;
    if (is_counting && !(is_same_value && other & WRITE))
        report(RACE, site, how, object, offset, bytes, other);
}
