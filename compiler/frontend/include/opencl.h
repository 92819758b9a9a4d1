/* The types, constants and macros of OpenCL C. Clang declares the built-in functions on demand.
 * Every build parses this file, so it holds no more than the specification asks for. */
#pragma once
#pragma clang system_header
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define __OPENCL_VERSION__ 310
#define CL_VERSION_3_1 310

/* These two decide which overloads clang declares. */
#ifndef __opencl_c_generic_address_space
#define __opencl_c_named_address_space_builtins 1
#endif
#define __opencl_subgroup_builtins 1

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
typedef __INTPTR_TYPE__ intptr_t;
typedef __UINTPTR_TYPE__ uintptr_t;

#define __VECTOR(type, n) typedef type type##n __attribute__((ext_vector_type(n)));
#define __VECTORS(t) __VECTOR(t, 2) __VECTOR(t, 3) __VECTOR(t, 4) __VECTOR(t, 8) __VECTOR(t, 16)
__VECTORS(char) __VECTORS(uchar) __VECTORS(short) __VECTORS(ushort) __VECTORS(int) __VECTORS(uint)
__VECTORS(long) __VECTORS(ulong) __VECTORS(half) __VECTORS(float)
#ifdef cl_khr_fp64
__VECTORS(double)
#endif
#undef __VECTORS
#undef __VECTOR

#ifdef __OPENCL_CPP_VERSION__
#define NULL nullptr
#else
#define NULL ((void *)0)
#endif

#define __kernel_exec(size, type)                                                                  \
    __kernel __attribute__((work_group_size_hint(size, 1, 1), vec_type_hint(type)))
#define kernel_exec(size, type) __kernel_exec(size, type)

#if __OPENCL_C_VERSION__ >= 120 || defined(__OPENCL_CPP_VERSION__)
#ifdef __OPENCL_CPP_VERSION__
extern "C"
#endif
int printf(__constant const char *, ...) __attribute__((format(printf, 1, 2)));
#endif

#define CHAR_BIT 8
#define SCHAR_MAX 127
#define SCHAR_MIN (-128)
#define UCHAR_MAX 255
#define CHAR_MAX SCHAR_MAX
#define CHAR_MIN SCHAR_MIN
#define SHRT_MAX 32767
#define SHRT_MIN (-32768)
#define USHRT_MAX 65535
#define INT_MAX 2147483647
#define INT_MIN (-2147483647 - 1)
#define UINT_MAX 0xffffffffU
#define LONG_MAX 0x7fffffffffffffffL
#define LONG_MIN (-0x7fffffffffffffffL - 1)
#define ULONG_MAX 0xffffffffffffffffUL

#define MAXFLOAT 0x1.fffffep127f
#define HUGE_VALF (__builtin_huge_valf())
#define HUGE_VAL (__builtin_huge_val())
#define INFINITY (__builtin_inff())
#define NAN (__builtin_nanf(""))
#define FP_ILOGB0 INT_MIN
#define FP_ILOGBNAN INT_MAX

#define HALF_DIG 3
#define HALF_MANT_DIG 11
#define HALF_MAX_10_EXP 4
#define HALF_MAX_EXP 16
#define HALF_MIN_10_EXP (-4)
#define HALF_MIN_EXP (-13)
#define HALF_RADIX 2
#define HALF_MAX 0x1.ffcp15h
#define HALF_MIN 0x1.0p-14h
#define HALF_EPSILON 0x1.0p-10h

#define FLT_DIG 6
#define FLT_MANT_DIG 24
#define FLT_MAX_10_EXP 38
#define FLT_MAX_EXP 128
#define FLT_MIN_10_EXP (-37)
#define FLT_MIN_EXP (-125)
#define FLT_RADIX 2
#define FLT_MAX 0x1.fffffep127f
#define FLT_MIN 0x1.0p-126f
#define FLT_EPSILON 0x1.0p-23f

#define DBL_DIG 15
#define DBL_MANT_DIG 53
#define DBL_MAX_10_EXP 308
#define DBL_MAX_EXP 1024
#define DBL_MIN_10_EXP (-307)
#define DBL_MIN_EXP (-1021)
#define DBL_RADIX 2
#define DBL_MAX 0x1.fffffffffffffp1023
#define DBL_MIN 0x1.0p-1022
#define DBL_EPSILON 0x1.0p-52

#define M_E 2.71828182845904523536
#define M_LOG2E 1.44269504088896340736
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440

