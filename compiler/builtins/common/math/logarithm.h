/* Logarithms: log x = e log 2 + log(1 + f), with 1 + f between sqrt(1/2) and sqrt(2). */

typedef struct {
    real exponent; /* e; for an x without a finite logarithm, that logarithm */
    real fraction; /* f */
} LogarithmSplit;

/* e + BIAS in the exponent field. */
STEP word centred_bits(real x) { return bits_of(x) + (bits_of(1) - bits_of(SQRT_HALF)); }

STEP LogarithmSplit split_normal(real x)
{
    word centred = centred_bits(x);
    real significand = from_bits((centred & (EXPONENT_UNIT - 1)) + bits_of(SQRT_HALF));
    return (LogarithmSplit){count_to_real(centred >> FRACTION_WIDTH, BIAS), significand - 1};
}

/* For 0, infinity, NaN and negative numbers. */
STEP real special_logarithm(real x) { return x == 0 ? -INFINITY : x > 0 ? x : NAN; }

STEP LogarithmSplit split_any(real x)
{
    LogarithmSplit split = split_normal(x);
    if (RARELY(!is_positive_normal(x))) {
        real normal = x * INTEGERS_ONLY;
        split = split_normal(normal);
        split.exponent =
            is_positive_normal(normal) ? split.exponent - FRACTION_WIDTH : special_logarithm(x);
    }
    return split;
}

STEP real log1p_of_fraction(real f)
{
#if REAL_WIDTH == 32
    return f * f * log_series(f) + f;
#else
    /* 2 atanh(s), with 2s = f - sf, which keeps the rounding of s out of the leading term. */
    real s = f / (2 + f);
    real z = s * s;
    return s * (z * atanh_series(z) - f) + f;
#endif
}

OVERLOAD real log(real x)
{
    LogarithmSplit split = split_any(x);
    return split.exponent * LN2 + log1p_of_fraction(split.fraction);
}

OVERLOAD real log2(real x)
{
    LogarithmSplit split = split_any(x);
    return log1p_of_fraction(split.fraction) * LOG2_E + split.exponent;
}

OVERLOAD real log10(real x)
{
    LogarithmSplit split = split_any(x);
    /* The bound does not need the second term, but programs need log10(1000) to be 3. */
    real small = log1p_of_fraction(split.fraction) * LOG10_E + split.exponent * LOG10_2_2;
    return split.exponent * LOG10_2 + small;
}

/* log(1 + x) + doublings log 2. The fraction comes from x, since 1 + x is rounded. */
STEP real log1p_doubled(real x, real doublings)
{
    real sum = 1 + x;
    word shift = (centred_bits(sum) & -EXPONENT_UNIT) - bits_of(1);
    /* 2^-e itself is not normal for the largest e. */
    real fraction = from_bits(bits_of(x) - shift) + (from_bits(bits_of(4) - shift) * 0.25f - 1);
    real result = (split_normal(sum).exponent + doublings) * LN2 + log1p_of_fraction(fraction);
    if (RARELY(!is_positive_normal(sum)))
        result = special_logarithm(sum);
    return result;
}

OVERLOAD real log1p(real x) { return with_sign_of(log1p_doubled(x, -0.0f), x); }
