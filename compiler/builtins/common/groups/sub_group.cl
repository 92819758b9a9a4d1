/* A sub-group's size and ids, and its votes and ballots. */
#include "../families.h"
#include "lanes.h"

static uint sub_groups_in(size_t x, size_t y, size_t z) {
    return ((uint)(x * y * z) + SUB_GROUP_SIZE - 1) / SUB_GROUP_SIZE;
}

/* These come from the local id, so they alone do not force a kernel into lockstep. */
OVERLOAD uint get_max_sub_group_size(void) { return SUB_GROUP_SIZE; }
OVERLOAD uint get_sub_group_id(void) { return (uint)get_local_linear_id() / SUB_GROUP_SIZE; }
OVERLOAD uint get_sub_group_local_id(void) { return (uint)get_local_linear_id() % SUB_GROUP_SIZE; }

OVERLOAD uint get_sub_group_size(void) {
    uint items = get_local_size(0) * get_local_size(1) * get_local_size(2);
    return min(items - get_sub_group_id() * SUB_GROUP_SIZE, SUB_GROUP_SIZE);
}

OVERLOAD uint get_num_sub_groups(void) {
    return sub_groups_in(get_local_size(0), get_local_size(1), get_local_size(2));
}

OVERLOAD uint get_enqueued_num_sub_groups(void) {
    return sub_groups_in(get_enqueued_local_size(0), get_enqueued_local_size(1),
                         get_enqueued_local_size(2));
}

OVERLOAD void sub_group_barrier(cl_mem_fence_flags flags) { __lanecl_sub_group_barrier(); }

OVERLOAD void sub_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
    atomic_work_item_fence(flags, memory_order_acq_rel, scope);
    __lanecl_sub_group_barrier();
}

OVERLOAD int sub_group_non_uniform_any(int predicate) { return __lanecl_ballot(predicate) != 0; }
OVERLOAD int sub_group_non_uniform_all(int predicate) { return __lanecl_ballot(!predicate) == 0; }
OVERLOAD int sub_group_any(int predicate) { return TOGETHER(sub_group_non_uniform_any(predicate)); }
OVERLOAD int sub_group_all(int predicate) { return TOGETHER(sub_group_non_uniform_all(predicate)); }
OVERLOAD int sub_group_elect(void) { return LOWEST_LANE(ACTIVE_LANES) == __lanecl_lane(); }

#define ALL_EQUAL(T, S, U, BITS)                                                                   \
    OVERLOAD int sub_group_non_uniform_all_equal(T x) {                                            \
        return sub_group_non_uniform_all(x == sub_group_broadcast_first(x));                       \
    }
EACH_SCALAR(ALL_EQUAL)

static uint4 as_ballot(ulong lanes) { return (uint4)(as_uint2(lanes & ALL_LANES), 0, 0); }
static ulong set_of(uint4 ballot) { return as_ulong(ballot.xy) & ALL_LANES; }

OVERLOAD uint4 sub_group_ballot(int predicate) { return as_ballot(__lanecl_ballot(predicate)); }
OVERLOAD uint4 get_sub_group_eq_mask(void) { return as_ballot(THIS_LANE); }
OVERLOAD uint4 get_sub_group_lt_mask(void) { return as_ballot(LANES_BEFORE); }
OVERLOAD uint4 get_sub_group_le_mask(void) { return as_ballot(LANES_UP_TO_THIS); }
OVERLOAD uint4 get_sub_group_ge_mask(void) { return as_ballot(~LANES_BEFORE); }
OVERLOAD uint4 get_sub_group_gt_mask(void) { return as_ballot(~LANES_UP_TO_THIS); }

OVERLOAD int sub_group_ballot_bit_extract(uint4 b, uint lane) { return set_of(b) >> lane & 1; }
OVERLOAD int sub_group_inverse_ballot(uint4 b) { return set_of(b) >> __lanecl_lane() & 1; }
OVERLOAD uint sub_group_ballot_bit_count(uint4 b) { return popcount(set_of(b)); }
OVERLOAD uint sub_group_ballot_find_lsb(uint4 b) { return LOWEST_LANE(set_of(b)); }
OVERLOAD uint sub_group_ballot_find_msb(uint4 b) { return HIGHEST_LANE(set_of(b)); }

/* Vectors count the bits of uints more cheaply, and those are enough up to 32 lanes. */
static uint count(ulong lanes) { return popcount((uint)lanes) + popcount((uint)(lanes >> 32)); }
OVERLOAD uint sub_group_ballot_exclusive_scan(uint4 b) { return count(set_of(b) & LANES_BEFORE); }
OVERLOAD uint sub_group_ballot_inclusive_scan(uint4 b) {
    return count(set_of(b) & LANES_UP_TO_THIS);
}
