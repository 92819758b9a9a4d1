#include "runtime/memory/native/box.h"

#include <string.h>

static uintptr_t end_of(const struct box *box)
{
    return row_address(box->place, box->extent.rows - 1, box->extent.slices - 1) +
           box->extent.bytes;
}

/* Of `count` things at `pitch`, the last that starts at or before `offset`. */
static uint64_t last_started(uint64_t offset, uint64_t pitch, uint64_t count)
{
    return offset >= (count - 1) * pitch ? count - 1 : offset / pitch;
}

static bool touches(const struct box *box, uintptr_t start, uint64_t size)
{
    struct place place = box->place;
    if (start + size <= place.address)
        return false;
    /* The last row that starts before those bytes' end decides. */
    uint64_t last = start + size - 1 - place.address;
    uint64_t slice = last_started(last, place.slice_pitch, box->extent.slices);
    uint64_t row =
        last_started(last - slice * place.slice_pitch, place.row_pitch, box->extent.rows);
    return row_address(place, row, slice) + box->extent.bytes > start;
}

bool boxes_overlap(const struct box *one, const struct box *other)
{
    if (end_of(one) <= other->place.address || end_of(other) <= one->place.address)
        return false;
    uint64_t rows = other->extent.rows, slices = other->extent.slices;
    if (rows * slices > one->extent.rows * one->extent.slices)
        return boxes_overlap(other, one);
    /* Shifted copies of one box meet at a corner row if they meet at all. */
    bool alike = !memcmp(&one->extent, &other->extent, sizeof one->extent) &&
                 one->place.row_pitch == other->place.row_pitch &&
                 one->place.slice_pitch == other->place.slice_pitch;
    for (uint64_t slice = 0; slice < slices; slice += alike && slices > 1 ? slices - 1 : 1)
        for (uint64_t row = 0; row < rows; row += alike && rows > 1 ? rows - 1 : 1)
            if (touches(one, row_address(other->place, row, slice), other->extent.bytes))
                return true;
    return false;
}
