/* Checks an NDRange, and chooses its work-groups if the application has not. */
#include "runtime/commands/native/launch.h"

enum {
    PREFERRED_GROUP_SIZE = 256,
    FALLBACK_GROUP_SIZE = 1024,
    GROUP_DEPTH = 64, /* what every device allows along z */
    GROUPS_PER_THREAD = 4,
    MIN_GROUP_SIZE = 16, /* one full vector at any width */
    LONE_ITEMS = 2,      /* for each thread; more gain by sharing a vector */
};

/* The largest divisor of `size` up to `limit` that is a multiple of `step`; 0 if there is none. */
static uint64_t largest_divisor(uint64_t size, uint64_t limit, uint64_t step)
{
    if (size % step)
        return 0;
    uint64_t divisor = (size < limit ? size : limit) / step * step;
    while (divisor && size % divisor)
        divisor -= step;
    return divisor;
}

static uint64_t choose_width(uint64_t size, uint64_t limit, uint64_t step, bool must_divide)
{
    if (size <= limit)
        return size;
    uint64_t width = largest_divisor(size, limit, step);
    /* Large sub-groups stay whole if they can, as kernels that ask for them count on that. */
    if (4 * width >= limit || (width && step > MIN_GROUP_SIZE))
        return width;
    width = largest_divisor(size, limit, 1);
    if (4 * width >= limit)
        return width;
    if (!must_divide)
        return limit;
    /* Too few groups are better than groups that leave most lanes empty. */
    return width < MIN_GROUP_SIZE / 2 ? largest_divisor(size, FALLBACK_GROUP_SIZE, 1) : width;
}

static void choose_groups(struct launch *launch, const struct kernel *kernel, uint64_t items,
                          uint32_t threads)
{
    uint64_t step = kernel->sub_group_size;
    if (step < MIN_GROUP_SIZE)
        step = MIN_GROUP_SIZE;
    uint64_t limit = PREFERRED_GROUP_SIZE;
    while (threads > 1 && limit > step && items / limit < threads * GROUPS_PER_THREAD)
        limit /= 2;
    /* Libraries launch a work-item for each compute unit, with a long loop in each. */
    if (kernel->may_regroup && items / limit < threads)
        limit = items <= (uint64_t)threads * LONE_ITEMS ? 1 : MIN_GROUP_SIZE / 2;
    uint64_t size = choose_width(launch->global_size[0], limit, step, kernel->needs_uniform_groups);
    launch->local_size[0] = size;
    for (int d = 1; d < 3; d++) {
        uint64_t room = size < limit ? limit / size : 1;
        room = d == 2 && room > GROUP_DEPTH ? GROUP_DEPTH : room;
        size *= launch->local_size[d] = largest_divisor(launch->global_size[d], room, 1);
    }
}

/* A thread takes whole groups, so a few large ones would leave the others idle. */
static void split_groups(struct launch *launch, uint32_t threads)
{
    while (product(launch->group_count) < threads &&
           launch->local_size[0] % (2 * MIN_GROUP_SIZE) == 0) {
        launch->local_size[0] /= 2;
        launch->group_count[0] = (launch->global_size[0] - 1) / launch->local_size[0] + 1;
    }
}

static enum launch_problem check_groups(const struct launch *launch, const struct kernel *kernel)
{
    const uint64_t *local = launch->local_size;
    for (int d = 0; d < 3; d++) {
        if (!local[d])
            return LAUNCH_EMPTY_GROUP;
        if (local[d] > MAX_GROUP_SIZE)
            return LAUNCH_GROUP_TOO_LONG;
    }
    uint64_t items = local[0] * local[1] * local[2];
    if (items > MAX_GROUP_SIZE)
        return LAUNCH_GROUP_TOO_LARGE;
    if (kernel->most_items && (items < kernel->fewest_items || items > kernel->most_items))
        return LAUNCH_NOT_REQUIRED_SUB_GROUPS;
    for (int d = 0; d < 3; d++) {
        if (kernel->required_size[d] && local[d] != kernel->required_size[d])
            return LAUNCH_NOT_REQUIRED_SIZE;
        if (kernel->needs_uniform_groups && launch->global_size[d] % local[d])
            return LAUNCH_NOT_UNIFORM;
    }
    return LAUNCH_OK;
}

enum launch_problem launch_set_range(struct launch *launch, const struct kernel *kernel,
                                 uint32_t threads, uint32_t dimensions, const size_t *offset,
                                 const size_t *global, const size_t *local)
{
    if (dimensions < 1 || dimensions > 3)
        return LAUNCH_BAD_DIMENSIONS;
    *launch = (struct launch){{1, 1, 1}, {1, 1, 1}, .work_dim = dimensions};
    uint64_t items = 1, end;
    bool is_empty = false, overflows = false;
    for (uint32_t d = 0; d < dimensions; d++) {
        launch->global_size[d] = global ? global[d] : 0;
        launch->global_offset[d] = offset ? offset[d] : 0;
        launch->local_size[d] = local ? local[d] : kernel->required_size[d];
        if (__builtin_add_overflow(launch->global_size[d], launch->global_offset[d], &end))
            return LAUNCH_OFFSET_OVERFLOWS;
        overflows |= __builtin_mul_overflow(items, launch->global_size[d], &items);
        is_empty |= !launch->global_size[d];
    }
    if (is_empty) /* No groups: since OpenCL 2.1 such a launch acts as a marker. */
        return local ? check_groups(launch, kernel) : LAUNCH_OK;
    if (overflows || items > INT64_MAX)
        return LAUNCH_TOO_MANY_ITEMS;

    if (!local && !kernel->required_size[0] && kernel->most_items) {
        launch->local_size[0] = kernel->most_items;
        launch->local_size[1] = launch->local_size[2] = 1;
    } else if (!local && !kernel->required_size[0])
        choose_groups(launch, kernel, items, threads);
    enum launch_problem problem = check_groups(launch, kernel);
    for (int d = 0; d < 3 && !problem; d++)
        launch->group_count[d] = (launch->global_size[d] - 1) / launch->local_size[d] + 1;
    bool is_required = kernel->required_size[0] || kernel->most_items;
    if (!problem && local && kernel->may_regroup && !is_required)
        split_groups(launch, threads);
    return problem;
}
