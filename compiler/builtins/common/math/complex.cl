/* What clang calls for the product and the quotient of _Complex numbers (C17, annex G). */

#define COMPLEX_ARITHMETIC(real, multiply, divide)                                                 \
    /* 1 for an infinity and 0 for all else, with the sign kept. */                                \
    static __attribute__((overloadable)) real direction(real x)                                    \
    {                                                                                              \
        return copysign((real)(isinf(x) != 0), x);                                                 \
    }                                                                                              \
    static __attribute__((overloadable)) real number(real x) { return isnan(x) ? 0 : x; }          \
                                                                                                   \
    _Complex real multiply(real a, real b, real c, real d)                                         \
    {                                                                                              \
        real x = a * c - b * d, y = a * d + b * c;                                                 \
        bool left = isinf(a) || isinf(b), right = isinf(c) || isinf(d);                            \
        bool overflows = isinf(a * c) || isinf(b * d) || isinf(a * d) || isinf(b * c);             \
        if (isnan(x) && isnan(y) && (left || right || overflows)) {                                \
            a = left ? direction(a) : number(a), b = left ? direction(b) : number(b);              \
            c = right ? direction(c) : number(c), d = right ? direction(d) : number(d);            \
            x = INFINITY * (a * c - b * d), y = INFINITY * (a * d + b * c);                        \
        }                                                                                          \
        return __builtin_complex(x, y);                                                            \
    }                                                                                              \
                                                                                                   \
    _Complex real divide(real a, real b, real c, real d)                                           \
    {                                                                                              \
        real larger = fmax(fabs(c), fabs(d));                                                      \
        if (larger == 0 && !isnan(c + d))                                                          \
            return __builtin_complex(a / c, b / c);                                                \
        if (isinf(larger) && isfinite(a) && isfinite(b))                                           \
            return __builtin_complex(0 * (a * direction(c) + b * direction(d)),                    \
                                     0 * (b * direction(c) - a * direction(d)));                   \
        if (isfinite(larger) && (isinf(a) || isinf(b)))                                            \
            return multiply(a, b, c, -d);                                                          \
        /* Scaled, so that the squares neither overflow nor vanish. */                             \
        int scale = isfinite(larger) && larger != 0 ? -ilogb(larger) : 0;                          \
        c = ldexp(c, scale), d = ldexp(d, scale);                                                  \
        real norm = c * c + d * d;                                                                 \
        return __builtin_complex(ldexp((a * c + b * d) / norm, scale),                             \
                                 ldexp((b * c - a * d) / norm, scale));                            \
    }

COMPLEX_ARITHMETIC(float, __mulsc3, __divsc3)
COMPLEX_ARITHMETIC(double, __muldc3, __divdc3)
