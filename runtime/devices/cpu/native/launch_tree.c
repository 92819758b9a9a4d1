#include "runtime/devices/cpu/native/launch_tree.h"

#include "runtime/devices/cpu/native/descent.h"
#include "runtime/devices/cpu/native/groups.h"
#include "runtime/native/channel.h"
#include "runtime/native/clock.h"
#include "runtime/native/lock.h"
#include "runtime/scheduler/native/jobs.h"
#include "runtime/scheduler/native/pool.h"
#include "runtime/scheduler/native/scheduler.h"
#include <stdlib.h>

enum { NO_WAIT, WAIT_KERNEL, WAIT_WORK_GROUP };

_Static_assert(offsetof(struct launch_command, words) - offsetof(struct launch_command, node) == 8,
               "kernels find their node before the launch");

/* Children of the groups that this thread is running, which wait for no other group. */
static __thread struct node *after_groups;
/* Those that are with Python, which resumes them in this order. */
static struct node *oldest_stopped, *newest_stopped;

static struct node *node_of(const struct command *command)
{
    return ((const struct launch_command *)command)->node;
}

static uint32_t troubles_of(const struct launch_tree *tree)
{
    return __atomic_load_n(&tree->troubles, __ATOMIC_RELAXED);
}

void tree_note(struct launch_tree *tree, enum trouble trouble)
{
    if (!(troubles_of(tree) & trouble))
        __atomic_fetch_or(&tree->troubles, trouble, __ATOMIC_RELAXED);
}

static void set_busy(struct node *node, bool is_busy)
{
    uint32_t *busy = &node->tree->busy;
    __atomic_store_n(busy, *busy + is_busy - node->is_busy, __ATOMIC_RELAXED);
    node->is_busy = is_busy;
}

static bool stop_for_python(struct node *node, enum stop stop)
{
    node->stop = stop;
    bool is_posted = channel_post(CHANNEL_CHILDREN, (uintptr_t)node);
    set_busy(node, is_posted);
    if (is_posted) {
        node->next = NULL;
        *(oldest_stopped ? &newest_stopped->next : &oldest_stopped) = node;
        newest_stopped = node;
    }
    return is_posted;
}

static struct node *reversed(struct node *list)
{
    struct node *result = NULL;
    for (struct node *each; (each = list); result = each) {
        list = each->next;
        each->next = result;
    }
    return result;
}

/* `children` has the latest first. They start in the order of their enqueues. */
static void let_go(struct node *enqueuer, struct node *children)
{
    children = reversed(children);
    struct launch_tree *tree = enqueuer->tree;
    struct node *parent = enqueuer->event || !enqueuer->parent ? enqueuer : enqueuer->parent;
    for (struct node *child; (child = children);) {
        children = child->next;
        child->parent = parent;
        parent->pending++;
        struct command *command = child->command;
        if (command->class == tree_launch_class() &&
            (tree->is_checked || !command_launch_has_variant(command))) {
            if (stop_for_python(child, STOP_TO_PREPARE))
                continue;
            command->failure = STATUS_OUT_OF_RESOURCES;
        }
        command_let_go(command);
    }
}

static void start_now(struct node *enqueuer, struct node *children)
{
    runtime_lock();
    let_go(enqueuer, children);
    scheduler_take_ready();
    runtime_unlock();
}

static void defer(struct node *enqueuer, struct node *child)
{
    child->next = __atomic_load_n(&enqueuer->children, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&enqueuer->children, &child->next, child, true,
                                        __ATOMIC_RELEASE, __ATOMIC_RELAXED))
        continue;
}

void tree_make_room(struct node *enqueuer)
{
    if (enqueuer->depth && !enqueuer->parent) /* It runs in a descent, unknown to the scheduler. */
        return;
    struct node *early = NULL;
    struct node *children = __atomic_exchange_n(&enqueuer->children, NULL, __ATOMIC_ACQUIRE);
    children = reversed(children);
    for (struct node *child; (child = children);) {
        children = child->next;
        if (child->may_start_early)
            child->next = early, early = child;
        else
            defer(enqueuer, child);
    }
    runtime_lock();
    let_go(enqueuer, early);
    scheduler_take_ready();
    pool_wake_spare(); /* The enqueuer may hold all threads. */
    runtime_unlock();
}

void tree_add(struct node *enqueuer, struct node *child, int64_t flags)
{
    /* Only a kernel that polls can tell whether a child started before it had run. */
    if (flags == WAIT_KERNEL || !enqueuer->command->job.work.may_wait) {
        child->may_start_early = flags == NO_WAIT;
        defer(enqueuer, child);
    } else if (flags == WAIT_WORK_GROUP) {
        child->next = after_groups;
        after_groups = child;
    } else {
        start_now(enqueuer, child);
    }
}

