/* read_image*. Every branch is on the format or the sampler, which all lanes share. */
#include "address.h"
#include "srgb.h"

#pragma OPENCL FP_CONTRACT ON

/* The channels of one corner of the footprint, as unsigned integers; 0 on the border. */
IMAGE_HELPER uint4 fetch(Image image, Footprint at, bool right, bool below, bool behind)
{
    int x = right ? at.x.index[1] : at.x.index[0];
    int y = below ? at.y.index[1] : at.y.index[0];
    int z = behind ? at.z.index[1] : at.z.index[0];
    /* Lanes gather twice as many pixels at once with 32-bit indices. */
    long index = at.huge ? pixel_index(image, x, y, z)
                         : x + (y * (int)image->row_pitch + z * (int)image->slice_pitch);
    uint4 words;
    if (image->pixel_bytes == 4) {
        words = PIXEL(loose_uint, image, index);
    } else if (image->pixel_bytes == 16) {
        global Pixel16 *pixel = &PIXEL(Pixel16, image, index);
        words = (uint4)(pixel->word[0], pixel->word[1], pixel->word[2], pixel->word[3]);
    } else if (image->pixel_bytes == 8) {
        global Pixel8 *pixel = &PIXEL(Pixel8, image, index);
        uint low = pixel->word[0], high = pixel->word[1];
        words = (uint4)(low, image->shift[1] ? low : high, high, high);
    } else if (image->pixel_bytes == 2) {
        words = PIXEL(loose_ushort, image, index);
    } else {
        words = PIXEL(uchar, image, index);
    }
    bool border = (right ? at.x.border[1] : at.x.border[0]) |
                  (below ? at.y.border[1] : at.y.border[0]) |
                  (behind ? at.z.border[1] : at.z.border[0]);
    return ((words & (border ? 0u : ~0u)) >> channel_shifts(image)) & channel_masks(image);
}

IMAGE_HELPER int4 sign_extend(Image image, uint4 channels)
{
    uint sign = (channel_mask(image) + 1) >> 1;
    return as_int4((channels ^ sign) - sign);
}

/* The result is yet to be multiplied by the image's scale, which is done once after filtering. */
IMAGE_HELPER float4 decode(Image image, uint4 channels)
{
    if (image->encoding == FLOAT)
        return as_float4(channels);
    if (image->encoding == HALF)
        return CONVERT(float4, as_half4(CONVERT(ushort4, channels)));
    if (image->encoding == SRGB)
        return (float4)(linear_from_srgb[(int)channels.x], linear_from_srgb[(int)channels.y],
                        linear_from_srgb[(int)channels.z], (int)channels.w);
    int4 values = as_int4(channels);
    if (image->encoding == SNORM)
        values = __builtin_elementwise_max(sign_extend(image, channels),
                                           (int4)(-(int)(channel_mask(image) >> 1)));
    return CONVERT(float4, values);
}

IMAGE_HELPER float weight(Taps taps, bool second)
{
    return second ? taps.fraction : 1 - taps.fraction;
}

/* The loop keeps the general code to one copy of the format's branches. Once those have folded,
 * it is small enough for LLVM to unroll. */
IMAGE_HELPER float4 read_float(Image image, Footprint at, int filtered_dimensions)
{
    float4 color = -0.0f;
    int corner = 0;
    do {
        bool right = corner & 1, below = corner & 2, behind = corner & 4;
        float share = weight(at.x, right) * (weight(at.y, below) * weight(at.z, behind));
        color += share * decode(image, fetch(image, at, right, below, behind));
    } while (++corner < 1 << filtered_dimensions);
    color *= image->scale;
    color.w = image->mask[3] ? color.w : 1;
    return color;
}

IMAGE_HELPER uint4 read_unsigned(Image image, Footprint at)
{
    uint4 color = fetch(image, at, false, false, false);
    color.w = image->mask[3] ? color.w : 1;
    return color;
}

