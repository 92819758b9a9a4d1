/* Fences and barriers, and the fences that give an atomic operation its order. */
#include "card.h"

#define FENCE(kind) __asm__ volatile("fence." kind ";" ::: "memory")

static void fence(bool is_sequential, memory_scope scope) {
    if (scope == memory_scope_all_devices)
        FENCE("sc.sys");
    else if (scope == memory_scope_device && is_sequential)
        FENCE("sc.gpu");
    else if (scope == memory_scope_device)
        FENCE("acq_rel.gpu");
    else if (is_sequential)
        FENCE("sc.cta");
    else
        FENCE("acq_rel.cta");
}

void __nvptx_fence_before(memory_order order, memory_order on_failure, memory_scope scope) {
    bool is_sequential = order == memory_order_seq_cst || on_failure == memory_order_seq_cst;
    if (is_sequential || order == memory_order_release || order == memory_order_acq_rel)
        fence(is_sequential, scope);
}

void __nvptx_fence_after(memory_order order, memory_order on_failure, memory_scope scope) {
    bool acquires = order != memory_order_relaxed && order != memory_order_release;
    if (acquires || (on_failure != memory_order_relaxed && on_failure != memory_order_release))
        fence(false, scope);
}

OVERLOAD void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order,
                                     memory_scope scope) {
    if (order != memory_order_relaxed)
        fence(order == memory_order_seq_cst,
              flags == CLK_LOCAL_MEM_FENCE ? memory_scope_work_group : scope);
}

/* Programs for OpenCL 1.2 have no other fence between groups, and use these. */
OVERLOAD void mem_fence(cl_mem_fence_flags flags) {
    atomic_work_item_fence(flags, memory_order_acq_rel, memory_scope_device);
}
OVERLOAD void read_mem_fence(cl_mem_fence_flags flags) { mem_fence(flags); }
OVERLOAD void write_mem_fence(cl_mem_fence_flags flags) { mem_fence(flags); }

/* A barrier orders all memory among those that meet at it. */
static void fence_beyond_group(cl_mem_fence_flags flags, memory_scope scope) {
    bool is_beyond = scope == memory_scope_device || scope == memory_scope_all_devices;
    if (is_beyond && (flags & ~CLK_LOCAL_MEM_FENCE))
        fence(false, scope);
}

OVERLOAD void barrier(cl_mem_fence_flags flags) { __lanecl_barrier(); }
OVERLOAD void work_group_barrier(cl_mem_fence_flags flags) { __lanecl_barrier(); }
OVERLOAD void work_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
    fence_beyond_group(flags, scope);
    __lanecl_barrier();
}

OVERLOAD void sub_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
    fence_beyond_group(flags, scope);
    __lanecl_sub_group_barrier();
}
