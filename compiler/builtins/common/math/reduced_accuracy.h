/* The forms of float that trade accuracy for speed.
 *
 * native_* keeps about 21 bits, as programs written for GPUs expect, and gives up denormals,
 * large angles and most special values. It also serves -cl-fast-relaxed-math. half_* keeps the
 * specified 11 bits, and the special values.
 */

OVERLOAD float native_divide(float x, float y) { return x / y; }
OVERLOAD float native_recip(float x) { return 1 / x; }
OVERLOAD float native_sqrt(float x) { return square_root(x); }

OVERLOAD float native_rsqrt(float x)
{
    float estimate = __lanecl_rsqrt_estimate(x);
    /* The bound replaces the NaN that 0 and infinity cause here. */
    return estimate * max(1.5f - (x * estimate) * (0.5f * estimate), 0.5f);
}

OVERLOAD float half_divide(float x, float y) { return x / y; }
OVERLOAD float half_recip(float x) { return __lanecl_rcp_estimate(x); }
OVERLOAD float half_sqrt(float x) { return square_root(x); }
OVERLOAD float half_rsqrt(float x) { return __lanecl_rsqrt_estimate(x); }

/* Rounding n down makes one factor enough: at the two ends it is 0 and infinity. */
#define EXPONENTIALS(prefix)                                                                       \
    OVERLOAD float prefix##exp2(float x)                                                           \
    {                                                                                              \
        x = limited(x, -BIAS, BIAS + 1);                                                           \
        float n = floor(x);                                                                        \
        return prefix##exp2_series(x - n) * biased_power_of_two(bits_of(n + (ROUNDER + BIAS)));    \
    }                                                                                              \
    OVERLOAD float prefix##exp(float x) { return prefix##exp2(x * LOG2_E); }                       \
    OVERLOAD float prefix##exp10(float x) { return prefix##exp2(x * LOG2_10); }

EXPONENTIALS(native_)
EXPONENTIALS(half_)

/* Whatever is below the normal numbers has the exponent `lowest`. */
STEP LogarithmSplit split_flushed(float x, float lowest)
{
    LogarithmSplit split = split_normal(x);
    return (LogarithmSplit){x < FLT_MIN ? lowest : split.exponent, split.fraction};
}

STEP float native_log2_of(LogarithmSplit split)
{
    return split.fraction * native_log2_series(split.fraction) + split.exponent;
}

OVERLOAD float native_log2(float x) { return native_log2_of(split_flushed(x, -INFINITY)); }
OVERLOAD float native_log10(float x) { return native_log2(x) * LOG10_2; }

OVERLOAD float native_log(float x)
{
    LogarithmSplit split = split_flushed(x, -INFINITY);
    return split.fraction * native_log_series(split.fraction) + split.exponent * LN2;
}

OVERLOAD float half_log2(float x)
{
    LogarithmSplit split = split_any(x);
    return split.fraction * half_log2_series(split.fraction) + split.exponent;
}

OVERLOAD float half_log(float x) { return half_log2(x) * LN2; }
OVERLOAD float half_log10(float x) { return half_log2(x) * LOG10_2; }

/* With a finite logarithm of 0, 0^0 is 1. */
OVERLOAD float native_powr(float x, float y)
{
    return native_exp2(y * native_log2_of(split_flushed(x, -FLT_MAX)));
}

OVERLOAD float half_powr(float x, float y) { return half_exp2(y * log2(x)); }

/* The angle x * scale, in half turns: n + r with |r| <= 1/2. The quadrant holds n. */
STEP Angle native_angle(float x, float scale)
{
    float rounded = x * scale + ROUNDER;
    return (Angle){bits_of(rounded), x * scale + (ROUNDER - rounded)};
}

/* A huge angle leaves a huge rest, for which the series are far outside [-1, 1]. */
STEP float native_sine(Angle angle)
{
    float sine = angle.rest * native_sinpi_series(angle.rest * angle.rest);
    return negated_by(limited(sine, -1, 1), swap_bit(angle));
}

STEP float native_cosine(Angle angle)
{
    float cosine = native_cospi_series(angle.rest * angle.rest);
    return negated_by(limited(cosine, -1, 1), swap_bit(angle));
}

OVERLOAD float native_sin(float x) { return native_sine(native_angle(x, INVERSE_PI)); }
OVERLOAD float native_cos(float x) { return native_cosine(native_angle(x, INVERSE_PI)); }
OVERLOAD float native_tan(float x) { return native_sin(x) / native_cos(x); }

/* sin(x - (2n + odd) pi/2), negated if n is odd. Past 2^16, only the bound holds. */
STEP float half_sine(float x, float rounded, float odd)
{
    float r = less_quarter_turns(x, 2 * (rounded - ROUNDER) + odd);
    return negated_by(limited(r * half_sin_series(r * r), -1, 1), bits_of(rounded) << 31);
}

OVERLOAD float half_sin(float x) { return half_sine(x, x * INVERSE_PI + ROUNDER, -0.0f); }
OVERLOAD float half_cos(float x) { return half_sine(x, x * INVERSE_PI + 0.5f + ROUNDER, -1); }

OVERLOAD float half_tan(float x)
{
    Angle angle = from_radians(x);
    float r = limited(angle.rest, -1, 1);
    float t = r * half_tan_series(r * r);
    float cotangent = -1 / t;
    return (int)swap_bit(angle) < 0 ? cotangent : t;
}

#include "fast_geometric.h"

#define RELAXED(name)                                                                              \
    OVERLOAD float __relaxed_##name(float x) { return native_##name(x); }

RELAXED(exp)
RELAXED(exp2)
RELAXED(exp10)
RELAXED(log)
RELAXED(log2)
RELAXED(sin)
RELAXED(cos)
RELAXED(tan)

OVERLOAD float __relaxed_sinpi(float x) { return native_sine(native_angle(x, 1)); }
OVERLOAD float __relaxed_cospi(float x) { return native_cosine(native_angle(x, 1)); }
OVERLOAD float __relaxed_powr(float x, float y) { return native_powr(x, y); }

OVERLOAD float __relaxed_sincos(float x, float *cosine_result)
{
    *cosine_result = native_cos(x);
    return native_sin(x);
}

OVERLOAD float __relaxed_pown(float x, int n)
{
    if (RARELY((uint)n <= SMALL_EXPONENT))
        return small_power(x, n);
    return signed_if_odd(native_powr(magnitude(x), n), x, n);
}

OVERLOAD float __relaxed_pow(float x, float y)
{
    if (RARELY(is_small_exponent(y)))
        return small_power(x, y);
    return signed_if_odd(native_powr(magnitude(x), y), x, __lanecl_round_to_int(y));
}
