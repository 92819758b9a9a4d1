/* Comparisons, classification and selection. */
#include "families.h"

#define TESTS(T, S, U, BITS)                                                                       \
    OVERLOAD int isequal(T x, T y) { return x == y; }                                              \
    OVERLOAD int isnotequal(T x, T y) { return x != y; }                                           \
    OVERLOAD int isgreater(T x, T y) { return x > y; }                                             \
    OVERLOAD int isgreaterequal(T x, T y) { return x >= y; }                                       \
    OVERLOAD int isless(T x, T y) { return x < y; }                                                \
    OVERLOAD int islessequal(T x, T y) { return x <= y; }                                          \
    OVERLOAD int islessgreater(T x, T y) { return __builtin_islessgreater(x, y); }                 \
    OVERLOAD int isordered(T x, T y) { return !__builtin_isunordered(x, y); }                      \
    OVERLOAD int isunordered(T x, T y) { return __builtin_isunordered(x, y); }                     \
    OVERLOAD int isnan(T x) { return x != x; }                                                     \
    OVERLOAD int isinf(T x) { return __builtin_elementwise_abs(x) == (T)INFINITY; }                \
    OVERLOAD int isfinite(T x) { return __builtin_elementwise_abs(x) < (T)INFINITY; }              \
    OVERLOAD int isnormal(T x) {                                                                   \
        U exponent = as_##U(x) & as_##U((T)INFINITY);                                              \
        return (exponent != 0) & (exponent != as_##U((T)INFINITY));                                \
    }                                                                                              \
    OVERLOAD int signbit(T x) { return as_##S(x) < 0; }
EACH_FLOAT(TESTS)

/* `?:` tests a scalar against 0 and a vector's elements by their top bit, as select must. */
#define SELECT(N, T, S, U)                                                                         \
    OVERLOAD T##N select(T##N a, T##N b, S##N c) { return c ? b : a; }                             \
    OVERLOAD T##N select(T##N a, T##N b, U##N c) { return as_##S##N(c) ? b : a; }
#define SELECTIONS(T, S, U, BITS)                                                                  \
    EACH_WIDTH(SELECT, T, S, U)                                                                    \
    OVERLOAD T bitselect(T a, T b, T c) {                                                          \
        return as_##T((U)(as_##U(a) ^ ((as_##U(a) ^ as_##U(b)) & as_##U(c))));                     \
    }
EACH_SCALAR(SELECTIONS)

#define BY_HALVES(N, T)                                                                            \
    OVERLOAD int any(T##N x) { return any(x.lo) | any(x.hi); }                                     \
    OVERLOAD int all(T##N x) { return all(x.lo) & all(x.hi); }
#define ANY_AND_ALL(T, S, U, BITS)                                                                 \
    OVERLOAD int any(T x) { return x < 0; }                                                        \
    OVERLOAD int all(T x) { return x < 0; }                                                        \
    OVERLOAD int any(T##3 x) { return (x.x | x.y | x.z) < 0; }                                     \
    OVERLOAD int all(T##3 x) { return (x.x & x.y & x.z) < 0; }                                     \
    BY_HALVES(2, T) BY_HALVES(4, T) BY_HALVES(8, T) BY_HALVES(16, T)
EACH_SIGNED(ANY_AND_ALL)
