/* cl_intel_subgroups, with its extensions for char, short and long. */
#include "../families.h"
#include "../image/descriptor.h"
#include "lanes.h"

/* Both operands are shuffled, since another lane may want the one that this lane does not. */
#define SHUFFLES(T, S, U, BITS)                                                                    \
    DECLARED T intel_sub_group_shuffle(T x, const uint i) { return sub_group_shuffle(x, i); }      \
    DECLARED T intel_sub_group_shuffle_xor(T x, const uint mask) {                                 \
        return sub_group_shuffle_xor(x, mask);                                                     \
    }                                                                                              \
    DECLARED T intel_sub_group_shuffle_down(T current, T next, const uint delta) {                 \
        uint lane = __lanecl_lane() + delta;                                                       \
        T low = sub_group_shuffle(current, lane), high = sub_group_shuffle(next, lane);            \
        return lane < SUB_GROUP_SIZE ? low : high;                                                 \
    }                                                                                              \
    DECLARED T intel_sub_group_shuffle_up(T previous, T current, const uint delta) {               \
        return intel_sub_group_shuffle_down(previous, current, SUB_GROUP_SIZE - delta);            \
    }
EACH_SCALAR(SHUFFLES)

#define ALIAS(T, NAME) DECLARED T intel_sub_group_##NAME(T x) { return sub_group_##NAME(x); }
#define ALIASES(T, SPAN) ALIAS(T, SPAN##_add) ALIAS(T, SPAN##_min) ALIAS(T, SPAN##_max)
#define COLLECTIVES(T)                                                                             \
    DECLARED T intel_sub_group_broadcast(T x, const uint i) { return sub_group_broadcast(x, i); }  \
    ALIASES(T, reduce) ALIASES(T, scan_inclusive) ALIASES(T, scan_exclusive)
COLLECTIVES(char) COLLECTIVES(uchar) COLLECTIVES(short) COLLECTIVES(ushort)

/* The bytes from `x` on, of a row that is `length` long. Its first and last pixels repeat. */
static __attribute__((noinline)) ulong read_at_edge(const global uchar *row, long x, int count,
                                                    int length, int pixel_bytes) {
    ulong bytes = 0;
    for (long at = x + count - 1; at >= x; at--) {
        long in_pixel = at & (pixel_bytes - 1);
        bytes = bytes << 8 | row[CLAMP(at - in_pixel, 0l, (long)length - pixel_bytes) + in_pixel];
    }
    return bytes;
}

static __attribute__((noinline)) void write_at_edge(global uchar *row, long x, int count,
                                                    int length, ulong bytes) {
    for (long at = x; at < x + count; at++, bytes >>= 8)
        if (at >= 0 && at < length)
            row[at] = bytes;
}

IMAGE_HELPER global uchar *row_of(Image image, long y) {
    return image->data + y * image->row_pitch * image->pixel_bytes;
}

#define ROW_ACCESS(T)                                                                              \
    typedef T __attribute__((aligned(1))) unaligned_##T;                                           \
    IMAGE_HELPER T read_##T(Image image, int2 at, int below) {                                     \
        long x = at.x + (long)(sizeof(T) * __lanecl_lane());                                       \
        int length = image->width * image->pixel_bytes;                                            \
        global uchar *row = row_of(image, CLAMP((long)at.y + below, 0l, image->height - 1l));      \
        if (x >= 0 && x + (long)sizeof(T) <= length)                                               \
            return *(global unaligned_##T *)(row + x);                                             \
        return read_at_edge(row, x, sizeof(T), length, image->pixel_bytes);                        \
    }                                                                                              \
    IMAGE_HELPER void write_##T(Image image, int2 at, int below, T value) {                        \
        long x = at.x + (long)(sizeof(T) * __lanecl_lane()), y = (long)at.y + below;               \
        int length = image->width * image->pixel_bytes;                                            \
        if (y < 0 || y >= image->height)                                                           \
            return;                                                                                \
        if (x >= 0 && x + (long)sizeof(T) <= length)                                               \
            *(global unaligned_##T *)(row_of(image, y) + x) = value;                               \
        else                                                                                       \
            write_at_edge(row_of(image, y), x, sizeof(T), length, value);                          \
    }
ROW_ACCESS(uchar) ROW_ACCESS(ushort) ROW_ACCESS(uint) ROW_ACCESS(ulong)

#define EACH_ELEMENT(T, x) _Pragma("unroll") for (uint n = 0; n < sizeof(x) / sizeof(T); n++)
#define ELEMENT(T, x) ((private T *)&x)[n]
#define READ(N, T, SUFFIX, parameters, element)                                                    \
    DECLARED T##N intel_sub_group_block_read##SUFFIX##N parameters {                               \
        T##N x;                                                                                    \
        EACH_ELEMENT(T, x) ELEMENT(T, x) = element;                                                \
        return x;                                                                                  \
    }
#define IN_BUFFER p[(size_t)n * SUB_GROUP_SIZE + __lanecl_lane()]
#define IMAGE_BLOCKS(N, T, SUFFIX, READABLE, WRITABLE)                                             \
    READ(N, T, SUFFIX, (READABLE image2d_t image, int2 at), read_##T(descriptor(image), at, n))    \
    DECLARED void intel_sub_group_block_write##SUFFIX##N(WRITABLE image2d_t image, int2 at,        \
                                                         T##N x) {                                 \
        EACH_ELEMENT(T, x) write_##T(descriptor(image), at, n, ELEMENT(T, x));                     \
    }
#define BLOCKS(N, T, SUFFIX)                                                                       \
    READ(N, T, SUFFIX, (const global T *p), IN_BUFFER)                                             \
    DECLARED void intel_sub_group_block_write##SUFFIX##N(global T *p, T##N x) {                    \
        EACH_ELEMENT(T, x) IN_BUFFER = ELEMENT(T, x);                                              \
    }                                                                                              \
    IMAGE_BLOCKS(N, T, SUFFIX, read_only, write_only)                                              \
    IMAGE_BLOCKS(N, T, SUFFIX, read_write, read_write)
#define UP_TO_8(T, SUFFIX)                                                                         \
    BLOCKS(, T, SUFFIX) BLOCKS(2, T, SUFFIX) BLOCKS(4, T, SUFFIX) BLOCKS(8, T, SUFFIX)
UP_TO_8(uint, ) UP_TO_8(uchar, _uc) UP_TO_8(ushort, _us) UP_TO_8(uint, _ui) UP_TO_8(ulong, _ul)
BLOCKS(16, uchar, _uc) BLOCKS(16, ushort, _us)
