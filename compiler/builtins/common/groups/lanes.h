/* Sets of a sub-group's lanes, as bit masks. */
#pragma once

#include "../primitives.h"

#define SUB_GROUP_SIZE __lanecl_sub_group_size()
#define ALL_LANES (ULONG_MAX >> (64 - SUB_GROUP_SIZE))
#define ACTIVE_LANES __lanecl_ballot(1)
#define TOGETHER(call) (__lanecl_whole_sub_group(), call)
#define THIS_LANE (1ul << __lanecl_lane())
#define LANES_BEFORE (THIS_LANE - 1)
#define LANES_UP_TO_THIS (2 * THIS_LANE - 1)

#define LOWEST_LANE(lanes) ((uint)ctz(lanes))
#define HIGHEST_LANE(lanes) (63 - (uint)clz(lanes))
