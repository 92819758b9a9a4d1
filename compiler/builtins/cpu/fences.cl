/* Fences and barriers. */
#include "families.h"
#include "primitives.h"

/* One thread runs a whole group, so only a scope beyond the group needs the processor's help. */
OVERLOAD void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order,
                                     memory_scope scope) {
    bool shared = scope == memory_scope_device || scope == memory_scope_all_devices;
    if (order == memory_order_seq_cst && shared && flags != CLK_LOCAL_MEM_FENCE)
        __c11_atomic_thread_fence(__ATOMIC_SEQ_CST);
    else if (order != memory_order_relaxed)
        __c11_atomic_thread_fence(__ATOMIC_ACQ_REL);
}

OVERLOAD void mem_fence(cl_mem_fence_flags flags) { __c11_atomic_thread_fence(__ATOMIC_ACQ_REL); }
OVERLOAD void read_mem_fence(cl_mem_fence_flags flags) {
    __c11_atomic_thread_fence(__ATOMIC_ACQUIRE);
}
OVERLOAD void write_mem_fence(cl_mem_fence_flags flags) {
    __c11_atomic_thread_fence(__ATOMIC_RELEASE);
}

/* A barrier releases and acquires in its scope, which is the group unless it says otherwise. */
OVERLOAD void barrier(cl_mem_fence_flags flags) { __lanecl_barrier(); }
OVERLOAD void work_group_barrier(cl_mem_fence_flags flags) { __lanecl_barrier(); }
OVERLOAD void work_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
    bool shared = scope == memory_scope_device || scope == memory_scope_all_devices;
    if (shared) __lanecl_order_device_memory();
    __lanecl_barrier();
    if (shared) __lanecl_order_device_memory();
}
