/* Type lists that the built-in families are stamped out from. */
#pragma once

#define OVERLOAD __attribute__((overloadable))
/* The same, for a function that clang does not declare: see compiler/builtins/prototypes.py. */
#ifndef DECLARED
#define DECLARED OVERLOAD
#endif

/* F(type, its signed twin, its unsigned twin, bits) */
#define EACH_SIGNED(F)                                                                             \
    F(char, char, uchar, 8) F(short, short, ushort, 16) F(int, int, uint, 32)                      \
    F(long, long, ulong, 64)
#define EACH_UNSIGNED(F)                                                                           \
    F(uchar, char, uchar, 8) F(ushort, short, ushort, 16) F(uint, int, uint, 32)                   \
    F(ulong, long, ulong, 64)
#define EACH_FLOAT(F) F(half, short, ushort, 16) F(float, int, uint, 32) F(double, long, ulong, 64)
#define EACH_INTEGER(F) EACH_SIGNED(F) EACH_UNSIGNED(F)
#define EACH_SCALAR(F) EACH_INTEGER(F) EACH_FLOAT(F)

/* F(suffix of the type's name, ...) */
#define EACH_VECTOR_WIDTH(F, ...)                                                                  \
    F(2, __VA_ARGS__) F(3, __VA_ARGS__) F(4, __VA_ARGS__) F(8, __VA_ARGS__) F(16, __VA_ARGS__)
#define EACH_WIDTH(F, ...) F(, __VA_ARGS__) EACH_VECTOR_WIDTH(F, __VA_ARGS__)

#define IS_SIGNED(T) ((T)-1 < 0)
#define GREATEST(T, U) ((T)((U)-1 >> IS_SIGNED(T)))
#define LEAST(T, U) ((T)~GREATEST(T, U))
