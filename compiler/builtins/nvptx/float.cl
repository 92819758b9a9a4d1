/* The functions of float that the card's own instructions make faster, within the same bounds. */
#define REAL_WIDTH 32
#include "math/real.h"

#include "card.h"

/* A factor that makes the reciprocal of y normal. */
STEP float scale_for(float y)
{
    float scale = magnitude(y) > 0x1p126f ? 0.25f : 1;
    return !__nvptx_may_flush() && magnitude(y) < FLT_MIN ? 0x1p24f : scale;
}

/* As the card's `div.full`, whose result would change wherever its assembler knows the divisor. */
float __nvptx_divide(float x, float y) { return x * scale_for(y) * flushed_rcp(y * scale_for(y)); }

float __nvptx_divide_by_literal(float x, float y)
{
    return x * scale_for(y) * (1 / (y * scale_for(y)));
}

OVERLOAD float sqrt(float x)
{
    if (__nvptx_rounds_correctly())
        return square_root(x);
    return __nvptx_may_flush() ? flushed_sqrt(x) : approximate_sqrt(x);
}

OVERLOAD half sqrt(half x) { return square_root((float)x); }

OVERLOAD float rsqrt(float x)
{
    return __nvptx_may_flush() ? flushed_rsqrt(x) : approximate_rsqrt(x);
}

OVERLOAD float exp2(float x) { return __nvptx_may_flush() ? flushed_exp2(x) : approximate_exp2(x); }

/* 2^n 2^r, with a normal 2^n. Beyond that range r grows, and the result is denormal or infinite. */
OVERLOAD float exp(float x)
{
    float rounded = x * LOG2_E + (ROUNDER + BIAS);
    rounded = __builtin_fminf(__builtin_fmaxf(rounded, ROUNDER + 1), ROUNDER + 2 * BIAS);
    float rest = x * LOG2_E_2 + (x * LOG2_E + (ROUNDER + BIAS - rounded));
    return flushed_exp2(rest) * biased_power_of_two(bits_of(rounded));
}

OVERLOAD float fmax(float x, float y) { return __builtin_fmaxf(x, y); }
OVERLOAD float fmin(float x, float y) { return __builtin_fminf(x, y); }
OVERLOAD float clamp(float x, float low, float high) { return fmin(fmax(x, low), high); }

#undef square_root
#define square_root approximate_sqrt
#include "math/geometric.h"

OVERLOAD float native_divide(float x, float y) { return x * flushed_rcp(y); }
OVERLOAD float native_recip(float x) { return flushed_rcp(x); }
OVERLOAD float native_sqrt(float x) { return flushed_sqrt(x); }
OVERLOAD float native_rsqrt(float x) { return flushed_rsqrt(x); }
OVERLOAD float half_divide(float x, float y) { return __nvptx_divide(x, y); }
OVERLOAD float half_sqrt(float x) { return flushed_sqrt(x); }

#define NATIVE(name, result)                                                                       \
    OVERLOAD float native_##name(float x) { return result; }                                       \
    OVERLOAD float __relaxed_##name(float x) { return result; }

NATIVE(exp2, flushed_exp2(x))
NATIVE(exp, flushed_exp2(x * LOG2_E))
NATIVE(exp10, flushed_exp2(x * LOG2_10))
NATIVE(log2, flushed_log2(x))
NATIVE(log, flushed_log2(x) * LN2)
NATIVE(sin, flushed_sin(x))
NATIVE(cos, flushed_cos(x))
NATIVE(tan, flushed_sin(x) * flushed_rcp(flushed_cos(x)))

OVERLOAD float native_log10(float x) { return flushed_log2(x) * LOG10_2; }

/* With a finite logarithm of 0, 0^0 is 1. */
OVERLOAD float native_powr(float x, float y)
{
    return flushed_exp2(y * at_least(flushed_log2(x), -FLT_MAX));
}

OVERLOAD float __relaxed_sincos(float x, float *cosine_result)
{
    *cosine_result = flushed_cos(x);
    return flushed_sin(x);
}

#include "math/fast_geometric.h"
