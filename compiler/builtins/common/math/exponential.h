/* Exponentials: b^x = 2^n b^r, with r small enough for a polynomial. */

/* Adding this rounds to an integer n, and leaves n + 2 BIAS in the low bits. */
#define EXPONENT_ROUNDER (ROUNDER + 2 * BIAS)
/* Beyond these, 2^x is 0 or infinite. */
#define EXP2_LOWEST BY_TYPE(-152.0f, -1077.0)
#define EXP2_HIGHEST BY_TYPE(129.0f, 1025.0)

typedef struct {
    real rounded; /* n + EXPONENT_ROUNDER */
    real rest;
} ExponentSplit;

/* x 2^n, with two normal factors, so that overflow and denormals need no test. */
STEP real scaled(real x, real rounded)
{
    word first = bits_of(rounded) >> 1;
    return x * biased_power_of_two(first) * biased_power_of_two(bits_of(rounded) - first);
}

/* 2^(n + offset), which must be normal. */
STEP real power_of_two(real rounded, int offset)
{
    return biased_power_of_two(bits_of(rounded) + (offset - BIAS));
}

/* x = n (step + step_low) + rest */
STEP ExponentSplit split_by(real x, real inverse, real step, real step_low)
{
    real rounded = x * inverse + EXPONENT_ROUNDER;
    real n = rounded - EXPONENT_ROUNDER;
    return (ExponentSplit){rounded, n * -step_low + fused(n, -step, x)};
}

STEP ExponentSplit split_by_ln2(real x) { return split_by(x, LOG2_E, LN2, LN2_2); }

OVERLOAD real exp(real x)
{
    ExponentSplit split = split_by_ln2(limited(x, EXP2_LOWEST * LN2, EXP2_HIGHEST * LN2));
    return scaled(exp_series(split.rest), split.rounded);
}

OVERLOAD real exp2(real x)
{
    x = limited(x, EXP2_LOWEST, EXP2_HIGHEST);
    real rounded = x + EXPONENT_ROUNDER;
    return scaled(exp2_series(x - (rounded - EXPONENT_ROUNDER)), rounded);
}

OVERLOAD real exp10(real x)
{
    x = limited(x, EXP2_LOWEST * LOG10_2, EXP2_HIGHEST * LOG10_2);
    ExponentSplit split = split_by(x, LOG2_10, LOG10_2, LOG10_2_2);
    return scaled(exp10_series(split.rest), split.rounded);
}

/* (e^x - 1) / 2, for -40 <= x <= (BIAS + 1.4) ln 2. Halved, because 2^n alone may overflow. */
STEP real halved_expm1(real x)
{
    ExponentSplit split = split_by_ln2(x);
    real r = split.rest;
    real scale = power_of_two(split.rounded, -1);
    return scale * (r * r * expm1_series(r) + r) + (scale - 0.5f);
}

/* Halving would lose the sign of -0 and the last bit of a denormal. */
STEP real unless_tiny(real x, real result) { return magnitude(x) < 0x1p-60f ? x : result; }

OVERLOAD real expm1(real x)
{
    return unless_tiny(x, 2 * halved_expm1(limited(x, -40, (BIAS + 1.4f) * LN2)));
}