#define FOOTPRINT(scalar, sampler, dimensions, layered, x, y, z)                                   \
    find_footprint(descriptor(image), sampler, dimensions, layered, (scalar)x, (scalar)y, (scalar)z)
/* Integer channels and integer coordinates are never filtered. */
#define FILTERED_int(sampler, dimensions) 0
#define FILTERED_float(sampler, dimensions) ((sampler) & CLK_FILTER_LINEAR ? dimensions : 0)
#define READ_FLOAT(scalar, sampler, dimensions, ...)                                               \
    read_float(descriptor(image), FOOTPRINT(scalar, sampler, dimensions, __VA_ARGS__),             \
               FILTERED_##scalar(sampler, dimensions))

#define COLOR_READS(parameters, scalar, sampler, ...)                                              \
    IMAGE_BUILTIN float4 read_imagef parameters                                                    \
    {                                                                                              \
        return READ_FLOAT(scalar, sampler, __VA_ARGS__);                                           \
    }                                                                                              \
    IMAGE_BUILTIN half4 read_imageh parameters                                                     \
    {                                                                                              \
        return CONVERT(half4, READ_FLOAT(scalar, sampler, __VA_ARGS__));                           \
    }                                                                                              \
    IMAGE_BUILTIN uint4 read_imageui parameters                                                    \
    {                                                                                              \
        return read_unsigned(descriptor(image),                                                    \
                             FOOTPRINT(scalar, sampler & ~CLK_FILTER_LINEAR, __VA_ARGS__));        \
    }                                                                                              \
    IMAGE_BUILTIN int4 __lanecl_read_image parameters                                              \
    {                                                                                              \
        Footprint texel = FOOTPRINT(scalar, sampler & ~CLK_FILTER_LINEAR, __VA_ARGS__);            \
        uint4 channels = read_unsigned(descriptor(image), texel);                                  \
        return is_signed(descriptor(image)) ? sign_extend(descriptor(image), channels)             \
                                            : as_int4(channels);                                   \
    }                                                                                              \
    IMAGE_BUILTIN int4 read_imagei parameters                                                      \
    {                                                                                              \
        Footprint texel = FOOTPRINT(scalar, sampler & ~CLK_FILTER_LINEAR, __VA_ARGS__);            \
        return sign_extend(descriptor(image), read_unsigned(descriptor(image), texel));            \
    }
#define DEPTH_READS(parameters, scalar, sampler, ...)                                              \
    IMAGE_BUILTIN float read_imagef parameters                                                     \
    {                                                                                              \
        return READ_FLOAT(scalar, sampler, __VA_ARGS__).x;                                         \
    }

#define SAMPLED(READS, type, n, ...)                                                               \
    READS((read_only type image, sampler_t sampler, int##n at), int, sampler_bits(sampler),        \
          __VA_ARGS__)                                                                             \
    READS((read_only type image, sampler_t sampler, float##n at), float, sampler_bits(sampler),    \
          __VA_ARGS__)
#define SAMPLERLESS(READS, type, n, ...)                                                           \
    READS((read_only type image, int##n at), int, CLK_ADDRESS_NONE, __VA_ARGS__)                   \
    READS((read_write type image, int##n at), int, CLK_ADDRESS_NONE, __VA_ARGS__)

#define SAMPLED_COLOR(...) SAMPLED(COLOR_READS, __VA_ARGS__)
#define SAMPLERLESS_COLOR(...) SAMPLERLESS(COLOR_READS, __VA_ARGS__)
#define ANY_DEPTH(...) SAMPLED(DEPTH_READS, __VA_ARGS__) SAMPLERLESS(DEPTH_READS, __VA_ARGS__)
SAMPLED_COLOR_IMAGES(SAMPLED_COLOR)
COLOR_IMAGES(SAMPLERLESS_COLOR)
DEPTH_IMAGES(ANY_DEPTH)
