/* The integer functions that work on bits, with cl_khr_extended_bit_ops. */
#include "../families.h"

/* A shift by the type's whole width would wrap round to a shift by 0. */
#define LOW_BITS(U, BITS, count) (U)((count) >= BITS ? (U)-1 : ((U)1 << (count)) - 1)

#define BIT_FUNCTIONS(T, S, U, BITS)                                                               \
    OVERLOAD T clz(T x) { return __builtin_clzg((U)x, BITS); }                                     \
    OVERLOAD T ctz(T x) { return __builtin_ctzg((U)x, BITS); }                                     \
    OVERLOAD T popcount(T x) { return __builtin_elementwise_popcount((U)x); }                      \
    OVERLOAD T rotate(T x, T count) { return __builtin_rotateleft##BITS(x, count); }               \
    OVERLOAD T bit_reverse(T x) { return __builtin_bitreverse##BITS(x); }                          \
    OVERLOAD T bitfield_insert(T base, T insert, uint offset, uint count) {                        \
        U field = LOW_BITS(U, BITS, count) << offset;                                              \
        return (base & ~field) | ((U)insert << offset & field);                                    \
    }                                                                                              \
    OVERLOAD U bitfield_extract_unsigned(T base, uint offset, uint count) {                        \
        return (U)base >> offset & LOW_BITS(U, BITS, count);                                       \
    }                                                                                              \
    OVERLOAD S bitfield_extract_signed(T base, uint offset, uint count) {                          \
        return count ? (S)((U)base << (BITS - offset - count)) >> (BITS - count) : 0;              \
    }
EACH_INTEGER(BIT_FUNCTIONS)
