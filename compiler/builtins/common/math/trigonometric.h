/* Sine, cosine and tangent: x = n pi/2 + r, with |r| <= pi/4.
 *
 * All three evaluate the same two polynomials before their first branch, so a kernel that takes
 * several of one angle pays for them once.
 */

/* Up to here, three terms of pi/2 give r to full precision. */
#define LARGE_ANGLE BY_TYPE(0x1p17f, 0x1p40)

/* x - n pi/2 */
STEP real less_quarter_turns(real x, real n)
{
    return n * -HALF_PI_3 + fused(n, -HALF_PI_2, fused(n, -HALF_PI, x));
}

STEP Angle from_radians(real x)
{
    real rounded = x * (2 * INVERSE_PI) + ROUNDER;
    return (Angle){bits_of(rounded), less_quarter_turns(x, rounded - ROUNDER)};
}

/* The reduction is exact. Infinity becomes NaN. */
STEP Angle from_half_turns(real x)
{
    x -= 2 * rint(0.5f * x);
    real rounded = 2 * x + ROUNDER;
    return (Angle){bits_of(rounded), (x - 0.5f * (rounded - ROUNDER)) * PI};
}

#define OF_RADIANS(name, of_angle)                                                                 \
    SLOW_PATH(name, real);                                                                         \
    OVERLOAD real name(real x)                                                                     \
    {                                                                                              \
        real result = of_angle(from_radians(x));                                                   \
        if (RARELY(magnitude(x) > LARGE_ANGLE))                                                    \
            result = __slow_##name(x);                                                             \
        return result;                                                                             \
    }

OF_RADIANS(sin, sine)
OF_RADIANS(cos, cosine)
OF_RADIANS(tan, tangent)

OVERLOAD real sincos(real x, real *cosine_result)
{
    *cosine_result = cos(x);
    return sin(x);
}

/* Adding 0 makes a zero positive, so that its sign is the specified one. */
OVERLOAD real sinpi(real x)
{
    return negated_by(sine(from_half_turns(magnitude(x))) + 0.0f, bits_of(x));
}

OVERLOAD real cospi(real x) { return cosine(from_half_turns(magnitude(x))) + 0.0f; }
OVERLOAD real tanpi(real x) { return sinpi(x) / cospi(x); }
