/* get_image_*. */
#include "descriptor.h"

#define QUERY_AS(access, result, name, type, value)                                                \
    IMAGE_BUILTIN result name(access type opaque)                                                  \
    {                                                                                              \
        Image image = descriptor(opaque);                                                          \
        return value;                                                                              \
    }
#define QUERY(...)                                                                                 \
    QUERY_AS(read_only, __VA_ARGS__)                                                               \
    QUERY_AS(write_only, __VA_ARGS__)                                                              \
    QUERY_AS(read_write, __VA_ARGS__)

#define COMMON_QUERIES(type, ...)                                                                  \
    QUERY(int, get_image_width, type, image->width)                                                \
    QUERY(int, get_image_channel_order, type, image->channel_order)                                \
    QUERY(int, get_image_channel_data_type, type, image->channel_type)
COLOR_IMAGES(COMMON_QUERIES)
DEPTH_IMAGES(COMMON_QUERIES)

#define PLANE_QUERIES(type)                                                                        \
    QUERY(int, get_image_height, type, image->height)                                              \
    QUERY(int2, get_image_dim, type, (int2)(image->width, image->height))
PLANE_QUERIES(image2d_t)
PLANE_QUERIES(image2d_array_t)
PLANE_QUERIES(image2d_depth_t)
PLANE_QUERIES(image2d_array_depth_t)

QUERY(int, get_image_height, image3d_t, image->height)
QUERY(int, get_image_depth, image3d_t, image->depth)
QUERY(int4, get_image_dim, image3d_t, (int4)(image->width, image->height, image->depth, 0))

QUERY(size_t, get_image_array_size, image1d_array_t, image->depth)
QUERY(size_t, get_image_array_size, image2d_array_t, image->depth)
QUERY(size_t, get_image_array_size, image2d_array_depth_t, image->depth)
