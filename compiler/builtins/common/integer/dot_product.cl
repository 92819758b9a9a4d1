/* cl_khr_integer_dot_product. A packed operand's first element is its low byte. */
#include "../families.h"

#define DOT_PRODUCT(R, A, B, SIGNS)                                                                \
    OVERLOAD R dot(A##4 a, B##4 b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }       \
    OVERLOAD R dot_acc_sat(A##4 a, B##4 b, R sum) { return add_sat(dot(a, b), sum); }              \
    OVERLOAD R dot_4x8packed_##SIGNS##_##R(uint a, uint b) {                                       \
        return dot((A##4)(a, a >> 8, a >> 16, a >> 24), (B##4)(b, b >> 8, b >> 16, b >> 24));      \
    }                                                                                              \
    OVERLOAD R dot_acc_sat_4x8packed_##SIGNS##_##R(uint a, uint b, R sum) {                        \
        return add_sat(dot_4x8packed_##SIGNS##_##R(a, b), sum);                                    \
    }
DOT_PRODUCT(uint, uchar, uchar, uu)
DOT_PRODUCT(int, char, char, ss)
DOT_PRODUCT(int, uchar, char, us)
DOT_PRODUCT(int, char, uchar, su)
