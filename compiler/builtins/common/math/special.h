/* The error and gamma functions. */

OVERLOAD real erf(real x)
{
    const real saturated = BY_TYPE(3.92f, 5.93);
    real a = magnitude(x);
    real result = at_most(a * erf_series(a * a), 1);
    return with_sign_of(a > saturated ? 1 : result, x);
}

OVERLOAD real erfc(real x)
{
    real a = at_most(magnitude(x), BY_TYPE(10.1f, 27.3));
    real square = a * a;
    ExponentSplit split = split_by_ln2(-square);
    real gaussian = exp_series(split.rest - fused(a, a, -square));
    real tail = scaled(gaussian * erfc_series(a), split.rounded);
    return x < 0 ? 2 - tail : tail;
}

SLOW_PATH(tgamma, real);
SLOW_PATH(lgamma, real);
OVERLOAD real tgamma(real x) { return __slow_tgamma(x); }
OVERLOAD real lgamma(real x) { return __slow_lgamma(x); }

OVERLOAD real lgamma_r(real x, int *sign)
{
    real below = floor(x);
    *sign = x > 0 ? 1 : !(below < x) ? 0 : floor(0.5f * below) == 0.5f * below ? 1 : -1;
    return lgamma(x);
}
