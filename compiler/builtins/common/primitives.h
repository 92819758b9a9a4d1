/* What each back end provides. Built-ins are ordinary scalar code on top of these.
 *
 * On the CPU, LLVM's element-wise intrinsics (fma, sqrt, ctpop, smin, uadd.sat ...) and its atomic
 * instructions also run in lanes. A call that stays a call (noinline, or into libm) is made once
 * for each active work-item, in the order of linear local ids; its callee may use no primitive.
 */
#pragma once

#define PURE_PRIMITIVE __attribute__((const))
#define GROUP_PRIMITIVE __attribute__((convergent))
#define PER_DIMENSION(name)                                                                        \
    PURE_PRIMITIVE ulong __lanecl_##name##_0(void);                                                \
    PURE_PRIMITIVE ulong __lanecl_##name##_1(void);                                                \
    PURE_PRIMITIVE ulong __lanecl_##name##_2(void);

PER_DIMENSION(global_id)
PER_DIMENSION(local_id)
PER_DIMENSION(group_id)
PER_DIMENSION(global_size)
PER_DIMENSION(local_size)
PER_DIMENSION(enqueued_local_size)
PER_DIMENSION(global_offset)
PER_DIMENSION(group_count)
PURE_PRIMITIVE ulong __lanecl_work_dim(void);
PURE_PRIMITIVE ulong __lanecl_local_linear_id(void);

PURE_PRIMITIVE global uchar *__lanecl_program_data(void);
PURE_PRIMITIVE global uint *__lanecl_printf_buffer(void);
PURE_PRIMITIVE global uchar *__lanecl_check_state(void);
/* At least 128 bytes of the group's own, for collectives and checks. */
PURE_PRIMITIVE local uchar *__lanecl_group_scratch(void);
/* 0 private, 1 global, 3 local. */
PURE_PRIMITIVE uint __lanecl_address_space(ulong address);

GROUP_PRIMITIVE void __lanecl_barrier(void);
/* On the CPU: a fence that acquires and releases, unless plain loads and stores do so already. */
void __lanecl_order_device_memory(void);

/* A power of two up to 64. It is a constant by the time that LLVM optimises. */
PURE_PRIMITIVE uint __lanecl_sub_group_size(void);
/* A kernel that uses one of the next five runs its sub-groups in lockstep. */
PURE_PRIMITIVE uint __lanecl_lane(void);
/* Bit i is set if lane i is active and its `value` is not 0. */
GROUP_PRIMITIVE ulong __lanecl_ballot(uint value);
/* The `value` of lane `lane` modulo the size; arbitrary if that lane is inactive. */
GROUP_PRIMITIVE uint __lanecl_shuffle32(uint value, uint lane);
GROUP_PRIMITIVE ulong __lanecl_shuffle64(ulong value, uint lane);
GROUP_PRIMITIVE void __lanecl_sub_group_barrier(void);
/* Promises that all of the sub-group's work-items come to the next ballot or shuffle. */
GROUP_PRIMITIVE void __lanecl_whole_sub_group(void);

/* 1 if fma() is one instruction. It is a constant by the time that LLVM optimises. */
PURE_PRIMITIVE uint __lanecl_has_fma(void);
/* 1 if a vector's square root and division take longer than refining an estimate. Also constant. */
PURE_PRIMITIVE uint __lanecl_divides_slowly(void);
/* The processor's estimates, good to 11 bits, and the same at every width. */
PURE_PRIMITIVE float __lanecl_rcp_estimate(float x);
PURE_PRIMITIVE float __lanecl_rsqrt_estimate(float x);
/* To the nearest even integer; any integer if out of range. For NaN, all but the sign bit are 0. */
PURE_PRIMITIVE int __lanecl_round_to_int(float x);
