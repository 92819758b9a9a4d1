/* The math, common and geometric functions of half, computed in float.
 *
 * A float holds any product of halves, and rounding twice is harmless for +, *, / and sqrt. Only
 * the functions at the end need more than a conversion.
 */
#include "../families.h"

#define widened(x, vector) __builtin_convertvector(x, vector)

/* Defining one overload hides clang's own declarations, so each macro declares float's. */
#define UNARY(name)                                                                                \
    OVERLOAD float name(float);                                                                    \
    OVERLOAD half name(half x) { return name((float)x); }
#define BINARY(name)                                                                               \
    OVERLOAD float name(float, float);                                                             \
    OVERLOAD half name(half x, half y) { return name((float)x, (float)y); }
#define TERNARY(name)                                                                              \
    OVERLOAD float name(float, float, float);                                                      \
    OVERLOAD half name(half x, half y, half z) { return name((float)x, (float)y, (float)z); }
#define WITH_SECOND(name, type)                                                                    \
    OVERLOAD float name(float, type);                                                              \
    OVERLOAD half name(half x, type second) { return name((float)x, second); }
#define TWO_RESULTS(name)                                                                          \
    OVERLOAD float name(float, float *);                                                           \
    OVERLOAD half name(half x, half *second)                                                       \
    {                                                                                              \
        float wide;                                                                                \
        half first = name((float)x, &wide);                                                        \
        *second = wide;                                                                            \
        return first;                                                                              \
    }

UNARY(acos) UNARY(acosh) UNARY(acospi) UNARY(asin) UNARY(asinh) UNARY(asinpi) UNARY(atan)
UNARY(atanh) UNARY(atanpi) UNARY(cbrt) UNARY(ceil) UNARY(cos) UNARY(cosh) UNARY(cospi)
UNARY(degrees) UNARY(erf) UNARY(erfc) UNARY(exp) UNARY(exp10) UNARY(exp2) UNARY(expm1)
UNARY(floor) UNARY(length) UNARY(lgamma) UNARY(log) UNARY(log10) UNARY(log1p) UNARY(log2)
UNARY(logb) UNARY(normalize) UNARY(radians) UNARY(rint) UNARY(round) UNARY(rsqrt) UNARY(sign)
UNARY(sin) UNARY(sinh) UNARY(sinpi) UNARY(sqrt) UNARY(tan) UNARY(tanh) UNARY(tanpi)
UNARY(tgamma) UNARY(trunc)

BINARY(atan2) BINARY(atan2pi) BINARY(distance) BINARY(dot) BINARY(fdim) BINARY(fmax)
BINARY(fmin) BINARY(fmod) BINARY(hypot) BINARY(max) BINARY(maxmag) BINARY(min) BINARY(minmag)
BINARY(pow) BINARY(powr) BINARY(remainder) BINARY(step)

TERNARY(clamp) TERNARY(mix) TERNARY(smoothstep)

WITH_SECOND(ldexp, int) WITH_SECOND(pown, int) WITH_SECOND(rootn, int)
WITH_SECOND(frexp, int *) WITH_SECOND(lgamma_r, int *)

TWO_RESULTS(modf) TWO_RESULTS(sincos)

#define GEOMETRIC(narrow, wide)                                                                    \
    OVERLOAD float dot(wide, wide);                                                                \
    OVERLOAD wide normalize(wide);                                                                 \
    OVERLOAD half dot(narrow p, narrow q) { return dot(widened(p, wide), widened(q, wide)); }      \
    OVERLOAD half length(narrow p) { return sqrt(dot(widened(p, wide), widened(p, wide))); }       \
    OVERLOAD narrow normalize(narrow p) { return widened(normalize(widened(p, wide)), narrow); }   \
    OVERLOAD half distance(narrow p, narrow q)                                                     \
    {                                                                                              \
        wide difference = widened(p, wide) - widened(q, wide);                                     \
        return sqrt(dot(difference, difference));                                                  \
    }
#define CROSS(narrow, wide)                                                                        \
    OVERLOAD wide cross(wide, wide);                                                               \
    OVERLOAD narrow cross(narrow p, narrow q)                                                      \
    {                                                                                              \
        return widened(cross(widened(p, wide), widened(q, wide)), narrow);                         \
    }

GEOMETRIC(half2, float2) GEOMETRIC(half3, float3) GEOMETRIC(half4, float4)
CROSS(half3, float3) CROSS(half4, float4)

#define bits_of(x) __builtin_astype(x, ushort)
#define from_bits(bits) __builtin_astype((ushort)(bits), half)

OVERLOAD half fabs(half x) { return from_bits(bits_of(x) & 0x7fff); }
OVERLOAD half copysign(half x, half y) { return from_bits(bits_of(fabs(x)) | bits_of(y) & 0x8000); }
OVERLOAD half nan(ushort code) { return from_bits(code & 0x3ff | 0x7e00); }

OVERLOAD int ilogb(float);
OVERLOAD int ilogb(half x) { return ilogb((float)x); }

OVERLOAD float remquo(float, float, int *);
OVERLOAD half remquo(half x, half y, int *quotient) { return remquo((float)x, (float)y, quotient); }

OVERLOAD float fract(float, float *);
OVERLOAD half fract(half x, half *whole)
{
    const float just_below_one = 0x1.ffcp-1f;
    float below;
    float fraction = fract((float)x, &below);
    *whole = below;
    return fraction > just_below_one ? just_below_one : fraction;
}

OVERLOAD half nextafter(half x, half y)
{
    half next = from_bits(bits_of(x) + ((x < y) == (x > 0) ? 1 : -1));
    next = x == 0 ? copysign(from_bits(1), y) : next;
    next = x == y ? y : next;
    return x != x || y != y ? nan((ushort)0) : next;
}

/* An inexact sum is rounded to the odd float, which cannot be a tie between two halves. */
OVERLOAD half fma(half a, half b, half c)
{
    float product = (float)a * (float)b, addend = c;
    float sum = product + addend;
    float share = sum - product;
    float error = (product - (sum - share)) + (addend - share);
    uint odd = (as_uint(sum) - ((error < 0) != (sum < 0))) | 1;
    return error < 0 || error > 0 ? as_float(odd) : sum;
}

OVERLOAD half mad(half a, half b, half c) { return (float)a * (float)b + (float)c; }
