#include "runtime/scheduler/native/transfer.h"

#include <string.h>

/* A piece of work is up to this much of one row. */
enum { SEGMENT_BYTES = 16 << 10, BYTES_PER_NS = 10, NS_PER_ROW = 5 };

struct transfer {
    struct command command;
    struct place target, source;
    struct extent extent;
    bool fills, pattern_is_one_byte;
    char pattern[MAX_PATTERN_BYTES];
};

static uint64_t segments_per_row(const struct transfer *transfer)
{
    return (transfer->extent.bytes + SEGMENT_BYTES - 1) / SEGMENT_BYTES;
}

static struct work plan(struct command *command)
{
    const struct transfer *transfer = (struct transfer *)command;
    uint64_t rows = transfer->extent.rows * transfer->extent.slices;
    return (struct work){
        .count = rows * segments_per_row(transfer),
        .row = 1,
        .cost_ns = rows * (transfer->extent.bytes / BYTES_PER_NS + NS_PER_ROW),
        .cost_is_certain = true,
    };
}

static void fill(const struct transfer *transfer, char *target, size_t size)
{
    if (transfer->pattern_is_one_byte) {
        memset(target, transfer->pattern[0], size);
        return;
    }
    for (; size >= MAX_PATTERN_BYTES; size -= MAX_PATTERN_BYTES, target += MAX_PATTERN_BYTES)
        memcpy(target, transfer->pattern, MAX_PATTERN_BYTES);
    memcpy(target, transfer->pattern, size);
}

static bool run(struct command *command, uint64_t first, uint64_t end)
{
    const struct transfer *transfer = (struct transfer *)command;
    uint64_t segments = segments_per_row(transfer), bytes = transfer->extent.bytes;
    uint64_t start = first % segments * SEGMENT_BYTES, line = first / segments;
    uint64_t row = line % transfer->extent.rows, slice = line / transfer->extent.rows;
    for (; line * segments < end; line++, start = 0) {
        uint64_t left = end - line * segments;
        size_t size = (left < segments ? left * SEGMENT_BYTES : bytes) - start;
        char *target = (char *)row_address(transfer->target, row, slice) + start;
        if (transfer->fills)
            fill(transfer, target, size);
        else
            memmove(target, (char *)row_address(transfer->source, row, slice) + start, size);
        if (++row == transfer->extent.rows)
            row = 0, slice++;
    }
    return true;
}

static bool is_contiguous(const struct place *place, const struct extent *extent)
{
    return (extent->rows == 1 || place->row_pitch == extent->bytes) &&
           (extent->slices == 1 || place->slice_pitch == extent->bytes * extent->rows);
}

static struct transfer *create(const struct place *target, const struct place *source,
                               const struct extent *extent, uint32_t uses)
{
    static const struct command_class class = {.plan = plan, .run = run};
    struct transfer *transfer = command_create(&class, sizeof *transfer, uses);
    if (transfer) {
        transfer->target = *target;
        transfer->source = *source;
        transfer->extent = *extent;
        transfer->fills = false;
        if (is_contiguous(target, extent) && is_contiguous(source, extent))
            transfer->extent = (struct extent){extent->bytes * extent->rows * extent->slices, 1, 1};
    }
    return transfer;
}

struct command *command_create_copy(const struct place *target, const struct place *source,
                                    const struct extent *extent, uint32_t uses)
{
    return (struct command *)create(target, source, extent, uses);
}

struct command *command_create_fill(const struct place *target, const struct extent *extent,
                                    const char *pattern, size_t pattern_bytes, uint32_t uses)
{
    struct transfer *transfer = create(target, target, extent, uses);
    if (transfer) {
        transfer->fills = true;
        transfer->pattern_is_one_byte = !memcmp(pattern, pattern + 1, pattern_bytes - 1);
        for (size_t i = 0; i < MAX_PATTERN_BYTES; i += pattern_bytes)
            memcpy(transfer->pattern + i, pattern, pattern_bytes);
    }
    return (struct command *)transfer;
}
