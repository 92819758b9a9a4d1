/* Rounding to integers, and splitting at the binary point. */

OVERLOAD real ceil(real x) { return __builtin_elementwise_ceil(x); }
OVERLOAD real floor(real x) { return __builtin_elementwise_floor(x); }
OVERLOAD real rint(real x) { return __builtin_elementwise_roundeven(x); }
OVERLOAD real trunc(real x) { return __builtin_elementwise_trunc(x); }

#define JUST_BELOW_ONE BY_TYPE(0x1.fffffep-1f, 0x1.fffffffffffffp-1)

/* Adding a whole half would carry the real just below 0.5 up to 1. */
OVERLOAD real round(real x) { return trunc(x + with_sign_of(0.5f * JUST_BELOW_ONE, x)); }

OVERLOAD real fract(real x, real *whole)
{
    real below = floor(x);
    *whole = below;
    real fraction = at_most(x - below, JUST_BELOW_ONE);
    return x == 0 || magnitude(x) == INFINITY ? with_sign_of((real)0, x) : fraction;
}

OVERLOAD real modf(real x, real *whole)
{
    real integer = trunc(x);
    *whole = integer;
    return with_sign_of(x == integer ? 0 : x - integer, x);
}
