/* All of the group's work-items copy at once, so waiting for a copy is a barrier. */
#include "card.h"

#define COPY(T, TO, FROM, TO_STRIDE, FROM_STRIDE)                                                  \
    OVERLOAD event_t async_work_group_strided_copy(TO T *to, const FROM T *from, size_t count,     \
                                                   size_t stride, event_t event) {                 \
        uint items = get_local_size(0) * get_local_size(1) * get_local_size(2);                    \
        for (uint i = get_local_linear_id(); i < (uint)count; i += items)                          \
            __builtin_memcpy(to + i * TO_STRIDE, from + i * FROM_STRIDE, sizeof(T));               \
        return event;                                                                              \
    }                                                                                              \
    OVERLOAD event_t async_work_group_copy(TO T *to, const FROM T *from, size_t count,             \
                                           event_t event) {                                        \
        return async_work_group_strided_copy(to, from, count, 1, event);                           \
    }

/* prefetch is a hint, and other warps run while one waits for memory. */
#define COPIES(N, T)                                                                               \
    COPY(T##N, local, global, 1, stride)                                                           \
    COPY(T##N, global, local, stride, 1)                                                           \
    OVERLOAD void prefetch(const global T##N *start, size_t count) {}
#define COPIES_AT_EACH_WIDTH(T, S, U, BITS) EACH_WIDTH(COPIES, T)
EACH_SCALAR(COPIES_AT_EACH_WIDTH)

OVERLOAD void wait_group_events(int count, event_t *events) { __lanecl_barrier(); }
