/* write_image*. A write outside the image is dropped, as on GPUs: applications rely on it. */
#include "../primitives.h"
#include "descriptor.h"

/* Each channel must lie within its mask. */
IMAGE_HELPER void store(Image image, int x, int y, int z, uint4 channels)
{
    if (((uint)x >= (uint)image->width) | ((uint)y >= (uint)image->height) |
        ((uint)z >= (uint)image->depth))
        return;
    long index = pixel_index(image, x, y, z);
    uint4 placed = channels << channel_shifts(image);
    uint packed = placed.x | placed.y | placed.z | placed.w;
    if (image->pixel_bytes == 4) {
        PIXEL(loose_uint, image, index) = packed;
    } else if (image->pixel_bytes == 16) {
        global Pixel16 *pixel = &PIXEL(Pixel16, image, index);
        pixel->word[0] = channels.x, pixel->word[1] = channels.y;
        pixel->word[2] = channels.z, pixel->word[3] = channels.w;
    } else if (image->pixel_bytes == 8) {
        global Pixel8 *pixel = &PIXEL(Pixel8, image, index);
        pixel->word[0] = image->shift[1] ? placed.x | placed.y : placed.x;
        pixel->word[1] = image->shift[1] ? placed.z | placed.w : placed.y;
    } else if (image->pixel_bytes == 2) {
        PIXEL(loose_ushort, image, index) = packed;
    } else {
        PIXEL(uchar, image, index) = packed;
    }
}

IMAGE_HELPER uint encode_unorm(float value, uint mask)
{
    return __lanecl_round_to_int(clamp_float(value, 0, 1) * (int)mask);
}

IMAGE_HELPER uint encode_snorm(float value, uint mask)
{
    /* NaN rounds to an integer whose low bits are the 0 that it must become. */
    float largest = (int)(mask >> 1), scaled = value * largest;
    scaled = scaled < -largest - 1 ? -largest - 1 : scaled;
    return __lanecl_round_to_int(scaled > largest ? largest : scaled) & mask;
}

#define EACH_CHANNEL(encode, color, masks)                                                         \
    (uint4)(encode(color.x, masks.x), encode(color.y, masks.y), encode(color.z, masks.z),          \
            encode(color.w, masks.w))

IMAGE_HELPER uint4 encode_float(Image image, float4 color)
{
    uint4 masks = channel_masks(image);
    if (image->channel_order == CLK_INTENSITY || image->channel_order == CLK_LUMINANCE)
        masks.yzw = 0;
    if (image->encoding == FLOAT)
        return as_uint4(color) & masks;
    if (image->encoding == HALF)
        return CONVERT(uint4, as_ushort4(CONVERT(half4, color))) & masks;
    if (image->encoding == SNORM)
        return EACH_CHANNEL(encode_snorm, color, masks);
    return EACH_CHANNEL(encode_unorm, color, masks);
}

IMAGE_HELPER uint4 encode_signed(Image image, int4 color)
{
    int4 largest = channel_mask(image) >> 1;
    return as_uint4(CLAMP(color, ~largest, largest)) & channel_masks(image);
}

IMAGE_HELPER uint4 encode_unsigned(Image image, uint4 color)
{
    return __builtin_elementwise_min(color, channel_masks(image));
}

IMAGE_HELPER uint4 encode_integer(Image image, int4 color)
{
    return is_signed(image) ? encode_signed(image, color) : encode_unsigned(image, as_uint4(color));
}

#define WRITE(name, color_type, encode, value, type, n, x, y, z)                                   \
    IMAGE_BUILTIN void name(write_only type image, int##n at, color_type color)                    \
    {                                                                                              \
        store(descriptor(image), x, y, z, encode(descriptor(image), value));                       \
    }                                                                                              \
    IMAGE_BUILTIN void name(read_write type image, int##n at, color_type color)                    \
    {                                                                                              \
        store(descriptor(image), x, y, z, encode(descriptor(image), value));                       \
    }
#define COLOR_WRITES(type, n, dimensions, layered, ...)                                            \
    WRITE(write_imagef, float4, encode_float, color, type, n, __VA_ARGS__)                         \
    WRITE(write_imageh, half4, encode_float, CONVERT(float4, color), type, n, __VA_ARGS__)         \
    WRITE(__lanecl_write_image, int4, encode_integer, color, type, n, __VA_ARGS__)                 \
    WRITE(write_imagei, int4, encode_signed, color, type, n, __VA_ARGS__)                          \
    WRITE(write_imageui, uint4, encode_unsigned, color, type, n, __VA_ARGS__)
#define DEPTH_WRITES(type, n, dimensions, layered, ...)                                            \
    WRITE(write_imagef, float, encode_float, (float4)color, type, n, __VA_ARGS__)
COLOR_IMAGES(COLOR_WRITES)
DEPTH_IMAGES(DEPTH_WRITES)
