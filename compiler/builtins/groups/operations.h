/* The operations that collectives combine values with: F(type, name, operation, identity). */
#pragma once

#include "../families.h"
#include "../primitives.h"

/* Integers go through the unsigned type, or at least uint, so that they wrap. */
#define COMBINE_INTEGERS(T, S, U, BITS)                                                            \
    static inline OVERLOAD T plus(T x, T y) { return (U)x + (U)y; }                                \
    static inline OVERLOAD T times(T x, T y) { return 1u * (U)x * (U)y; }
#define COMBINE_FLOATS(T, S, U, BITS)                                                              \
    static inline OVERLOAD T plus(T x, T y) { return x + y; }                                      \
    static inline OVERLOAD T times(T x, T y) { return x * y; }
EACH_INTEGER(COMBINE_INTEGERS)
EACH_FLOAT(COMBINE_FLOATS)

#define EACH_INTEGER_OPERATION(F, T, U)                                                            \
    F(T, add, plus, 0) F(T, min, min, GREATEST(T, U)) F(T, max, max, LEAST(T, U))
#define EACH_FLOAT_OPERATION(F, T)                                                                 \
    F(T, add, plus, 0) F(T, min, fmin, INFINITY) F(T, max, fmax, -INFINITY)
