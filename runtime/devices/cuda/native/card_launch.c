#include "runtime/devices/cuda/native/card_commands.h"

#include "runtime/commands/native/launch.h"
#include "runtime/devices/cuda/native/stream.h"

enum {
    MANY_BLOCKS = 12000,    /* in a grid that may start early, each takes a third longer to start */
    SHORT_NS = 20000,       /* the card would wait for the host between launches so short */
    UNTIMED_NS = 200000     /* between timed launches, since two events cost some microseconds */
};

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

static struct grid grid_of(const struct launch_command *self, struct stretch x, struct stretch y,
                           struct stretch z)
{
    const struct variant *variant = self->pick.variant;
    struct grid grid = {.entry = variant->entry,
                        .blocks = {x.groups, y.groups, z.groups},
                        .threads = {x.size, y.size, z.size},
                        .shared_bytes = self->local_bytes,
                        .starts_early = variant->awaits_previous_grid,
                        .is_reversed = self->is_reversed};
    for (int d = 0; d < 3; d++) {
        grid.blocks[d] = (grid.blocks[d] - 1) / variant->groups_per_block[d] + 1;
        grid.threads[d] /= variant->items_per_thread[d];
    }
    grid.starts_early &= (uint64_t)grid.blocks[0] * grid.blocks[1] * grid.blocks[2] <= MANY_BLOCKS;
    return grid;
}

static bool is_one_grid(const struct launch *launch)
{
    int d = 0;
    while (d < 3 && stretch_from(launch, d, 0).groups == launch->group_count[d])
        d++;
    return d == 3;
}

static struct work plan(struct command *command)
{
    struct launch_command *self = (struct launch_command *)command;
    struct code *code = self->code;
    uint64_t items = product(command_launch(command)->global_size);
    enum admission admission = self->admission = ISSUE_ALONE;
    if (!items)
        return stream_plan(command, false, false);
    self->pick = code_pick(code, self->words, self->traits);
    /* A launch that starts where the one before it ended finds that data in the cache. */
    struct card_stream *stream = command->queue->stream;
    self->is_reversed = self->pick.variant->is_reversible && (stream->is_reversed ^= true);
    uint64_t estimate = code->ns_per_item * (double)items;
    bool needs_time = self->pick.variant->tally || self->pick.route->turn_count > 1 || !estimate;
    bool is_due = needs_time || code->untimed_ns + estimate >= UNTIMED_NS;
    bool is_short = !needs_time && estimate < SHORT_NS && code->word_count <= GRID_WORDS &&
                    is_one_grid(command_launch(command));
    struct work work = is_short ? stream_plan_short(command, is_due, &admission)
                                : stream_plan(command, is_due, false);
    self->admission = admission;
    self->untimed_ns = code->untimed_ns;
    code->untimed_ns = command->mark && command->mark->is_timed ? 0 : code->untimed_ns + estimate;
    return work;
}

/* Mostly one grid. The smaller groups at the ends of a range get grids of their own. */
static int issue(struct command *command, void *stream)
{
    struct launch_command *self = (struct launch_command *)command;
    const struct launch *launch = command_launch(command);
    const uint64_t *counts = launch->group_count;
    uint64_t first[3];
    struct stretch x, y, z;
    for (first[2] = 0; first[2] < counts[2]; first[2] += z.groups) {
        z = stretch_from(launch, 2, first[2]);
        for (first[1] = 0; first[1] < counts[1]; first[1] += y.groups) {
            y = stretch_from(launch, 1, first[1]);
            for (first[0] = 0; first[0] < counts[0]; first[0] += x.groups) {
                x = stretch_from(launch, 0, first[0]);
                struct grid grid = grid_of(self, x, y, z);
                int result = grid_start(&grid, self->words, first, stream);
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
    const struct launch_command *self = (struct launch_command *)command;
    if (self->admission < HOLD)
        return stream_issue(command, issue);
    const struct launch *launch = command_launch(command);
    struct grid grid = grid_of(self, stretch_from(launch, 0, 0), stretch_from(launch, 1, 0),
                               stretch_from(launch, 2, 0));
    stream_hold(command, &grid, self->words, self->code->word_count, self->admission == HOLD_AS_LAST);
    return true;
}

static void account(struct command *command, uint64_t busy_ns)
{
    struct launch_command *self = (struct launch_command *)command;
    struct sample sample = {busy_ns, busy_ns, product(command_launch(command)->global_size),
                            self->untimed_ns};
    if (sample.items)
        code_record(self->code, self->pick, self->words, self->traits, sample);
}

const struct command_class *card_launch_class(void)
{
    static const struct command_class class = {plan, run, account, .issued = stream_adopt};
    return &class;
}
