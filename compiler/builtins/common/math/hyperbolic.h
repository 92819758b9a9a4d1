/* Hyperbolic functions and their inverses. */

/* f(n ln 2 + r) = f(n ln 2) cosh r + f'(n ln 2) sinh r, which needs no division. `sign` is that
 * of e^-x in f. */
STEP real sinh_or_cosh(real x, real sign)
{
    ExponentSplit split = split_by_ln2(at_most(magnitude(x), (BIAS + 2.4f) * LN2));
    real r = split.rest;
    real z = r * r;
    /* 2^n / 4 and 2^-n / 4: half of what the formula needs, because 2^n / 2 may overflow. */
    real rising = power_of_two(split.rounded, -2);
    real falling = from_bits(2 * bits_of(0.25f) - bits_of(at_most(rising, 0x1p60f)));
    real value = sign * falling + rising, slope = rising - sign * falling;
    real change = slope * (r * z * sinh_series(z) + r) + value * (z * cosh_series(z));
    return 2 * (value + change);
}

OVERLOAD real sinh(real x) { return unless_tiny(x, with_sign_of(sinh_or_cosh(x, -1), x)); }
OVERLOAD real cosh(real x) { return sinh_or_cosh(x, 1); }

OVERLOAD real tanh(real x)
{
    real growth = halved_expm1(2 * at_most(magnitude(x), 20));
    return with_sign_of(growth / (growth + 1), x);
}

/* From here on, asinh(x) and acosh(x) are log(2x) to the last bit, and x * x may overflow. */
#define LOGARITHMIC BY_TYPE(0x1p26f, 0x1p55)

STEP real log1p_or_log_of_twice(real x, real argument)
{
    return log1p_doubled(x > LOGARITHMIC ? x : argument, x > LOGARITHMIC ? 1.0f : 0.0f);
}

OVERLOAD real asinh(real x)
{
    real a = magnitude(x);
    return with_sign_of(log1p_or_log_of_twice(a, a + a * a / (1 + square_root(a * a + 1))), x);
}

OVERLOAD real acosh(real x)
{
    real t = x - 1;
    return log1p_or_log_of_twice(x, t < 0 ? NAN : t + square_root(t * t + (t + t)));
}

OVERLOAD real atanh(real x)
{
    real a = magnitude(x);
    return with_sign_of(0.5f * log1p_doubled((a + a) / (1 - a), -0.0f), x);
}
