/* The integer functions that compute on values. */
#include "../families.h"

#define ANY_INTEGER(T, S, U, BITS)                                                                 \
    OVERLOAD T min(T x, T y) { return __builtin_elementwise_min(x, y); }                           \
    OVERLOAD T max(T x, T y) { return __builtin_elementwise_max(x, y); }                           \
    OVERLOAD T clamp(T x, T low, T high) { return min(max(x, low), high); }                        \
    OVERLOAD U abs(T x) { return x < 0 ? -(U)x : (U)x; }                                           \
    OVERLOAD U abs_diff(T x, T y) { return (U)max(x, y) - (U)min(x, y); }                          \
    OVERLOAD T add_sat(T x, T y) { return __builtin_elementwise_add_sat(x, y); }                   \
    OVERLOAD T sub_sat(T x, T y) { return __builtin_elementwise_sub_sat(x, y); }                   \
    OVERLOAD T hadd(T x, T y) { return (x & y) + ((x ^ y) >> 1); }                                 \
    OVERLOAD T rhadd(T x, T y) { return (x | y) - ((x ^ y) >> 1); }
EACH_INTEGER(ANY_INTEGER)

/* Whole vectors of bytes and shorts can stay packed in lanes. Others go element by element. */
#define PACKED(N, T)                                                                               \
    OVERLOAD T##N min(T##N x, T##N y) { return __builtin_elementwise_min(x, y); }                  \
    OVERLOAD T##N max(T##N x, T##N y) { return __builtin_elementwise_max(x, y); }                  \
    OVERLOAD T##N clamp(T##N x, T##N low, T##N high) { return min(max(x, low), high); }            \
    OVERLOAD T##N add_sat(T##N x, T##N y) { return __builtin_elementwise_add_sat(x, y); }          \
    OVERLOAD T##N sub_sat(T##N x, T##N y) { return __builtin_elementwise_sub_sat(x, y); }
#define PACKED_WIDTHS(BYTE, SHORT)                                                                 \
    PACKED(4, BYTE) PACKED(8, BYTE) PACKED(16, BYTE) PACKED(2, SHORT) PACKED(4, SHORT)             \
    PACKED(8, SHORT)
PACKED_WIDTHS(char, short)
PACKED_WIDTHS(uchar, ushort)

/* WIDE has twice the bits of T, so it holds any x * y + z. */
#define NARROW_INTEGER(T, U, WIDE, BITS)                                                           \
    OVERLOAD T mul_hi(T x, T y) { return (WIDE)((WIDE)x * (WIDE)y) >> BITS; }                      \
    OVERLOAD T mad_sat(T x, T y, T z) {                                                            \
        return clamp((WIDE)((WIDE)x * (WIDE)y + z), (WIDE)LEAST(T, U), (WIDE)GREATEST(T, U));      \
    }                                                                                              \
    OVERLOAD WIDE upsample(T high, U low) { return (WIDE)high << BITS | low; }
NARROW_INTEGER(char, uchar, short, 8)
NARROW_INTEGER(uchar, uchar, ushort, 8)
NARROW_INTEGER(short, ushort, int, 16)
NARROW_INTEGER(ushort, ushort, uint, 16)
NARROW_INTEGER(int, uint, long, 32)
NARROW_INTEGER(uint, uint, ulong, 32)

/* From 32-bit halves, which is the widest multiplication that the lanes have. */
OVERLOAD ulong mul_hi(ulong x, ulong y) {
    ulong x_low = (uint)x, x_high = x >> 32, y_low = (uint)y, y_high = y >> 32;
    ulong middle = x_high * y_low + (x_low * y_low >> 32);
    ulong carried = x_low * y_high + (uint)middle;
    return x_high * y_high + (middle >> 32) + (carried >> 32);
}

OVERLOAD long mul_hi(long x, long y) {
    return mul_hi((ulong)x, (ulong)y) - (ulong)(x >> 63 & y) - (ulong)(y >> 63 & x);
}

OVERLOAD ulong mad_sat(ulong x, ulong y, ulong z) {
    return mul_hi(x, y) ? ULONG_MAX : add_sat(x * y, z);
}

OVERLOAD long mad_sat(long x, long y, long z) {
    ulong low = (ulong)x * (ulong)y + (ulong)z;
    long high = mul_hi(x, y) + (z >> 63) + (low < (ulong)z);
    return high == (long)low >> 63 ? (long)low : high >> 63 ^ LONG_MAX;
}

#define MAD_HI(T, S, U, BITS)                                                                      \
    OVERLOAD T mad_hi(T x, T y, T z) { return (U)mul_hi(x, y) + (U)z; }
EACH_INTEGER(MAD_HI)

/* Plain arithmetic, so that the vectoriser sees the stride of an index. Valid factors can overflow,
 * so the product wraps. The sum is C's: an index that may wrap there is much slower. */
OVERLOAD int mul24(int x, int y) { return (uint)x * (uint)y; }
OVERLOAD uint mul24(uint x, uint y) { return x * y; }
OVERLOAD int mad24(int x, int y, int z) { return mul24(x, y) + z; }
OVERLOAD uint mad24(uint x, uint y, uint z) { return x * y + z; }