#define M_E_F 2.71828182845904523536f
#define M_LOG2E_F 1.44269504088896340736f
#define M_LOG10E_F 0.43429448190325182765f
#define M_LN2_F 0.69314718055994530942f
#define M_LN10_F 2.30258509299404568402f
#define M_PI_F 3.14159265358979323846f
#define M_PI_2_F 1.57079632679489661923f
#define M_PI_4_F 0.78539816339744830962f
#define M_1_PI_F 0.31830988618379067154f
#define M_2_PI_F 0.63661977236758134308f
#define M_2_SQRTPI_F 1.12837916709551257390f
#define M_SQRT2_F 1.41421356237309504880f
#define M_SQRT1_2_F 0.70710678118654752440f

#define M_E_H 2.71828182845904523536h
#define M_LOG2E_H 1.44269504088896340736h
#define M_LOG10E_H 0.43429448190325182765h
#define M_LN2_H 0.69314718055994530942h
#define M_LN10_H 2.30258509299404568402h
#define M_PI_H 3.14159265358979323846h
#define M_PI_2_H 1.57079632679489661923h
#define M_PI_4_H 0.78539816339744830962h
#define M_1_PI_H 0.31830988618379067154h
#define M_2_PI_H 0.63661977236758134308h
#define M_2_SQRTPI_H 1.12837916709551257390h
#define M_SQRT2_H 1.41421356237309504880h
#define M_SQRT1_2_H 0.70710678118654752440h

typedef uint cl_mem_fence_flags;
#define CLK_LOCAL_MEM_FENCE 1
#define CLK_GLOBAL_MEM_FENCE 2
#define CLK_IMAGE_MEM_FENCE 4

#if __OPENCL_C_VERSION__ >= 200 || defined(__OPENCL_CPP_VERSION__)
typedef enum memory_scope {
    memory_scope_work_item = __OPENCL_MEMORY_SCOPE_WORK_ITEM,
    memory_scope_work_group = __OPENCL_MEMORY_SCOPE_WORK_GROUP,
    memory_scope_device = __OPENCL_MEMORY_SCOPE_DEVICE,
    memory_scope_all_svm_devices = __OPENCL_MEMORY_SCOPE_ALL_SVM_DEVICES,
    memory_scope_all_devices = memory_scope_all_svm_devices,
    memory_scope_sub_group = __OPENCL_MEMORY_SCOPE_SUB_GROUP
} memory_scope;
typedef enum memory_order {
    memory_order_relaxed = __ATOMIC_RELAXED,
    memory_order_acquire = __ATOMIC_ACQUIRE,
    memory_order_release = __ATOMIC_RELEASE,
    memory_order_acq_rel = __ATOMIC_ACQ_REL,
    memory_order_seq_cst = __ATOMIC_SEQ_CST
} memory_order;
#define ATOMIC_VAR_INIT(value) (value)
#define ATOMIC_FLAG_INIT 0
#define CLK_NULL_RESERVE_ID (__builtin_astype((void *)__SIZE_MAX__, reserve_id_t))
#endif

#ifdef __opencl_c_device_enqueue
typedef struct {
    uint workDimension;
    size_t globalWorkOffset[3], globalWorkSize[3], localWorkSize[3];
} ndrange_t;
typedef int kernel_enqueue_flags_t;
typedef int clk_profiling_info;
#define CLK_ENQUEUE_FLAGS_NO_WAIT 0
#define CLK_ENQUEUE_FLAGS_WAIT_KERNEL 1
#define CLK_ENQUEUE_FLAGS_WAIT_WORK_GROUP 2
#define CLK_PROFILING_COMMAND_EXEC_TIME 1
#define CLK_NULL_QUEUE (__builtin_astype((void *)0, queue_t))
#define CLK_NULL_EVENT (__builtin_astype((void *)__SIZE_MAX__, clk_event_t))
#define CL_COMPLETE 0
#define CL_RUNNING 1
#define CL_SUBMITTED 2
#define CL_QUEUED 3
#define CLK_SUCCESS 0
#define CLK_OUT_OF_RESOURCES (-5)
#define CLK_INVALID_ARG_SIZE (-51)
#define CLK_INVALID_EVENT_WAIT_LIST (-57)
#define CLK_EVENT_ALLOCATION_FAILURE (-100)
#define CLK_ENQUEUE_FAILURE (-101)
#define CLK_INVALID_QUEUE (-102)
#define CLK_INVALID_NDRANGE (-160)
#define CLK_DEVICE_QUEUE_FULL (-161)
#endif

