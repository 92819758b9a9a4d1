#include "runtime/devices/cpu/native/groups.h"

#include "runtime/commands/native/launch.h"
#include "runtime/devices/cpu/native/check.h"
#include "runtime/devices/cpu/native/stack.h"
#include "runtime/devices/cpu/native/standstill.h"
#include "runtime/native/clock.h"
#include "runtime/native/processor.h"
#include "runtime/scheduler/native/thread.h"

enum { SLICES = 64 }; /* of a launch whose route has a limit */

typedef void kernel_entry(const void *launch, void *local, void *scratch, uint64_t first,
                          uint64_t end);

/* The state of a checked launch that one thread must run in one piece, or NULL. */
static struct check_state *lone_state(const struct launch *launch)
{
    struct check_state *state = (struct check_state *)launch->check_state;
    return state && state->runs_alone ? state : NULL;
}

static struct work plan(struct command *command)
{
    struct launch_command *self = (struct launch_command *)command;
    const struct launch *launch = command_launch(command);
    struct work work = {.count = product(launch->group_count), .cost_ns = COST_UNKNOWN};
    if (!work.count)
        return work;

    self->pick = code_pick(self->code, self->words, self->traits);
    const struct variant *variant = self->pick.variant;
    work.may_wait = variant->may_wait;
    work.row = launch->group_count[variant->lane_axis];
    work.grain = variant->span_items / launch->local_size[variant->lane_axis];
    double cost_ns = self->code->ns_per_item * (double)product(launch->global_size);
    if (cost_ns > 0 && cost_ns < (double)INT64_MAX)
        work.cost_ns = (uint64_t)cost_ns;
    work.wants_cpu_time = work.cost_ns > self->pick.route->cpu_clock_from_ns;
    self->sliced_ns = self->sliced_groups = self->was_cut_short = 0;
    if (lone_state(launch))
        work.count = work.row = 1;
    return work;
}

struct entry_call {
    const struct variant *variant;
    const void *launch;
    void *local, *scratch;
    uint64_t first, end;
};

static void call_entry(void *argument)
{
    const struct entry_call *call = argument;
    bool flushes = call->variant->flushes_denormals;
    if (flushes)
        set_float_mode(float_mode() | FLUSH_DENORMALS);
    ((kernel_entry *)call->variant->entry)(call->launch, call->local, call->scratch, call->first,
                                           call->end);
    if (flushes)
        set_float_mode(float_mode() & ~FLUSH_DENORMALS);
}

static bool run_groups(const struct launch_command *self, struct variant *variant,
                       uint64_t first, uint64_t end)
{
    const struct launch *launch = (const struct launch *)self->words;
    const uint64_t *sizes = launch->local_size;
    uint64_t axis = variant->lane_axis, rows = sizes[axis == 0] * sizes[axis == 2 ? 1 : 2];
    uint64_t width = (sizes[axis] + variant->lanes - 1) / variant->lanes * variant->lanes;
    uint64_t scratch_bytes = variant->scratch_fixed + variant->scratch_per_item * width * rows;
    /* Every thread that runs kernels has STACK_BYTES to spare. */
    uint64_t stack_bytes = variant->stack_bytes > STACK_BYTES ? variant->stack_bytes : 0;
    stack_bytes += -stack_bytes % VARIABLE_ALIGNMENT;
    /* Slack on all sides, for the lanes of a vector load that are not used. */
    char *block = thread_scratch(stack_bytes + VARIABLE_ALIGNMENT + self->local_bytes +
                                 scratch_bytes + 2 * LOCAL_SLACK);
    if (!block)
        return false;
    char *local = block + stack_bytes + VARIABLE_ALIGNMENT;
    char *scratch = local + self->local_bytes + LOCAL_SLACK;
    *(struct standstill *)(scratch + SCRATCH_STANDSTILL) =
        (struct standstill){standstill_report, self->code, .variant = variant};
    struct check_state *alone = lone_state(launch);
    if (alone)
        end = product(launch->group_count);
    if (alone && alone->takes_turns)
        check_begin(alone);
    struct entry_call call = {variant, self->words, local, scratch, first, end};
    if (stack_bytes)
        call_on_stack(call_entry, &call, block, stack_bytes);
    else
        call_entry(&call);
    if (alone && alone->takes_turns)
        check_end();
    return true;
}

static bool run(struct command *command, uint64_t first, uint64_t end)
{
    struct launch_command *self = (struct launch_command *)command;
    struct variant *variant = self->pick.variant;
    const struct route *route = self->pick.route;
    const struct work *work = &command->job.work;
    uint64_t (*clock)(void) = work->wants_cpu_time ? thread_cpu_ns : clock_ns;
    uint64_t limit_ns;
    while (first < end && (limit_ns = __atomic_load_n(&route->limit_ns, __ATOMIC_RELAXED))) {
        struct variant *successor = __atomic_load_n(&route->successor, __ATOMIC_ACQUIRE);
        /* One with another lane axis numbers the groups differently. */
        if (successor && (successor == variant || successor->lane_axis != variant->lane_axis))
            break;
        if (successor && __atomic_load_n(&self->sliced_ns, __ATOMIC_RELAXED) >= limit_ns) {
            __atomic_store_n(&self->was_cut_short, true, __ATOMIC_RELAXED);
            return run_groups(self, successor, first, end);
        }
        uint64_t slice = work->count / SLICES + 1;
        if (work->grain > 1) /* or lanes that span groups would be timed half empty */
            slice += work->grain - 1 - (slice - 1) % work->grain;
        slice -= slice > work->row ? slice % work->row : 0;
        uint64_t count = end - first < slice ? end - first : slice, start_ns = clock();
        if (!run_groups(self, variant, first, first + count))
            return false;
        uint64_t ns = clock() - start_ns;
        uint64_t before = __atomic_fetch_add(&self->sliced_ns, ns, __ATOMIC_RELAXED);
        __atomic_add_fetch(&self->sliced_groups, count, __ATOMIC_RELAXED);
        if (before < limit_ns && before + ns >= limit_ns)
            code_wake_tuner(self->code);
        first += count;
    }
    return first == end || run_groups(self, variant, first, end);
}

static void account(struct command *command, uint64_t busy_ns)
{
    struct launch_command *self = (struct launch_command *)command;
    uint64_t groups = command->job.work.count;
    struct sample sample = {busy_ns, busy_ns, product(command_launch(command)->global_size), 0};
    /* Only then is a guess needed. The first groups may be much cheaper than the others. */
    if (self->was_cut_short)
        sample.variant_ns = self->sliced_ns / self->sliced_groups * groups;
    code_record(self->code, self->pick, self->words, self->traits, sample);
}

const struct command_class *cpu_launch_class(void)
{
    static const struct command_class class = {.plan = plan, .run = run, .account = account};
    return &class;
}
