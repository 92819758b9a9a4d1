/* The group's first work-item does all of a copy. */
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

#define COPY_ELEMENTS(to, to_stride, from, from_stride, count)                                     \
    if (get_local_linear_id() == 0)                                                                \
        __serial_copy((char *)to, to_stride, (const char *)from, from_stride, count, sizeof *to);
#include "memory/async_copy.h"
