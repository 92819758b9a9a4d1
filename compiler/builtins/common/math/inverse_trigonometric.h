/* Inverse sine, cosine and tangent, in radians and in half turns. */

typedef struct {
    real per_radian, half_turn;
    real excess; /* of half of `half_turn` over a true quarter turn */
} AngleUnit;

#define RADIANS ((AngleUnit){1, PI, (0.5f * PI - HALF_PI) - HALF_PI_2})
#define HALF_TURNS ((AngleUnit){INVERSE_PI, 1, 0})

/* asin(a) up to 1/2, and beyond it acos(a) / 2, which is asin(sqrt((1 - a) / 2)). */
STEP real folded_asin(real a, AngleUnit unit)
{
    real z = a > 0.5f ? 0.5f - 0.5f * a : a * a;
    real root = square_root(z);
    real s = a > 0.5f ? root : a;
    return (s * z * asin_series(z) + s) * unit.per_radian;
}

STEP real arcsine(real x, AngleUnit unit)
{
    real a = magnitude(x);
    real folded = folded_asin(a, unit);
    return with_sign_of(a > 0.5f ? 0.5f * unit.half_turn - 2 * folded : folded, x);
}

STEP real arccosine(real x, AngleUnit unit)
{
    real a = magnitude(x);
    real folded = with_sign_of(folded_asin(a, unit), x);
    real near_the_ends = 2 * folded + (x < 0 ? unit.half_turn : 0);
    return a > 0.5f ? near_the_ends : 0.5f * unit.half_turn - folded;
}

/* atan(t), or atan(1 / t) if `inverted`, for 0 <= t <= 1. */
STEP real first_quadrant(real t, bool inverted, AngleUnit unit)
{
    real z = t * t;
    real angle = (t * z * atan_series(z) + t) * unit.per_radian;
    return inverted ? 0.5f * unit.half_turn - (angle + unit.excess) : angle;
}

STEP real arctangent(real x, AngleUnit unit)
{
    real a = magnitude(x);
    return with_sign_of(first_quadrant(at_most(a, 1 / a), a > 1, unit), x);
}

STEP real arctangent2(real y, real x, AngleUnit unit)
{
    real a = magnitude(y), b = magnitude(x);
    real t = at_most(a, b) / at_least(b, a);
    /* 0 / 0 and infinity / infinity. */
    t = a == b ? (a == 0 ? 0.0f : 1.0f) : t;
    real angle = first_quadrant(t, a > b, unit);
    return with_sign_of(has_sign_bit(x) ? unit.half_turn - angle : angle, y);
}

OVERLOAD real asin(real x) { return arcsine(x, RADIANS); }
OVERLOAD real acos(real x) { return arccosine(x, RADIANS); }
OVERLOAD real atan(real x) { return arctangent(x, RADIANS); }
OVERLOAD real atan2(real y, real x) { return arctangent2(y, x, RADIANS); }
OVERLOAD real asinpi(real x) { return arcsine(x, HALF_TURNS); }
OVERLOAD real acospi(real x) { return arccosine(x, HALF_TURNS); }
OVERLOAD real atanpi(real x) { return arctangent(x, HALF_TURNS); }
OVERLOAD real atan2pi(real y, real x) { return arctangent2(y, x, HALF_TURNS); }
