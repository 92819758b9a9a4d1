#include "runtime/devices/cpu/native/descent.h"

#include "runtime/devices/cpu/native/groups.h"
#include "runtime/native/clock.h"
#include "runtime/native/lock.h"
#include "runtime/scheduler/native/jobs.h"
#include <stdlib.h>

enum {
    CAPACITY = 128,
    LONGEST_WITH_GROUPS_NS = 100000, /* of a child that could be shared, and yet stays */
    LONGEST_UNTIMED_NS = 50000,
    TIMED_EVERY = 64 /* of the short children, for the tuner; it gets all the long ones */
};

/* A ring. Those from `oldest` to `end` wait, and the latest runs next. */
struct stack {
    struct node *nodes[CAPACITY];
    uint64_t oldest, end;
};

static uint64_t groups_of(struct command *command)
{
    return command->class->run ? product(command_launch(command)->group_count) : 0;
}

static double expected_ns(const struct launch_command *launch)
{
    double ns_per_item;
    __atomic_load(&launch->code->ns_per_item, &ns_per_item, __ATOMIC_RELAXED);
    return ns_per_item * (double)product(((const struct launch *)launch->words)->global_size);
}

static bool has_no_events(const struct node *node)
{
    return !node->event && !node->has_wait_list;
}

bool descent_suits(const struct node *node)
{
    const struct launch_tree *tree = node->tree;
    return node->depth && !tree->is_checked && !tree->is_traced && groups_of(node->command) == 1;
}

bool descent_is_worthwhile(const struct node *node)
{
    return node->children && (!node->event || has_no_events(node->children));
}

static bool is_for_one_thread(const struct node *child)
{
    uint64_t groups = groups_of(child->command);
    if (groups <= 1)
        return groups;
    double ns = expected_ns((const struct launch_command *)child->command);
    return ns > 0 && ns < LONGEST_WITH_GROUPS_NS && tree_has_work_for_all(child);
}

/* Also picks its variant. */
static bool may_stay(const struct node *child)
{
    struct launch_command *launch = (struct launch_command *)child->command;
    if (!has_no_events(child) || !is_for_one_thread(child))
        return false;
    launch->pick = code_pick_any(launch->code, launch->words, launch->traits);
    return launch->pick.variant && !launch->pick.variant->may_wait;
}

static void prepend(struct node **list, struct node *node)
{
    node->next = *list;
    *list = node;
}

/* Takes the children of `node` on the stack, and returns those that are for the scheduler. */
static struct node *sort_out(struct stack *stack, struct node *node)
{
    struct node *shared = NULL, **last = &shared;
    for (struct node *child; (child = node->children);) {
        node->children = child->next;
        if (stack->end - stack->oldest < CAPACITY && may_stay(child)) {
            stack->nodes[stack->end++ % CAPACITY] = child;
        } else {
            *last = child;
            *(last = &child->next) = NULL;
        }
    }
    /* Enough to have one ready for each other thread that ends its own. */
    uint32_t wanted = 2 * node->command->queue->threads - 1;
    uint32_t busy = __atomic_load_n(&node->tree->busy, __ATOMIC_RELAXED);
    /* With no thread to spare, they would fill the queue while this one went on. */
    while (shared && busy >= wanted && stack->end != stack->oldest)
        prepend(&shared, stack->nodes[--stack->end % CAPACITY]);
    for (; busy < wanted && stack->end - stack->oldest > 1; busy++)
        prepend(&shared, stack->nodes[stack->oldest++ % CAPACITY]);
    return shared;
}

static bool run_child(struct command *command)
{
    static __thread uint32_t count;
    const struct command_class *class = cpu_launch_class();
    struct launch_command *launch = (struct launch_command *)command;
    uint64_t groups = groups_of(command);
    command->job.work = (struct work){.count = groups, .row = 1};
    launch->sliced_ns = launch->sliced_groups = launch->was_cut_short = 0;
    if (++count % TIMED_EVERY && expected_ns(launch) < LONGEST_UNTIMED_NS &&
        !launch->pick.variant->tally)
        return class->run(command, 0, groups);
    runtime_lock();
    launch->pick = code_pick(launch->code, launch->words, launch->traits);
    runtime_unlock();
    uint64_t start_ns = clock_ns();
    if (!class->run(command, 0, groups))
        return false;
    uint64_t busy_ns = clock_ns() - start_ns;
    runtime_lock();
    class->account(command, busy_ns);
    runtime_unlock();
    return true;
}

bool descend(struct node *first, share_children *share)
{
    struct stack stack;
    stack.oldest = stack.end = 0;
    bool succeeded = true;
    for (struct node *node = first;;) {
        struct node *shared = sort_out(&stack, node);
        if (shared)
            share(first, shared);
        if (node != first) {
            device_queue_keep(node->queue, node->charge);
            command_release(node->command);
            free(node);
        }
        if (stack.end == stack.oldest)
            break;
        node = stack.nodes[--stack.end % CAPACITY];
        succeeded &= !tree_is_cancelled(node->tree) && run_child(node->command);
    }
    device_queue_flush();
    return succeeded;
}
