/* Powers: x^y = 2^(y log2 x). The product reaches 2^7 in float and 2^10 in double, so the
 * logarithm needs that many more bits. */

/* From here on y is an even integer, and x^y is 0, 1 or infinite. */
#define HUGE_EXPONENT 0x1p70f

/* log(1 + f) = 2 atanh(s), where s = f / (2 + f). */
STEP Extended extended_log2(LogarithmSplit split)
{
    real f = split.fraction, e = split.exponent;
    real s = f / (2 + f);
    real z = s * s;
    /* What rounding s took from the logarithm is residual / (1 + s). */
    real residual = fused(-s, f, f - 2 * s);
#if REAL_WIDTH == 32
    real high = s * (2 * LOG2_E) + e;
    real low = s * (z * pow_series(z) + 2 * LOG2_E_2) + fused(s, 2 * LOG2_E, e - high);
    return (Extended){high, residual * (z * LOG2_E + (LOG2_E - s * LOG2_E)) + low};
#else
    /* The cubic term needs the extra bits too, so 2 atanh(s) = 2/3 s (3 + z + z^2 P(z)). */
    real correction = (residual - residual * s) * (1.5f * z + 1.5f);
    real sum = s * s + 3;
    real sum_low = z * z * pow_series(z) + fused(s, s, 3 - sum);
    real product = s * sum;
    real product_low = s * sum_low + (fused(s, sum, -product) + correction);
    real high = product * TWO_THIRDS_LOG2_E + e;
    real low = product * TWO_THIRDS_LOG2_E_2 + fused(product, TWO_THIRDS_LOG2_E, e - high);
    return (Extended){high, product_low * TWO_THIRDS_LOG2_E + low};
#endif
}

/* x^(y + y_low), for a positive and finite x and a y that is not huge. */
STEP real ordinary_power(real x, real y, real y_low)
{
    Extended logarithm = extended_log2(split_any(x));
    real sum = logarithm.high + logarithm.low;
    real rounded = limited(y * sum, EXP2_LOWEST, EXP2_HIGHEST) + EXPONENT_ROUNDER;
    real rest = y * logarithm.low + fused(y, logarithm.high, EXPONENT_ROUNDER - rounded);
    rest = y_low == 0 ? rest : y_low * sum + rest;
    return scaled(exp2_series(limited(rest, -1, 1)), rounded);
}

/* x^y for x >= 0, where it can only be 0, infinite or NaN. */
STEP real saturated_power(real x, real y)
{
    real direction = (x - 1) * (y * INFINITY);
    return direction > 0 ? INFINITY : direction < 0 ? 0 : NAN;
}

STEP bool is_ordinary_power(real x, real y)
{
    return (x > 0) & (x < INFINITY) & (magnitude(y) < HUGE_EXPONENT);
}

STEP bool is_usual_power(real x, real y)
{
    return is_positive_normal(x) & (magnitude(y) < HUGE_EXPONENT);
}

/* |x|^(y + y_low), by the rules of pow. */
STEP real power_of_magnitude(real x, real y, real y_low)
{
    real a = magnitude(x);
    real result = ordinary_power(a, y, y_low);
    if (RARELY(!is_usual_power(a, y))) {
        result = is_ordinary_power(a, y) ? result : saturated_power(a, y);
        result = a == 1 || y == 0 ? 1 : result;
    }
    return result;
}

/* The sign and the domain of x^y, given |x|^y, for an x whose sign bit is set. */
STEP real power_of_negative(real x, real y, real result)
{
    bool integer = trunc(y) == y;
    bool odd = integer & (trunc(0.5f * y) != 0.5f * y);
    return integer || x == 0 || x == -INFINITY ? (odd ? -result : result) : NAN;
}

/* Exponents from 0 to 7 are multiplied out. They are mostly constants, which leave only the
 * products; the hint on their test is for a y that differs between work-items. */
#define SMALL_EXPONENT 7

STEP bool is_small_exponent(real y) { return trunc(limited(y, 0, SMALL_EXPONENT)) == y; }

STEP real small_power(real x, int n)
{
    real square = x * x;
    return (n & 1 ? x : 1) * (n & 2 ? square : 1) * (n & 4 ? square * square : 1);
}

OVERLOAD real pow(real x, real y)
{
    if (RARELY(is_small_exponent(y)))
        return small_power(x, y);
    real result = power_of_magnitude(x, y, 0);
    if (RARELY(has_sign_bit(x)))
        result = power_of_negative(x, y, result);
    return result;
}

OVERLOAD real powr(real x, real y)
{
    real result = ordinary_power(x, y, 0);
    if (RARELY(!is_usual_power(x, y))) {
        result = is_ordinary_power(x, y) ? result : x < 0 ? NAN : saturated_power(x, y);
        result = x == 1 && magnitude(y) < INFINITY ? 1 : result;
    }
    return result;
}

/* A float cannot hold every int. The high part is 0 only if n is. */
STEP Extended int_to_extended(int n)
{
    int low = BY_TYPE((uint)n + 0x1000000 > 0x2000000 ? n & 0xff : 0, 0);
    return (Extended){n - low, low};
}

STEP real signed_if_odd(real result, real x, int n)
{
    return negated_by(result, bits_of(x) & (word)n << (REAL_WIDTH - 1));
}

OVERLOAD real pown(real x, int n)
{
    if (RARELY((uint)n <= SMALL_EXPONENT))
        return small_power(x, n);
    Extended y = int_to_extended(n);
    return signed_if_odd(power_of_magnitude(x, y.high, y.low), x, n);
}

OVERLOAD real rootn(real x, int n)
{
    real y = 1 / (real)n;
    real result = power_of_magnitude(x, y, fused(-y, n, 1) * y);
    return n == 0 || (x < 0 && !(n & 1)) ? NAN : signed_if_odd(result, x, n);
}
