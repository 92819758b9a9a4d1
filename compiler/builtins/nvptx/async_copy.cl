/* The group's work-items share a copy among them. */
#define COPY_ELEMENTS(to, to_stride, from, from_stride, count)                                     \
    uint items = get_local_size(0) * get_local_size(1) * get_local_size(2);                        \
    for (uint i = get_local_linear_id(); i < (uint)count; i += items)                              \
        __builtin_memcpy(to + i * to_stride, from + i * from_stride, sizeof *to);
#include "memory/async_copy.h"
