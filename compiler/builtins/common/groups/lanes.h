/* Sets of a sub-group's lanes, as bit masks. */
#pragma once

#include "../primitives.h"

#define ALL_LANES ((1u << SUB_GROUP_SIZE) - 1)
#define ACTIVE_LANES __lanecl_ballot(1)
#define THIS_LANE (1u << __lanecl_lane())
#define LANES_BEFORE (THIS_LANE - 1)
#define LANES_UP_TO_THIS (2 * THIS_LANE - 1)

#define LOWEST_LANE(lanes) ctz(lanes)
#define HIGHEST_LANE(lanes) (31 - clz(lanes))
