/* Square and cube roots. */

OVERLOAD real sqrt(real x) { return square_root(x); }

/* The divider works beside the multipliers. Refining an estimate to 2 ulp occupies those, and
 * made an n-body loop 15 % slower on Zen 3. But it is no wider for AVX-512, and they are.
 *
 * With h = 1 - x r^2, the binomial series of (1 - h)^(-1/2) refines r. */
OVERLOAD real rsqrt(real x)
{
    if (BY_TYPE(!__lanecl_divides_slowly(), true))
        return 1 / square_root(x);
    real r = __lanecl_rsqrt_estimate(x);
    real h = fused(x * r, -r, 1);
    r += r * h * (0.375f * h + 0.5f);
    if (RARELY(!is_positive_normal(x)))
        r = 1 / square_root(x);
    return r;
}

/* x^(-1/3) within 4 %: the bits of x, read as an integer, are nearly linear in its logarithm. */
STEP real inverse_cbrt_estimate(real x)
{
#if REAL_WIDTH == 32
    const float origin = 0x1p23f * 4 / 3 * (BIAS - 0.0495f);
    return from_bits((int)((int)bits_of(x) * (-1.0f / 3) + origin));
#else
    const double origin = 0x1p20 * 4 / 3 * (BIAS - 0.0495) + INTEGERS_ONLY * 4 / 3;
    return from_bits(bits_of(from_bits(bits_of(x) >> 32 | bits_of(INTEGERS_ONLY)) * (-1.0 / 3) +
                             origin) << 32);
#endif
}

/* With h = 1 - x r^3, the binomial series of (1 - h)^(-1/3) refines r, and that of
 * (1 - h)^(-2/3) refines the root x r^2. */
STEP real cbrt_of_normal(real x)
{
    real r = inverse_cbrt_estimate(x);
    real h = 1 - (x * r) * (r * r);
    r += r * h * (((real)14 / 81 * h + (real)2 / 9) * h + (real)1 / 3);
    real root = x * (r * r);
    h = fused(-root, r, 1);
    real series = BY_TYPE(2.0f / 3, (40.0 / 81 * h + 5.0 / 9) * h + 2.0 / 3);
    return root * h * series + root;
}

OVERLOAD real cbrt(real x)
{
    real a = magnitude(x);
    real root = cbrt_of_normal(a);
    if (RARELY(!is_positive_normal(a)))
        root = is_finite_and_not_zero(a) ? cbrt_of_normal(a * 0x1p54f) * 0x1p-18f : a;
    return with_sign_of(root, x);
}

OVERLOAD real hypot(real x, real y)
{
    real squares = x * x + y * y;
    real result = square_root(squares);
    if (RARELY(!is_positive_normal(squares))) {
        real scale = rescaling(squares);
        real a = magnitude(x), b = magnitude(y);
        result = square_root((a * scale) * (a * scale) + (b * scale) * (b * scale)) / scale;
        result = a == INFINITY || b == INFINITY ? INFINITY : result;
    }
    return result;
}
