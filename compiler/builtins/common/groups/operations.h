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

#define BIT_AND(x, y) ((x) & (y))
#define BIT_OR(x, y) ((x) | (y))
#define BIT_XOR(x, y) ((x) ^ (y))
#define EACH_FURTHER_OPERATION(F, T)                                                               \
    F(T, mul, times, 1) F(T, and, BIT_AND, -1) F(T, or, BIT_OR, 0) F(T, xor, BIT_XOR, 0)

#define LOGICAL_AND(total, x) (((total) != 0) & ((x) != 0))
#define LOGICAL_OR(total, x) (((total) != 0) | ((x) != 0))
#define LOGICAL_XOR(total, x) (((total) != 0) ^ ((x) != 0))
#define EACH_LOGICAL_OPERATION(F)                                                                  \
    F(int, logical_and, LOGICAL_AND, 1)                                                            \
    F(int, logical_or, LOGICAL_OR, 0) F(int, logical_xor, LOGICAL_XOR, 0)
