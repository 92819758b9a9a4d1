/* From a coordinate to the texels that a sampler selects along one axis. */
#pragma once
#include "descriptor.h"

#define ADDRESS_MODE(sampler) ((sampler) & 0xE)

typedef struct {
    int index[2];    /* always inside the image */
    bool border[2];  /* the border colour stands in for that texel */
    float fraction;  /* the weight of the second texel */
} Taps;

IMAGE_HELPER Taps taps_between(int first, int second, float fraction, int size, uint sampler)
{
    bool bordered = ADDRESS_MODE(sampler) == CLK_ADDRESS_CLAMP;
    return (Taps){
        {CLAMP(first, 0, size - 1), CLAMP(second, 0, size - 1)},
        {bordered & ((uint)first >= (uint)size), bordered & ((uint)second >= (uint)size)},
        fraction,
    };
}

/* Filters between neighbours even at an edge, where one has no weight: lanes load both at once. */
IMAGE_HELPER Taps neighbouring_taps(float at, int size)
{
    at = clamp_float(at, 0, size - 1);
    int first = __builtin_elementwise_min((int)at, size - 2);
    return (Taps){{first, first + 1}, {false, false}, at - first};
}

IMAGE_HELPER IMAGE_BUILTIN Taps find_taps(Image image, int at, int size, uint sampler)
{
    return taps_between(at, at, 0, size, sampler);
}

IMAGE_HELPER IMAGE_BUILTIN Taps find_taps(Image image, float at, int size, uint sampler)
{
    bool repeats = ADDRESS_MODE(sampler) == CLK_ADDRESS_REPEAT;
    bool linear = sampler & CLK_FILTER_LINEAR;
    if (sampler & CLK_NORMALIZED_COORDS_TRUE) {
        if (repeats)
            at -= __builtin_floorf(at);
        else if (ADDRESS_MODE(sampler) == CLK_ADDRESS_MIRRORED_REPEAT)
            at = __builtin_fabsf(at - 2 * __builtin_rintf(0.5f * at));
        at *= size;
    }
    /* An infinite texel would spoil the sum even with no weight. */
    bool finite = image->encoding < HALF;
    if (linear && !repeats && ADDRESS_MODE(sampler) != CLK_ADDRESS_CLAMP && finite && size > 1)
        return neighbouring_taps(at - 0.5f, size);
    at = clamp_float(linear ? at - 0.5f : at, -1, size);
    float whole = __builtin_floorf(at);
    int first = (int)whole, second = first + 1;
    if (repeats) {
        first = first < 0 ? size - 1 : first >= size ? 0 : first;
        second = second >= size ? 0 : second;
    }
    return taps_between(first, second, linear ? at - whole : 0, size, sampler);
}

IMAGE_HELPER IMAGE_BUILTIN int find_layer(int at, int layers) { return CLAMP(at, 0, layers - 1); }

IMAGE_HELPER IMAGE_BUILTIN int find_layer(float at, int layers)
{
    return (int)__builtin_rintf(clamp_float(at, 0, layers - 1));
}

typedef struct {
    Taps x, y, z;
    bool huge;
} Footprint;

#define DEFINE_FIND_FOOTPRINT(type)                                                                \
    IMAGE_HELPER IMAGE_BUILTIN Footprint find_footprint(Image image, uint sampler, int dimensions, \
                                                        bool layered, type x, type y, type z)      \
    {                                                                                              \
        Footprint footprint = {find_taps(image, x, image->width, sampler)};                        \
        if (dimensions > 1)                                                                        \
            footprint.y = find_taps(image, y, image->height, sampler);                             \
        if (dimensions > 2)                                                                        \
            footprint.z = find_taps(image, z, image->depth, sampler);                              \
        if (layered)                                                                               \
            footprint.z.index[0] = find_layer(z, image->depth);                                    \
        footprint.huge = (dimensions > 2 || layered) && image->huge;                               \
        return footprint;                                                                          \
    }
DEFINE_FIND_FOOTPRINT(int)
DEFINE_FIND_FOOTPRINT(float)
