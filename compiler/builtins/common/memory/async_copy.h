/* The overloads of the asynchronous copies. A back end first defines COPY_ELEMENTS, which each of
 * the group's work-items runs. It copies at once, so waiting for a copy is a barrier. */
#include "families.h"
#include "primitives.h"

#define COPY(T, TO, FROM, TO_STRIDE, FROM_STRIDE)                                                  \
    OVERLOAD event_t async_work_group_strided_copy(TO T *to, const FROM T *from, size_t count,     \
                                                   size_t stride, event_t event) {                 \
        COPY_ELEMENTS(to, TO_STRIDE, from, FROM_STRIDE, count)                                     \
        return event;                                                                              \
    }                                                                                              \
    OVERLOAD event_t async_work_group_copy(TO T *to, const FROM T *from, size_t count,             \
                                           event_t event) {                                        \
        return async_work_group_strided_copy(to, from, count, 1, event);                           \
    }

/* prefetch is a hint. A CPU follows runs of elements itself, and a card runs other warps. */
#define COPIES(N, T)                                                                               \
    COPY(T##N, local, global, 1, stride)                                                           \
    COPY(T##N, global, local, stride, 1)                                                           \
    OVERLOAD void prefetch(const global T##N *start, size_t count) {}
#define COPIES_AT_EACH_WIDTH(T, S, U, BITS) EACH_WIDTH(COPIES, T)
EACH_SCALAR(COPIES_AT_EACH_WIDTH)

OVERLOAD void wait_group_events(int count, event_t *events) { __lanecl_barrier(); }
