/* Moving values between a sub-group's lanes. */
#include "../families.h"
#include "lanes.h"

#define SHUFFLE_8 __lanecl_shuffle32
#define SHUFFLE_16 __lanecl_shuffle32
#define SHUFFLE_32 __lanecl_shuffle32
#define SHUFFLE_64 __lanecl_shuffle64

#define SHUFFLES(T, S, U, BITS)                                                                    \
    OVERLOAD T sub_group_shuffle(T x, uint lane) {                                                 \
        return as_##T((U)SHUFFLE_##BITS(as_##U(x), lane));                                         \
    }                                                                                              \
    OVERLOAD T sub_group_broadcast(T x, uint lane) { return TOGETHER(sub_group_shuffle(x, lane)); }\
    OVERLOAD T sub_group_non_uniform_broadcast(T x, uint lane) {                                   \
        return sub_group_shuffle(x, lane);                                                         \
    }                                                                                              \
    OVERLOAD T sub_group_broadcast_first(T x) {                                                    \
        return sub_group_shuffle(x, LOWEST_LANE(ACTIVE_LANES));                                    \
    }                                                                                              \
    OVERLOAD T sub_group_shuffle_xor(T x, uint mask) {                                             \
        return sub_group_shuffle(x, __lanecl_lane() ^ mask);                                       \
    }                                                                                              \
    OVERLOAD T sub_group_shuffle_up(T x, uint delta) {                                             \
        return sub_group_shuffle(x, __lanecl_lane() - delta);                                      \
    }                                                                                              \
    OVERLOAD T sub_group_shuffle_down(T x, uint delta) {                                           \
        return sub_group_shuffle(x, __lanecl_lane() + delta);                                      \
    }                                                                                              \
    OVERLOAD T sub_group_rotate(T x, int delta) { return sub_group_shuffle_down(x, delta); }       \
    OVERLOAD T sub_group_clustered_rotate(T x, int delta, uint size) {                             \
        uint lane = __lanecl_lane();                                                               \
        return sub_group_shuffle(x, (lane & -size) | ((lane + delta) & (size - 1)));               \
    }
EACH_SCALAR(SHUFFLES)
