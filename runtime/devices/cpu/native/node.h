/* The data of a launch tree: see launch_tree.h. */
#pragma once

#include "runtime/commands/native/launch.h"
#include "runtime/devices/cpu/native/device_events.h"
#include "runtime/devices/cpu/native/device_queue.h"

/* python: begin */
/* What a tree has met with. The first three fail it; the others only fail one enqueue. */
enum trouble {
    TROUBLE_TOO_DEEP = 1,
    TROUBLE_STUCK = 2,
    TROUBLE_CHILD_FAILED = 4,
    TROUBLE_BAD_QUEUE = 8,
    TROUBLE_BAD_RANGE = 16,
    TROUBLE_BAD_WAIT_LIST = 32,
    TROUBLE_QUEUE_FULL = 64,
    TROUBLE_EMPTY_LOCAL_BLOCK = 128,
    TROUBLE_TOO_MANY_EVENTS = 256,
    TROUBLE_NO_MEMORY = 512
};

/* Why a node was posted to CHANNEL_CHILDREN. */
enum stop { STOP_TO_PREPARE, STOP_AFTER_RUN, STOP_TO_REPORT };

/* A command's place in its tree. Kernels read the first two fields. */
struct node {
    uintptr_t answer;
    struct device_queue *default_queue;
    struct launch_tree *tree;
    struct command *command;
    struct node *parent;   /* whose completion it holds up */
    struct node *children; /* that wait for it to have run; pushed with release */
    struct node *next;
    struct device_queue *queue; /* in which it takes up `charge` bytes */
    struct device_event *event;
    uint64_t *local_bytes; /* the sizes of its __local arguments */
    uint64_t pending;      /* 1 until it has run, and 1 for each child that has not completed */
    uint32_t block, depth, charge;
    int32_t failure; /* of a child */
    enum stop stop;
    uint64_t own_ns; /* if it went on to run its descendants, the time before that */
    bool is_busy, has_wait_list, may_start_early;
    bool was_refused; /* relaxed, like the count of such nodes */
};

struct launch_tree {
    struct resource resource;
    struct node root;
    const struct kernel **blocks; /* by number; each has only its __local arguments */
    struct device_queue **queues; /* those that its kernels can name */
    uint32_t queue_count, group_size_multiple;
    bool tells_why;          /* a failed enqueue returns more than CLK_ENQUEUE_FAILURE */
    bool is_checked, is_traced; /* Python sees each child before and after its run, or after */
    uint32_t troubles;          /* relaxed: a stale value lets one more child run */
    uint32_t busy;              /* nodes that are ready, running or with Python; a relaxed hint */
    uint32_t deep_refusals;
    struct device_events events;
    bool is_settling;
};
/* python: end */

/* Then a child is best run by one thread, unless it is long. */
static inline bool tree_has_work_for_all(const struct node *node)
{
    return __atomic_load_n(&node->tree->busy, __ATOMIC_RELAXED) > node->command->queue->threads;
}

static inline bool tree_is_cancelled(const struct launch_tree *tree)
{
    return __atomic_load_n(&tree->troubles, __ATOMIC_RELAXED) & TROUBLE_TOO_DEEP;
}
