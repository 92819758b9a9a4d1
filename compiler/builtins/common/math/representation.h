/* Functions of a number's sign, exponent and neighbours. */

OVERLOAD real fabs(real x) { return magnitude(x); }
OVERLOAD real copysign(real x, real y) { return with_sign_of(x, y); }
OVERLOAD real nan(word code) { return from_bits(code & (EXPONENT_UNIT - 1) | bits_of(NAN)); }

STEP bool is_finite_and_not_zero(real x) { return (x != 0) & (magnitude(x) < INFINITY); }

OVERLOAD real frexp(real x, int *exponent)
{
    const word exponent_field = bits_of(INFINITY);
    bool denormal = magnitude(x) < SMALLEST_NORMAL;
    word bits = bits_of(denormal ? x * INTEGERS_ONLY : x);
    int biased = (bits & exponent_field) >> FRACTION_WIDTH;
    bool ordinary = is_finite_and_not_zero(x);
    *exponent = ordinary ? biased - (BIAS - 1) - (denormal ? FRACTION_WIDTH : 0) : 0;
    return ordinary ? from_bits(bits & ~exponent_field | bits_of(0.5f)) : x;
}

OVERLOAD int ilogb(real x)
{
    int exponent;
    frexp(x, &exponent);
    int special = x == 0 ? FP_ILOGB0 : x != x ? FP_ILOGBNAN : INT_MAX;
    return is_finite_and_not_zero(x) ? exponent - 1 : special;
}

OVERLOAD real logb(real x)
{
    int exponent;
    frexp(x, &exponent);
    return is_finite_and_not_zero(x) ? exponent - 1 : x == 0 ? -INFINITY : magnitude(x);
}

STEP int normal_exponent(int n)
{
    return __builtin_elementwise_min(__builtin_elementwise_max(n, 1 - BIAS), BIAS);
}

/* The largest factor comes last: if an earlier product is denormal the result is 0, so nothing
 * is rounded twice. */
OVERLOAD real ldexp(real x, int n)
{
    int last = normal_exponent(n);
    int middle = normal_exponent(n - last);
    int first = normal_exponent(n - last - middle);
    return x * biased_power_of_two((uint)(first + BIAS)) *
           biased_power_of_two((uint)(middle + BIAS)) * biased_power_of_two((uint)(last + BIAS));
}

OVERLOAD real nextafter(real x, real y)
{
    real next = from_bits(bits_of(x) + ((x < y) == (x > 0) ? 1 : -1));
    next = x == 0 ? with_sign_of(from_bits(1), y) : next;
    next = x == y ? y : next;
    return x != x || y != y ? NAN : next;
}
