/* Exact remainders. */

SLOW_PATH(fmod, real, real);

OVERLOAD real fmod(real x, real y)
{
    if (BY_TYPE(false, !__lanecl_has_fma()))
        return __slow_fmod(x, y);
    real a = magnitude(x), b = magnitude(y);
    /* Rounding can make this one too large, but never too small. */
    real quotient = trunc(a / b);
    real rest = fused(-quotient, b, a);
    real result = with_sign_of(rest < 0 ? rest + b : rest, x);
    if (RARELY((quotient >= INTEGERS_ONLY) | (b == INFINITY)))
        result = __slow_fmod(x, y);
    return result;
}

OVERLOAD real remquo(real x, real y, int *quotient)
{
    real b = magnitude(y);
    /* OpenCL wants seven bits of the quotient, where libm's remquo gives three. */
    real part = fmod(magnitude(x), 128 * b);
    real rest = fmod(part, b);
    int count = bits_of((part - rest) / b + ROUNDER);
    real to_next = b - rest;
    bool round_up = (rest > to_next) | ((rest == to_next) & count);
    count = rest != rest ? 0 : (count + round_up) & 127;
    *quotient = has_sign_bit(x) != has_sign_bit(y) ? -count : count;
    return negated_by(round_up ? -to_next : rest, bits_of(x));
}

OVERLOAD real remainder(real x, real y)
{
    int quotient;
    return remquo(x, y, &quotient);
}
