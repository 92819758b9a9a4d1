#include "runtime/devices/cuda/native/card_commands.h"

#include "runtime/devices/cuda/native/stream.h"
#include "runtime/scheduler/native/transfer.h"
#include <string.h>

enum { STAGED_BYTES = 1 << 16 }; /* libcuda takes so many from pageable memory without waiting */

struct transfer {
    struct command command;
    struct place target, source;
    struct extent extent;
    size_t pattern_bytes;
    char pattern[MAX_PATTERN_BYTES];
};

static int copy_box(struct place target, struct place source, struct extent extent, void *stream)
{
    if (extent.rows == 1 && extent.slices > 1) {
        target.row_pitch = target.slice_pitch;
        source.row_pitch = source.slice_pitch;
        extent = (struct extent){extent.bytes, extent.slices, 1};
    }
    int result = 0;
    if (extent.rows == 1)
        return cuda.copy(target.address, source.address, extent.bytes, stream);
    if (target.row_pitch > INT32_MAX || source.row_pitch > INT32_MAX) { /* CUDA's limit */
        for (uint64_t z = 0; z < extent.slices; z++)
            for (uint64_t y = 0; y < extent.rows && !result; y++)
                result = cuda.copy(row_address(target, y, z), row_address(source, y, z),
                                   extent.bytes, stream);
        return result;
    }
    /* CUDA counts a slice's pitch in rows. */
    bool is_whole = extent.slices > 1 && !(target.slice_pitch % target.row_pitch) &&
                    !(source.slice_pitch % source.row_pitch);
    struct cuda_box_copy copy = {
        .bytes = extent.bytes, .rows = extent.rows, .slices = is_whole ? extent.slices : 1};
    for (uint64_t z = 0; z < extent.slices && !result; z += copy.slices) {
        for (int side = 0; side < 2; side++) {
            struct place place = side ? target : source;
            *(side ? &copy.target : &copy.source) = (struct cuda_place){
                .memory_type = CUDA_MEMORY_UNIFIED,
                .address = row_address(place, 0, z),
                .row_pitch = place.row_pitch,
                .rows_in_slice = is_whole ? place.slice_pitch / place.row_pitch : extent.rows};
        }
        result = cuda.copy_box(&copy, stream);
    }
    return result;
}

static int issue_copy(struct command *command, void *stream)
{
    const struct transfer *self = (struct transfer *)command;
    bool is_empty = !self->extent.bytes || !self->extent.rows || !self->extent.slices;
    return is_empty ? 0 : copy_box(self->target, self->source, self->extent, stream);
}

static int fill_first_row(const struct transfer *self, uint64_t *filled, void *stream)
{
    uintptr_t start = self->target.address;
    size_t period = self->pattern_bytes;
    while (period > 1 && !memcmp(self->pattern, self->pattern + period / 2, period / 2))
        period /= 2;
    *filled = self->extent.bytes;
    if (period == 1)
        return cuda.set_bytes(start, (uint8_t)self->pattern[0], *filled, stream);
    if (period <= 4 && self->pattern_bytes >= 4 && start % 4 == 0) {
        uint32_t word;
        memcpy(&word, self->pattern, sizeof word);
        return cuda.set_words(start, word, *filled / 4, stream);
    }
    *filled = self->pattern_bytes;
    return cuda.copy(start, (uintptr_t)self->pattern, *filled, stream);
}

/* What is filled is copied behind itself: along the row, then by rows, then by slices. */
static int issue_fill(struct command *command, void *stream)
{
    const struct transfer *self = (struct transfer *)command;
    const uint64_t whole[3] = {self->extent.bytes, self->extent.rows, self->extent.slices};
    const uint64_t steps[3] = {1, self->target.row_pitch, self->target.slice_pitch};
    uint64_t filled[3] = {0, 1, 1};
    if (!whole[0] || !whole[1] || !whole[2])
        return 0;
    int result = fill_first_row(self, &filled[0], stream);
    for (int d = 0; d < 3; d++) {
        while (!result && filled[d] < whole[d]) {
            uint64_t done = filled[d], more = done < whole[d] - done ? done : whole[d] - done;
            struct place rest = self->target;
            rest.address += done * steps[d];
            filled[d] = more;
            result = copy_box(rest, self->target, (struct extent){filled[0], filled[1], filled[2]},
                              stream);
            filled[d] = done + more;
        }
    }
    return result;
}

static bool is_pageable(uintptr_t address)
{
    unsigned type;
    return cuda.ask_pointer(&type, CUDA_POINTER_MEMORY_TYPE, address);
}

static struct work plan(struct command *command)
{
    return stream_plan(command, false, false);
}

static struct work plan_blocking(struct command *command)
{
    return stream_plan(command, false, true);
}

static bool run(struct command *command, uint64_t first, uint64_t end)
{
    (void)first, (void)end;
    return stream_issue(command, ((struct transfer *)command)->pattern_bytes ? issue_fill : issue_copy);
}

static struct transfer *create(const struct place *target, const struct extent *extent,
                               bool may_block, uint32_t uses)
{
    static const struct command_class classes[] = {
        {.plan = plan, .run = run, .issued = stream_adopt},
        {.plan = plan_blocking, .run = run, .issued = stream_adopt}};
    struct transfer *self = command_create(&classes[may_block], sizeof *self, uses);
    if (self) {
        self->target = *target;
        self->extent = *extent;
        self->pattern_bytes = 0;
    }
    return self;
}

struct command *card_create_copy(const struct place *target, const struct place *source,
                                 const struct extent *extent, uint32_t uses)
{
    bool is_large = extent->bytes * extent->rows * extent->slices > STAGED_BYTES;
    bool may_block = is_pageable(target->address) || (is_large && is_pageable(source->address));
    struct transfer *self = create(target, extent, may_block, uses);
    if (self)
        self->source = *source;
    return (struct command *)self;
}

static struct command *create_transfer(uintptr_t own, uintptr_t host, size_t size, bool to_host)
{
    bool may_block = (to_host || size > STAGED_BYTES) && is_pageable(host);
    struct place target = {.address = to_host ? host : own};
    struct transfer *self = create(&target, &(struct extent){size, 1, 1}, may_block, 1);
    if (self)
        self->source = (struct place){.address = to_host ? own : host};
    return (struct command *)self;
}

struct command *card_create_fill(const struct place *target, const struct extent *extent,
                                 const char *pattern, size_t pattern_bytes, uint32_t uses)
{
    struct transfer *self = create(target, extent, false, uses);
    if (self)
        memcpy(self->pattern, pattern, self->pattern_bytes = pattern_bytes);
    return (struct command *)self;
}

const struct queue_class *card_queue_class(void)
{
    static const struct queue_class class = {stream_await, stream_flush, create_transfer};
    return &class;
}
