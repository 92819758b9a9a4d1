#include "runtime/devices/cuda/native/card_commands.h"

#include "runtime/commands/native/launch.h"
#include "runtime/devices/cuda/native/stream.h"

enum {
    WORTH_TIMING_NS = 20000, /* two events delay a launch by some microseconds */
    SAMPLE_INTERVAL = 32     /* of shorter launches, so as to notice when they grow */
};

static struct work plan(struct command *command)
{
    struct launch_command *self = (struct launch_command *)command;
    const struct code *code = self->code;
    uint64_t items = product(command_launch(command)->global_size);
    if (!items)
        return stream_plan(command, false, false);
    self->pick = code_pick(code, self->words, self->traits);
    bool is_logged = code->log && self->pick.route->logged_from_ns != UINT64_MAX;
    bool is_due = code->ns_per_item * (double)items > WORTH_TIMING_NS ||
                  command->position % SAMPLE_INTERVAL == SAMPLE_INTERVAL - 1 || !code->ns_per_item;
    bool is_compared = self->pick.route->turn_count > 1;
    return stream_plan(command, self->pick.variant->tally || is_compared || (is_logged && is_due),
                       false);
}

/* Groups of one size that a grid can hold, along one dimension. */
struct stretch {
    unsigned groups, size;
};

static struct stretch stretch_from(const struct launch *launch, int d, uint64_t first)
{
    uint64_t size = launch->local_size[d], whole = launch->global_size[d] / size;
    uint64_t most = d ? GRID_HEIGHT : GRID_WIDTH;
    if (first == whole)
        return (struct stretch){1, launch->global_size[d] % size};
    return (struct stretch){whole - first < most ? whole - first : most, size};
}

/* Mostly one grid. The smaller groups at the ends of a range get grids of their own. */
static int issue(struct command *command, void *stream)
{
    struct launch_command *self = (struct launch_command *)command;
    const struct launch *launch = command_launch(command);
    const uint64_t *counts = launch->group_count;
    const struct variant *variant = self->pick.variant;
    /* Such a kernel waits by itself, so the card may set it up while the one before still runs. */
    static const struct cuda_launch_attribute early_start = {
        CUDA_LAUNCH_PROGRAMMATIC_SERIALISATION, {1}};
    /* A launch that starts where the one before it ended finds that data in the cache. */
    bool *is_reversed = &((struct card_stream *)command->queue->stream)->is_reversed;
    *is_reversed ^= variant->is_reversible;
    uint64_t first[4] = {[3] = *is_reversed};
    void *parameters[] = {self->words, first};
    struct stretch x, y, z;
    for (first[2] = 0; first[2] < counts[2]; first[2] += z.groups) {
        z = stretch_from(launch, 2, first[2]);
        for (first[1] = 0; first[1] < counts[1]; first[1] += y.groups) {
            y = stretch_from(launch, 1, first[1]);
            for (first[0] = 0; first[0] < counts[0]; first[0] += x.groups) {
                x = stretch_from(launch, 0, first[0]);
                struct cuda_launch grid = {.grid = {x.groups, y.groups, z.groups},
                                           .block = {x.size, y.size, z.size},
                                           .shared_bytes = self->local_bytes,
                                           .stream = stream,
                                           .attributes = &early_start,
                                           .attribute_count = variant->awaits_previous_grid};
                for (int d = 0; d < 3; d++) {
                    grid.grid[d] = (grid.grid[d] - 1) / variant->groups_per_block[d] + 1;
                    grid.block[d] /= variant->items_per_thread[d];
                }
                int result = cuda.launch(&grid, variant->entry, parameters, NULL);
                if (result)
                    return result;
            }
        }
    }
    return 0;
}

static bool run(struct command *command, uint64_t first, uint64_t end)
{
    (void)first, (void)end;
    return stream_issue(command, issue);
}

static void account(struct command *command, uint64_t busy_ns)
{
    struct launch_command *self = (struct launch_command *)command;
    struct sample sample = {busy_ns, busy_ns, product(command_launch(command)->global_size)};
    if (sample.items)
        code_record(self->code, self->pick, self->words, self->traits, sample);
}

const struct command_class *card_launch_class(void)
{
    static const struct command_class class = {plan, run, account, .issued = stream_adopt};
    return &class;
}