static void end_root(struct launch_tree *tree)
{
    struct command *command = tree->root.command;
    device_events_clear(&tree->events);
    if (tree_is_cancelled(tree))
        command->failure = STATUS_OUT_OF_RESOURCES;
    if (!troubles_of(tree) || !stop_for_python(&tree->root, STOP_TO_REPORT))
        command_close(command);
}

static void end_child(struct node *node)
{
    struct command *command = node->command;
    if (command->failure) {
        node->parent->failure = node->parent->failure ?: command->failure;
        tree_note(node->tree, TROUBLE_CHILD_FAILED);
    }
    command->queue = NULL; /* whose list it never joined */
    if (node->event)
        device_event_end(node->event, command->failure);
    else
        command_end(command, command->failure);
    command_release(command);
    free(node);
}

static void drop_pending(struct node *node)
{
    for (struct node *parent; node && !--node->pending; node = parent) {
        struct command *command = node->command;
        command->failure = command->failure ?: node->failure;
        if (command->event.profiled)
            command->event.completed_ns = clock_ns();
        if ((parent = node->parent))
            end_child(node);
        else
            end_root(node->tree);
    }
}

/* Once no kernel of the tree can run, no event will end any more, so what waits for one fails. */
static void settle(struct launch_tree *tree)
{
    if (tree->busy || !tree->events.count || tree->is_settling)
        return;
    tree->is_settling = true;
    jobs_collect();
    if (!tree->busy) {
        if (tree->root.pending > 1)
            tree_note(tree, TROUBLE_STUCK);
        device_events_abandon(&tree->events);
    }
    tree->is_settling = false;
}

static void leave(struct node *node)
{
    struct launch_tree *tree = node->tree;
    set_busy(node, false);
    if (node->queue)
        device_queue_give_back(node->queue, node->charge);
    let_go(node, node->children);
    tree->root.pending++; /* or the tree might be gone before it has settled */
    drop_pending(node);
    settle(tree);
    drop_pending(&tree->root);
}

static void finish(struct command *command)
{
    struct node *node = node_of(command);
    struct launch_tree *tree = node->tree;
    node->command = command;
    uint64_t *times = command->event.times;
    if (command->event.profiled)
        times[MOMENT_ENDED] = node->own_ns ? times[MOMENT_STARTED] + node->own_ns : clock_ns();
    bool is_watched = (tree->is_checked || tree->is_traced) && node->parent &&
                      command->class == tree_launch_class();
    if (!is_watched || !stop_for_python(node, STOP_AFTER_RUN))
        leave(node);
}

static void resume(struct node *node, bool succeeded)
{
    struct launch_tree *tree = node->tree;
    if (!succeeded)
        node->command->failure = STATUS_OUT_OF_RESOURCES;
    if (node->stop == STOP_TO_PREPARE) {
        set_busy(node, false);
        command_let_go(node->command);
        tree->root.pending++;
        settle(tree);
        drop_pending(&tree->root);
    } else if (node->stop == STOP_AFTER_RUN) {
        leave(node);
    } else {
        command_close(node->command);
    }
}

void node_resume(struct node *node, bool succeeded)
{
    runtime_lock();
    oldest_stopped = node->next;
    resume(node, succeeded);
    scheduler_take_ready();
    runtime_unlock();
}

void trees_abandon_stops(void)
{
    struct node *node = oldest_stopped, *next;
    for (oldest_stopped = NULL; node; node = next) {
        next = node->next;
        resume(node, false);
    }
}

static struct work plan(struct command *command)
{
    struct node *node = node_of(command);
    node->command = command; /* A command buffer submits a copy of the root. */
    set_busy(node, true);
    struct work work = cpu_launch_class()->plan(command);
    work.goes_first = node->parent; /* A recursion that goes deep first keeps its queue short. */
    work.is_one_of_many = !work.may_wait && tree_has_work_for_all(node);
    return work;
}

static bool run(struct command *command, uint64_t first, uint64_t end)
{
    struct node *node = node_of(command);
    uint64_t start_ns = descent_suits(node) ? clock_ns() : 0;
    bool has_run = !tree_is_cancelled(node->tree) && cpu_launch_class()->run(command, first, end);
    if (after_groups) {
        start_now(node, after_groups);
        after_groups = NULL;
    }
    if (has_run && start_ns && descent_is_worthwhile(node)) {
        node->own_ns = clock_ns() - start_ns;
        has_run = descend(node, start_now);
    }
    return has_run;
}

static void account(struct command *command, uint64_t busy_ns)
{
    cpu_launch_class()->account(command, node_of(command)->own_ns ?: busy_ns);
}

const struct command_class *tree_launch_class(void)
{
    static const struct command_class class = {plan, run, account, .finish = finish};
    return &class;
}

static struct work plan_nothing(struct command *command)
{
    (void)command;
    return (struct work){0};
}

const struct command_class *tree_marker_class(void)
{
    static const struct command_class class = {.plan = plan_nothing, .finish = finish};
    return &class;
}
