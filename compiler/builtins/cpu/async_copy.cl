/* The group's first work-item copies at once, so waiting for a copy is a barrier. */
#include "families.h"
#include "primitives.h"

#define COPY_EACH(BYTES)                                                                           \
    for (size_t i = 0; i < count; i++)                                                             \
        __builtin_memcpy(to + i * to_stride * (BYTES), from + i * from_stride * (BYTES), BYTES)

/* It stays a call, so that its loops are not widened. Strides count elements of `bytes` each. */
__attribute__((noinline)) void __serial_copy(char *to, size_t to_stride, const char *from,
                                             size_t from_stride, size_t count, size_t bytes) {
    if (to_stride == 1 && from_stride == 1)
        __builtin_memcpy(to, from, count * bytes);
    else if (bytes == 4)
        COPY_EACH(4);
    else
        COPY_EACH(bytes);
}

#define COPY(T, TO, FROM, TO_STRIDE, FROM_STRIDE)                                                  \
    OVERLOAD event_t async_work_group_strided_copy(TO T *to, const FROM T *from, size_t count,     \
                                                   size_t stride, event_t event) {                 \
        if (get_local_linear_id() == 0)                                                            \
            __serial_copy((TO char *)to, TO_STRIDE, (const FROM char *)from, FROM_STRIDE, count,   \
                          sizeof(T));                                                              \
        return event;                                                                              \
    }                                                                                              \
    OVERLOAD event_t async_work_group_copy(TO T *to, const FROM T *from, size_t count,             \
                                           event_t event) {                                        \
        return async_work_group_strided_copy(to, from, count, 1, event);                           \
    }

/* prefetch is a hint, and the processor's own prefetcher already follows runs of elements. */
#define COPIES(N, T)                                                                               \
    COPY(T##N, local, global, 1, stride)                                                           \
    COPY(T##N, global, local, stride, 1)                                                           \
    OVERLOAD void prefetch(const global T##N *start, size_t count) {}
#define COPIES_AT_EACH_WIDTH(T, S, U, BITS) EACH_WIDTH(COPIES, T)
EACH_SCALAR(COPIES_AT_EACH_WIDTH)

OVERLOAD void wait_group_events(int count, event_t *events) { __lanecl_barrier(); }