/* A sampler's bits, as in SPIR. */
#define CLK_NORMALIZED_COORDS_FALSE 0
#define CLK_NORMALIZED_COORDS_TRUE 1
#define CLK_ADDRESS_NONE 0
#define CLK_ADDRESS_CLAMP_TO_EDGE 2
#define CLK_ADDRESS_CLAMP 4
#define CLK_ADDRESS_REPEAT 6
#define CLK_ADDRESS_MIRRORED_REPEAT 8
#define CLK_FILTER_NEAREST 0x10
#define CLK_FILTER_LINEAR 0x20

/* Image formats have the values of their CL_ namesakes. */
#define CLK_R 0x10B0
#define CLK_A 0x10B1
#define CLK_RG 0x10B2
#define CLK_RA 0x10B3
#define CLK_RGB 0x10B4
#define CLK_RGBA 0x10B5
#define CLK_BGRA 0x10B6
#define CLK_ARGB 0x10B7
#define CLK_INTENSITY 0x10B8
#define CLK_LUMINANCE 0x10B9
#define CLK_Rx 0x10BA
#define CLK_RGx 0x10BB
#define CLK_RGBx 0x10BC
#define CLK_DEPTH 0x10BD
#define CLK_DEPTH_STENCIL 0x10BE
#define CLK_sRGB 0x10BF
#define CLK_sRGBx 0x10C0
#define CLK_sRGBA 0x10C1
#define CLK_sBGRA 0x10C2
#define CLK_ABGR 0x10C3
#define CLK_SNORM_INT8 0x10D0
#define CLK_SNORM_INT16 0x10D1
#define CLK_UNORM_INT8 0x10D2
#define CLK_UNORM_INT16 0x10D3
#define CLK_UNORM_SHORT_565 0x10D4
#define CLK_UNORM_SHORT_555 0x10D5
#define CLK_UNORM_INT_101010 0x10D6
#define CLK_SIGNED_INT8 0x10D7
#define CLK_SIGNED_INT16 0x10D8
#define CLK_SIGNED_INT32 0x10D9
#define CLK_UNSIGNED_INT8 0x10DA
#define CLK_UNSIGNED_INT16 0x10DB
#define CLK_UNSIGNED_INT32 0x10DC
#define CLK_HALF_FLOAT 0x10DD
#define CLK_FLOAT 0x10DE
#define CLK_UNORM_INT24 0x10DF
#define CLK_UNORM_INT_101010_2 0x10E0

