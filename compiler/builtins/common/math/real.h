/* The type `real`, chosen by REAL_WIDTH, and the steps that its functions share.
 *
 * The code is scalar, and is widened with the kernel, so each operation here costs one vector
 * instruction. `a * b + c` is fused only on processors with FMA; `fused` is for the places that
 * depend on it. A literal with the suffix f is exact in both types.
 */
#pragma once

#include "../families.h"
#include "../primitives.h"

#pragma OPENCL FP_CONTRACT ON

#define STEP static inline __attribute__((always_inline))
#define RARELY(condition) __builtin_expect(condition, 0)

#if REAL_WIDTH == 32
#include "coefficients_float.h"
#define BY_TYPE(for_float, for_double) for_float
#else
#include "coefficients_double.h"
#define BY_TYPE(for_float, for_double) for_double
#endif

typedef BY_TYPE(float, double) real;
typedef BY_TYPE(float2, double2) real2;
typedef BY_TYPE(float3, double3) real3;
typedef BY_TYPE(float4, double4) real4;
typedef BY_TYPE(uint, ulong) word;
typedef BY_TYPE(int, long) signed_word;

#define FRACTION_WIDTH BY_TYPE(23, 52)
#define BIAS BY_TYPE(127, 1023)
#define SIGN_BIT ((word)1 << (REAL_WIDTH - 1))
#define EXPONENT_UNIT ((word)1 << FRACTION_WIDTH)
#define SMALLEST_NORMAL BY_TYPE(FLT_MIN, DBL_MIN)
/* Every real from here on is an integer. */
#define INTEGERS_ONLY BY_TYPE(0x1p23f, 0x1p52)
/* Adding this rounds to an integer, which is left in the sum's low bits. */
#define ROUNDER (1.5f * INTEGERS_ONLY)

#define bits_of(x) __builtin_astype((real)(x), word)
#define from_bits(bits) __builtin_astype((word)(bits), real)
#define magnitude __builtin_elementwise_abs
#define with_sign_of __builtin_elementwise_copysign
#define square_root __builtin_elementwise_sqrt

/* The sum of two reals, for about twice the precision. */
typedef struct {
    real high, low;
} Extended;

/* These four pass on a NaN in x. */
STEP real at_least(real x, real low) { return x < low ? low : x; }
STEP real at_most(real x, real high) { return x > high ? high : x; }
STEP real limited(real x, real low, real high) { return at_most(at_least(x, low), high); }
STEP real negated_by(real x, word sign) { return from_bits(bits_of(x) ^ (sign & SIGN_BIT)); }

STEP bool has_sign_bit(real x) { return (signed_word)bits_of(x) < 0; }

/* Infinity, NaN and negative numbers all wrap around to below the bound. */
STEP bool is_positive_normal(real x)
{
    return (signed_word)(bits_of(x) + EXPONENT_UNIT) >= (signed_word)(2 * EXPONENT_UNIT);
}

/* 2^(n - BIAS), for n in the low bits. */
STEP real biased_power_of_two(word n) { return from_bits(n << FRACTION_WIDTH); }

/* A count below 2^FRACTION_WIDTH, less `offset`. AVX2 cannot convert 64-bit integers. */
STEP real count_to_real(word count, int offset)
{
    return BY_TYPE((real)((int)count - offset),
                   from_bits(count | bits_of(INTEGERS_ONLY)) - (INTEGERS_ONLY + offset));
}

/* A factor for up to four numbers whose sum of squares overflowed or underflowed. */
STEP real rescaling(real squares)
{
    return squares > 1 ? BY_TYPE(0x1p-66f, 0x1p-514) : BY_TYPE(0x1p100f, 0x1p600);
}

/* a * b + c without rounding the product. Without FMA the sum may be rounded twice. */
STEP real fused(real a, real b, real c)
{
    if (__lanecl_has_fma())
        return __builtin_elementwise_fma(a, b, c);
#if REAL_WIDTH == 32
    return (float)((double)a * b + c);
#else
    const word upper_half = (word)-1 << 27;
    real a_high = from_bits(bits_of(a) & upper_half), a_low = a - a_high;
    real b_high = from_bits(bits_of(b) & upper_half), b_low = b - b_high;
    real product = a * b;
    real excess = product - a_high * b_high - a_high * b_low - a_low * b_high - a_low * b_low;
    return product + c - excess;
#endif
}

/* Right for every argument, however slowly. Each back end's folder defines them. */
#define SLOW_PATH(name, ...) OVERLOAD __attribute__((const)) real __slow_##name(__VA_ARGS__)
