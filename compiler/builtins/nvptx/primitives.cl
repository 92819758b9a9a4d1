/* The primitives that are the same in every variant. */
#include "card.h"

#define SIZE __nvptx_sub_group_size()

PURE_PRIMITIVE bool is_shared(private void *) INTRINSIC("isspacep.shared");
PURE_PRIMITIVE bool is_private(private void *) INTRINSIC("isspacep.local");
PURE_PRIMITIVE int nearest_int(float) INTRINSIC("f2i.rn");
void meet_in_block(uint barrier) INTRINSIC("barrier.cta.sync.aligned.all");

uint __lanecl_address_space(ulong address) {
    return is_shared((private void *)address) ? 3 : is_private((private void *)address) ? 0 : 1;
}

void __lanecl_barrier(void) { meet_in_block(0); }
void __lanecl_sub_group_barrier(void) { meet_in_warp(threads_of(SIZE)); }
void __lanecl_whole_sub_group(void) {}

uint __lanecl_sub_group_size(void) { return SIZE; }
uint __lanecl_lane(void) { return lane_in(SIZE); }

/* These may be reached by a part of the sub-group. sub_group.cl has those that may not. */
ulong __lanecl_ballot(uint value) { return vote_among(active_threads(), SIZE, value); }
uint __lanecl_shuffle32(uint x, uint lane) {
    return shuffle32_among(active_threads(), SIZE, x, lane);
}
ulong __lanecl_shuffle64(ulong x, uint lane) {
    return shuffle64_among(active_threads(), SIZE, x, lane);
}

uint __lanecl_has_fma(void) { return 1; }
float __lanecl_rcp_estimate(float x) { return flushed_rcp(x); }
float __lanecl_rsqrt_estimate(float x) { return flushed_rsqrt(x); }
int __lanecl_round_to_int(float x) { return nearest_int(x); }
