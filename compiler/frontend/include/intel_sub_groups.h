/* The functions of cl_intel_subgroups and its extensions, which clang does not declare. They are so
 * many that only a program that calls one gets this file. */
#pragma clang system_header
#ifdef cl_intel_subgroups

#define __DECLARE(T, name) __attribute__((overloadable, convergent)) T intel_sub_group_##name
#define __SHUFFLES(T)                                                                              \
    __DECLARE(T, shuffle)(T, uint);                                                                \
    __DECLARE(T, shuffle_xor)(T, uint);                                                            \
    __DECLARE(T, shuffle_down)(T, T, uint);                                                        \
    __DECLARE(T, shuffle_up)(T, T, uint);
#define __VECTOR_SHUFFLES(T)                                                                       \
    __SHUFFLES(T) __SHUFFLES(T##2) __SHUFFLES(T##3) __SHUFFLES(T##4) __SHUFFLES(T##8)              \
    __SHUFFLES(T##16)
__VECTOR_SHUFFLES(int) __VECTOR_SHUFFLES(uint) __VECTOR_SHUFFLES(float)
__SHUFFLES(long) __SHUFFLES(ulong) __SHUFFLES(half)
#ifdef cl_khr_fp64
__SHUFFLES(double)
#endif

#define __FOLDS(T, span)                                                                           \
    __DECLARE(T, span##_add)(T); __DECLARE(T, span##_min)(T); __DECLARE(T, span##_max)(T);
#define __NARROW(T)                                                                                \
    __VECTOR_SHUFFLES(T) __DECLARE(T, broadcast)(T, uint);                                         \
    __FOLDS(T, reduce) __FOLDS(T, scan_inclusive) __FOLDS(T, scan_exclusive)
__NARROW(char) __NARROW(uchar) __NARROW(short) __NARROW(ushort)

#if defined(__opencl_c_read_write_images)
#define __READ_WRITE(T, suffix)                                                                    \
    __DECLARE(T, block_read##suffix)(__read_write image2d_t, int2);                                \
    __DECLARE(void, block_write##suffix)(__read_write image2d_t, int2, T);
#else
#define __READ_WRITE(T, suffix)
#endif
#define __BLOCKS(T, suffix, n)                                                                     \
    __DECLARE(T##n, block_read##suffix##n)(const __global T *);                                    \
    __DECLARE(void, block_write##suffix##n)(__global T *, T##n);                                   \
    __DECLARE(T##n, block_read##suffix##n)(__read_only image2d_t, int2);                           \
    __DECLARE(void, block_write##suffix##n)(__write_only image2d_t, int2, T##n);                   \
    __READ_WRITE(T##n, suffix##n)
#define __UP_TO_8(T, suffix)                                                                       \
    __BLOCKS(T, suffix, ) __BLOCKS(T, suffix, 2) __BLOCKS(T, suffix, 4) __BLOCKS(T, suffix, 8)
__UP_TO_8(uint, ) __UP_TO_8(uchar, _uc) __UP_TO_8(ushort, _us) __UP_TO_8(uint, _ui)
__UP_TO_8(ulong, _ul) __BLOCKS(uchar, _uc, 16) __BLOCKS(ushort, _us, 16)

#undef __UP_TO_8
#undef __BLOCKS
#undef __READ_WRITE
#undef __NARROW
#undef __FOLDS
#undef __VECTOR_SHUFFLES
#undef __SHUFFLES
#undef __DECLARE
#endif
