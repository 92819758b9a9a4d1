/* The slow paths of the math functions, for a device that has no C library.
 *
 * They stay calls, and use no instruction of the card's own, so the tests run them on the CPU.
 */
#define REAL_WIDTH 64
#include "math/real.h"

#include "math/angle.h"

#define OUT_OF_LINE OVERLOAD __attribute__((noinline, const))

/* The bits of 2/pi, after 64 zeros: floor(2^1217 / pi). */
static constant ulong two_over_pi[] = {
    0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041,
    0xfe5163abdebbc561, 0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e,
    0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b,
    0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab,
};

/* A magnitude as significand * 2^(exponent - BIAS - FRACTION_WIDTH). */
STEP int exponent_of(double a) { return max((int)(bits_of(a) >> FRACTION_WIDTH), 1); }
STEP ulong significand_of(double a) { return bits_of(a) - (exponent_of(a) - 1ul) * EXPONENT_UNIT; }

STEP ulong bits_from(int first)
{
    return two_over_pi[first / 64] << first % 64 | two_over_pi[first / 64 + 1] >> 1 >> ~first % 64u;
}

/* Payne and Hanek's reduction, for |x| >= 1. Earlier bits of 2/pi add only whole turns, and the
 * 192 that are used leave 64 good ones in the worst cancellation that a double has. */
static __attribute__((noinline)) Angle reduced(double x)
{
    double a = magnitude(x);
    if (!(a < INFINITY))
        return (Angle){0, NAN};
    int first = exponent_of(a) - BIAS - FRACTION_WIDTH + 62;
    ulong m = significand_of(a), middle = bits_from(first + 64);
    ulong carried = mul_hi(m, bits_from(first + 128)), low = m * middle + carried;
    ulong high = m * bits_from(first) + mul_hi(m, middle) + (low < carried);
    ulong quadrant = (high + (1ul << 61)) >> 62;
    high = high << 2 | low >> 62, low <<= 2;
    ulong flip = (long)high >> 63;
    double turns = (double)(high ^ flip) * 0x1p-64 + (double)(low ^ flip) * 0x1p-128;
    double rest = negated_by(turns * HALF_PI + turns * HALF_PI_2, flip ^ bits_of(x));
    return (Angle){x < 0 ? -quadrant : quadrant, rest};
}

OUT_OF_LINE double __slow_sin(double x) { return sine(reduced(x)); }
OUT_OF_LINE double __slow_cos(double x) { return cosine(reduced(x)); }
OUT_OF_LINE double __slow_tan(double x) { return tangent(reduced(x)); }

/* Long division of the significands, as many bits at a time as a ulong has room for. */
OUT_OF_LINE double __slow_fmod(double x, double y)
{
    double a = magnitude(x), b = magnitude(y);
    if (!(a < INFINITY && b > 0))
        return NAN;
    if (a < b)
        return x;
    ulong divisor = significand_of(b), rest = significand_of(a) % divisor;
    for (int left = exponent_of(a) - exponent_of(b); left > 0; left -= 11)
        rest = (rest << min(left, 11)) % divisor;
    return with_sign_of(ldexp((double)rest, exponent_of(b) - BIAS - FRACTION_WIDTH), x);
}

#define STIRLING_FROM 12
#define SQRT_TWO_PI 0x1.40d931ff62706p+1

/* log gamma(x) - (x - 1/2) log x + x - log sqrt(2 pi): the terms B(2k) / (2k (2k - 1) x^(2k - 1)). */
STEP double stirling_series(double x)
{
    double r = 1 / x, z = r * r, sum = -691.0 / 360360 + z * (1.0 / 156);
    sum = 1.0 / 1260 + z * (-1.0 / 1680 + z * (1.0 / 1188 + z * sum));
    return r * (1.0 / 12 + z * (-1.0 / 360 + z * sum));
}

/* gamma(x) = high * low, for 0 < x <= 200. Neither factor overflows unless x is tiny. */
static Extended gamma_factors(double x)
{
    /* gamma(x) = gamma(x + n) / (x (x + 1) ... (x + n - 1)), with what the roundings lose. */
    double y = x, y_low = 0, product = 1, product_low = 0;
    for (double n = 1; y < STIRLING_FROM; n++) {
        double next = product * y;
        product_low = product_low * y + (product * y_low + fused(product, y, -next));
        product = next, y = x + n, y_low = x < n ? x - (y - n) : n - (y - x);
    }
    double root = pow(y, 0.5 * y - 0.25);
    double excess = expm1(stirling_series(y) + y_low * (log(y) - 0.5 / y) - product_low / product);
    return (Extended){root * exp(-y) * (SQRT_TWO_PI * excess + SQRT_TWO_PI) / product, root};
}

