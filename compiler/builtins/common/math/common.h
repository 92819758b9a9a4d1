/* Products with sums, comparisons, and the specification's common functions. */

OVERLOAD real fma(real a, real b, real c) { return __builtin_elementwise_fma(a, b, c); }
OVERLOAD real mad(real a, real b, real c) { return a * b + c; }

/* Not llvm.maxnum, which may pick either of two zeros, differently at each width. */
OVERLOAD real fmax(real x, real y)
{
    real larger = x > y ? x : y;
    return y != y ? x : larger;
}

OVERLOAD real fmin(real x, real y)
{
    real smaller = x < y ? x : y;
    return y != y ? x : smaller;
}

OVERLOAD real maxmag(real x, real y)
{
    return magnitude(x) > magnitude(y) ? x : magnitude(y) > magnitude(x) ? y : fmax(x, y);
}

OVERLOAD real minmag(real x, real y)
{
    return magnitude(x) < magnitude(y) ? x : magnitude(y) < magnitude(x) ? y : fmin(x, y);
}

OVERLOAD real fdim(real x, real y) { return x <= y ? 0 : x - y; }

/* NaN is undefined here. Programs written for GPUs expect max(NaN, 0) to be 0, so this order. */
OVERLOAD real max(real x, real y) { return x > y ? x : y; }
OVERLOAD real min(real x, real y) { return x < y ? x : y; }
OVERLOAD real clamp(real x, real low, real high) { return fmin(fmax(x, low), high); }

OVERLOAD real degrees(real radians) { return radians * (real)(180 / M_PI); }
OVERLOAD real radians(real degrees) { return degrees * (real)(M_PI / 180); }
OVERLOAD real mix(real x, real y, real a) { return x + (y - x) * a; }
OVERLOAD real step(real edge, real x) { return x < edge ? 0.0f : 1.0f; }

OVERLOAD real smoothstep(real edge0, real edge1, real x)
{
    real t = clamp((x - edge0) / (edge1 - edge0), 0, 1);
    return t * t * (3 - 2 * t);
}

OVERLOAD real sign(real x)
{
    real signed_result = with_sign_of(x == 0 ? (real)0 : 1, x);
    return x != x ? 0 : signed_result;
}
