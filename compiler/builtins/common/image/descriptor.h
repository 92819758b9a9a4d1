/* What a kernel knows of an image. runtime/memory/image.py packs the same 64 bytes. */
#pragma once

#define IMAGE_HELPER static inline __attribute__((always_inline))
#define IMAGE_BUILTIN __attribute__((overloadable))

enum encoding { UNORM, SNORM, SRGB, HALF, FLOAT, INTEGER };

/* Channel c (r, g, b, a) of a pixel is `(word >> shift[c]) & mask[c]`, so one piece of code serves
 * every channel order, and folds to that order's own code once the descriptor is a constant. */
typedef struct __attribute__((packed)) {
    global uchar *data;
    uint mask[4]; /* 0 for a channel that the format lacks */
    uchar shift[4];
    float scale; /* from a normalised channel's integer to its value; otherwise 1 */
    int width, height, depth; /* an array's layers are its depth */
    uint row_pitch;           /* both in pixels */
    ulong slice_pitch;
    ushort channel_order, channel_type;
    uchar pixel_bytes;
    uchar encoding;
    uchar huge; /* pixel indices need more than 31 bits, which those of one slice never do */
} Descriptor;

typedef const private Descriptor *Image;

/* X(type, coordinate suffix, dimensions, is an array, coordinate `at` as x, y, z or layer) */
#define SAMPLED_COLOR_IMAGES(X)                                                                    \
    X(image1d_t, , 1, false, at, 0, 0)                                                             \
    X(image1d_array_t, 2, 1, true, at.x, 0, at.y)                                                  \
    X(image2d_t, 2, 2, false, at.x, at.y, 0)                                                       \
    X(image2d_array_t, 4, 2, true, at.x, at.y, at.z)                                               \
    X(image3d_t, 4, 3, false, at.x, at.y, at.z)
#define COLOR_IMAGES(X)                                                                            \
    SAMPLED_COLOR_IMAGES(X)                                                                        \
    X(image1d_buffer_t, , 1, false, at, 0, 0)
#define DEPTH_IMAGES(X)                                                                            \
    X(image2d_depth_t, 2, 2, false, at.x, at.y, 0)                                                 \
    X(image2d_array_depth_t, 4, 2, true, at.x, at.y, at.z)

/* OpenCL C cannot look into an image or a sampler; the front end makes these calls identities. */
#define DECLARE_CASTS(type, ...)                                                                   \
    IMAGE_BUILTIN Image __lanecl_cast(read_only type);                                             \
    IMAGE_BUILTIN Image __lanecl_cast(write_only type);                                            \
    IMAGE_BUILTIN Image __lanecl_cast(read_write type);
COLOR_IMAGES(DECLARE_CASTS)
DEPTH_IMAGES(DECLARE_CASTS)
IMAGE_BUILTIN uint __lanecl_cast(sampler_t);
#define descriptor(image) __lanecl_cast(image)
#define sampler_bits(sampler) __lanecl_cast(sampler)

/* SPIR-V need not say whether integer channels are signed. */
IMAGE_HELPER bool is_signed(Image image)
{
    return (image->channel_type >= CLK_SIGNED_INT8) & (image->channel_type <= CLK_SIGNED_INT32);
}

IMAGE_HELPER uint4 channel_masks(Image image)
{
    return (uint4)(image->mask[0], image->mask[1], image->mask[2], image->mask[3]);
}

IMAGE_HELPER uint4 channel_shifts(Image image)
{
    return (uint4)(image->shift[0], image->shift[1], image->shift[2], image->shift[3]);
}

IMAGE_HELPER uint channel_mask(Image image) { return image->mask[0] | image->mask[3]; }

IMAGE_HELPER long pixel_index(Image image, int x, int y, int z)
{
    return x + (y * (long)image->row_pitch + z * (long)image->slice_pitch);
}

/* An application's memory need not be aligned to its pixels. */
#ifndef PIXEL_ALIGNMENT
#define PIXEL_ALIGNMENT(bytes) __attribute__((aligned(1)))
#endif
typedef ushort PIXEL_ALIGNMENT(2) loose_ushort;
typedef uint PIXEL_ALIGNMENT(4) loose_uint;
typedef struct PIXEL_ALIGNMENT(8) { loose_uint word[2]; } Pixel8;
typedef struct PIXEL_ALIGNMENT(16) { loose_uint word[4]; } Pixel16;
#define PIXEL(type, image, index) (((global type *)(image)->data)[index])

#define CONVERT(type, vector) __builtin_convertvector(vector, type)
#define CLAMP(value, low, high)                                                                    \
    __builtin_elementwise_min(__builtin_elementwise_max(value, low), high)

/* One instruction for each bound; NaN becomes `low`. */
IMAGE_HELPER float clamp_float(float value, float low, float high)
{
    value = value > low ? value : low;
    return value < high ? value : high;
}