OUT_OF_LINE double __slow_tgamma(double x)
{
    double a = magnitude(x);
    if (a < 0x1p-60)
        return 1 / x;
    if (x == trunc(x) && x <= 23) { /* factorials are exact up to here */
        double factorial = x < 0 ? NAN : 1;
        for (double n = 2; n < x; n++)
            factorial *= n;
        return factorial;
    }
    Extended gamma = gamma_factors(at_most(a, 200));
    return x > 0 ? gamma.high * gamma.low : PI / (a * sinpi(x)) / gamma.high / gamma.low;
}

/* log gamma(2 + z), for |z| <= 1/2: the terms (-z)^k (zeta(k) - 1) / k, after (1 - Euler's) z. */
static constant double zeta_terms[] = {
    0x1.4a34cc4a60fa6p-2, 0x1.13e001a557607p-4, 0x1.51322ac7d8483p-6, 0x1.e404fc218f5f2p-8,
    0x1.7add6eadb6c30p-9, 0x1.38ac5c2bf8e08p-10, 0x1.0b36af86396e9p-11, 0x1.d3fd4c76d2fc8p-13,
    0x1.a127b0f17d65ap-14, 0x1.78de5bd7c81efp-15, 0x1.580dcee66eb02p-16, 0x1.3cbc963ce2243p-17,
    0x1.2597a39f34aacp-18, 0x1.11b2eb7679541p-19, 0x1.0064cdeb22f0fp-20, 0x1.e2600d93cfd2fp-22,
    0x1.c76bbb3f07a4dp-23, 0x1.af5a6cbbf8a97p-24, 0x1.99b93c2070b0fp-25, 0x1.862c734df3eacp-26,
    0x1.7469daccfadcdp-27, 0x1.6434a8447aeadp-28, 0x1.555a877ffd2c3p-29, 0x1.47b1679258d0ep-30,
    0x1.3b15d2b2fc10cp-31, 0x1.2f69a9fabe3e0p-32, 0x1.24932a337434cp-33, 0x1.1a7c26ec2523cp-34,
};

#define ONE_LESS_EULER 0x1.b0ee6072093cep-2
#define ONE_LESS_EULER_2 (0x1.6cb90701fbfabp-58)

STEP double after_first_term(double z)
{
    double sum = 0;
    for (int k = sizeof zeta_terms / sizeof *zeta_terms - 1; k >= 0; k--)
        sum = zeta_terms[k] - z * sum;
    return z * (z * sum + ONE_LESS_EULER_2);
}

STEP double lgamma_near_two(double z) { return z * ONE_LESS_EULER + after_first_term(z); }

/* For a negative x, where the result has zeros: gamma(x) = gamma(2 + z) / (x (x + 1) ... (1 + z)). */
STEP double lgamma_from_near_two(double x)
{
    double z = x - round(x), product = 1, product_low = 0;
    for (double n = round(x); n < 2; n++) {
        double factor = n + z, next = product * factor;
        double lost = product * (z - (factor - n)) + fused(product, factor, -next);
        product_low = product_low * factor + lost, product = next;
    }
    double rest = after_first_term(z) - product_low / product, f = magnitude(product) - 1;
    if (f < -0.25 || f > 0.414)
        return z * ONE_LESS_EULER + rest - log(magnitude(product));
    /* Near a zero, the first terms of the two logarithms cancel, and do so exactly. */
    double s = f / (2 + f);
    return fused(z, ONE_LESS_EULER, -f) + (rest - s * (s * s * atanh_series(s * s) - f));
}

OUT_OF_LINE double __slow_lgamma(double x)
{
    double a = magnitude(x);
    if (a == INFINITY || (x <= 0 && x == trunc(x)))
        return INFINITY;
    if (a < 0x1p-60)
        return -log(a);
    if (x >= 0.5 && x <= 2.5)
        return x < 1.5 ? lgamma_near_two(x - 1) - log1p(x - 1) : lgamma_near_two(x - 2);
    if (x < 0 && a < STIRLING_FROM)
        return lgamma_from_near_two(x);
    if (a < STIRLING_FROM)
        return log(__slow_tgamma(x));
    double of_a = (a - 0.5) * (log(a) - 1) + (stirling_series(a) + (log(SQRT_TWO_PI) - 0.5));
    return x > 0 ? of_a : log(PI / magnitude(a * sinpi(x))) - of_a;
}

#define IN_DOUBLE(name) OUT_OF_LINE float __slow_##name(float x) { return __slow_##name((double)x); }
IN_DOUBLE(sin) IN_DOUBLE(cos) IN_DOUBLE(tan) IN_DOUBLE(tgamma) IN_DOUBLE(lgamma)
OUT_OF_LINE float __slow_fmod(float x, float y) { return __slow_fmod((double)x, (double)y); }