/* A macro cannot define macros, and overloaded functions would cost far more to parse. */
#define as_char(...) __builtin_astype((__VA_ARGS__), char)
#define as_char2(...) __builtin_astype((__VA_ARGS__), char2)
#define as_char3(...) __builtin_astype((__VA_ARGS__), char3)
#define as_char4(...) __builtin_astype((__VA_ARGS__), char4)
#define as_char8(...) __builtin_astype((__VA_ARGS__), char8)
#define as_char16(...) __builtin_astype((__VA_ARGS__), char16)
#define as_uchar(...) __builtin_astype((__VA_ARGS__), uchar)
#define as_uchar2(...) __builtin_astype((__VA_ARGS__), uchar2)
#define as_uchar3(...) __builtin_astype((__VA_ARGS__), uchar3)
#define as_uchar4(...) __builtin_astype((__VA_ARGS__), uchar4)
#define as_uchar8(...) __builtin_astype((__VA_ARGS__), uchar8)
#define as_uchar16(...) __builtin_astype((__VA_ARGS__), uchar16)
#define as_short(...) __builtin_astype((__VA_ARGS__), short)
#define as_short2(...) __builtin_astype((__VA_ARGS__), short2)
#define as_short3(...) __builtin_astype((__VA_ARGS__), short3)
#define as_short4(...) __builtin_astype((__VA_ARGS__), short4)
#define as_short8(...) __builtin_astype((__VA_ARGS__), short8)
#define as_short16(...) __builtin_astype((__VA_ARGS__), short16)
#define as_ushort(...) __builtin_astype((__VA_ARGS__), ushort)
#define as_ushort2(...) __builtin_astype((__VA_ARGS__), ushort2)
#define as_ushort3(...) __builtin_astype((__VA_ARGS__), ushort3)
#define as_ushort4(...) __builtin_astype((__VA_ARGS__), ushort4)
#define as_ushort8(...) __builtin_astype((__VA_ARGS__), ushort8)
#define as_ushort16(...) __builtin_astype((__VA_ARGS__), ushort16)
#define as_int(...) __builtin_astype((__VA_ARGS__), int)
#define as_int2(...) __builtin_astype((__VA_ARGS__), int2)
#define as_int3(...) __builtin_astype((__VA_ARGS__), int3)
#define as_int4(...) __builtin_astype((__VA_ARGS__), int4)
#define as_int8(...) __builtin_astype((__VA_ARGS__), int8)
#define as_int16(...) __builtin_astype((__VA_ARGS__), int16)
#define as_uint(...) __builtin_astype((__VA_ARGS__), uint)
#define as_uint2(...) __builtin_astype((__VA_ARGS__), uint2)
#define as_uint3(...) __builtin_astype((__VA_ARGS__), uint3)
#define as_uint4(...) __builtin_astype((__VA_ARGS__), uint4)
#define as_uint8(...) __builtin_astype((__VA_ARGS__), uint8)
#define as_uint16(...) __builtin_astype((__VA_ARGS__), uint16)
#define as_long(...) __builtin_astype((__VA_ARGS__), long)
#define as_long2(...) __builtin_astype((__VA_ARGS__), long2)
#define as_long3(...) __builtin_astype((__VA_ARGS__), long3)
#define as_long4(...) __builtin_astype((__VA_ARGS__), long4)
#define as_long8(...) __builtin_astype((__VA_ARGS__), long8)
#define as_long16(...) __builtin_astype((__VA_ARGS__), long16)
#define as_ulong(...) __builtin_astype((__VA_ARGS__), ulong)
#define as_ulong2(...) __builtin_astype((__VA_ARGS__), ulong2)
#define as_ulong3(...) __builtin_astype((__VA_ARGS__), ulong3)
#define as_ulong4(...) __builtin_astype((__VA_ARGS__), ulong4)
#define as_ulong8(...) __builtin_astype((__VA_ARGS__), ulong8)
#define as_ulong16(...) __builtin_astype((__VA_ARGS__), ulong16)
#define as_half(...) __builtin_astype((__VA_ARGS__), half)
#define as_half2(...) __builtin_astype((__VA_ARGS__), half2)
#define as_half3(...) __builtin_astype((__VA_ARGS__), half3)
#define as_half4(...) __builtin_astype((__VA_ARGS__), half4)
#define as_half8(...) __builtin_astype((__VA_ARGS__), half8)
#define as_half16(...) __builtin_astype((__VA_ARGS__), half16)
#define as_float(...) __builtin_astype((__VA_ARGS__), float)
#define as_float2(...) __builtin_astype((__VA_ARGS__), float2)
#define as_float3(...) __builtin_astype((__VA_ARGS__), float3)
#define as_float4(...) __builtin_astype((__VA_ARGS__), float4)
#define as_float8(...) __builtin_astype((__VA_ARGS__), float8)
#define as_float16(...) __builtin_astype((__VA_ARGS__), float16)
#define as_double(...) __builtin_astype((__VA_ARGS__), double)
#define as_double2(...) __builtin_astype((__VA_ARGS__), double2)
#define as_double3(...) __builtin_astype((__VA_ARGS__), double3)
#define as_double4(...) __builtin_astype((__VA_ARGS__), double4)
#define as_double8(...) __builtin_astype((__VA_ARGS__), double8)
#define as_double16(...) __builtin_astype((__VA_ARGS__), double16)
#define as_size_t(...) __builtin_astype((__VA_ARGS__), size_t)
#define as_ptrdiff_t(...) __builtin_astype((__VA_ARGS__), ptrdiff_t)
#define as_intptr_t(...) __builtin_astype((__VA_ARGS__), intptr_t)
#define as_uintptr_t(...) __builtin_astype((__VA_ARGS__), uintptr_t)

// Attributes that clang would skip. As macros, they are also caught where their names are pasted.
#define __LANECL_REFUSE(message) _Pragma(#message)
#define __LANECL_REFUSED(name) __LANECL_REFUSE(GCC error "attribute '" #name "' is not supported")
#define qcom_reqd_sub_group_size(...) __LANECL_REFUSED(qcom_reqd_sub_group_size)
#define intel_reqd_workgroup_walk_order(...) __LANECL_REFUSED(intel_reqd_workgroup_walk_order)
