/* The slow paths of the math functions, from the host's C library.
 *
 * They stay calls, made for each work-item that needs one. That also hides libm's functions from
 * LLVM, which would turn them into intrinsics and hoist those out of their branch.
 */
#include "families.h"

/* LLVM drops the first byte as it writes the symbol. Until then, a kernel may have the same name. */
#define IN_LIBM(symbol) __asm__("\1" symbol)
#define OUT_OF_LINE OVERLOAD __attribute__((noinline, const))
#define UNARY(T, SUFFIX, name)                                                                     \
    T libm_##name##SUFFIX(T) IN_LIBM(#name #SUFFIX);                                               \
    OUT_OF_LINE T __slow_##name(T x) { return libm_##name##SUFFIX(x); }

/* Plain lgamma would write to the host's `signgam`, and must meet no denormal if they are flushed. */
#define SLOW_PATHS(T, SUFFIX)                                                                      \
    UNARY(T, SUFFIX, sin) UNARY(T, SUFFIX, cos) UNARY(T, SUFFIX, tan) UNARY(T, SUFFIX, tgamma)     \
    T libm_fmod##SUFFIX(T, T) IN_LIBM("fmod" #SUFFIX);                                             \
    OUT_OF_LINE T __slow_fmod(T x, T y) { return libm_fmod##SUFFIX(x, y); }                        \
    T libm_lgamma##SUFFIX(T, private int *) IN_LIBM("lgamma" #SUFFIX "_r");                        \
    OUT_OF_LINE T __slow_lgamma(T x) {                                                             \
        int sign;                                                                                  \
        return libm_lgamma##SUFFIX(__builtin_elementwise_canonicalize(x), &sign);                  \
    }
SLOW_PATHS(float, f)
SLOW_PATHS(double, )
