/* A launch that enqueues on the device, and all that descends from it: its *launch tree*.
 *
 * Children are commands like any other, but join no queue's list. Those that a kernel enqueues wait
 * in its node until it has run, so most enqueues take no lock. A command completes when its children
 * have. Only the root and commands with an event can show that, so the others pass their children
 * on to their own parent, and a long chain of kernels takes no more memory than a short one.
 */
#pragma once

#include "runtime/commands/native/launch.h"
#include "runtime/devices/cpu/native/device_events.h"

/* python: begin */
struct device_queue {
    struct resource resource;
    uint64_t size;
    uint64_t used; /* by children that have yet to run; relaxed, as it guards no data */
};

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
    struct node *children; /* that wait for it to have run; pushed relaxed, as its end orders them */
    struct node *next;
    struct device_queue *queue; /* in which it takes up `charge` bytes */
    struct device_event *event;
    uint64_t *local_bytes; /* the sizes of its __local arguments */
    uint64_t pending;      /* 1 until it has run, and 1 for each child that has not completed */
    uint32_t block, depth, charge;
    int32_t failure; /* of a child */
    enum stop stop;
    bool is_busy;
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
    uint32_t busy;              /* nodes that are ready, running or with Python */
    struct device_events events;
    bool is_settling;
};

/* Lets a node go on that was posted to CHANNEL_CHILDREN. Unless `succeeded`, it fails. */
void node_resume(struct node *node, bool succeeded);
/* python: end */

const struct command_class *tree_launch_class(void);
const struct command_class *tree_marker_class(void);
void tree_note(struct launch_tree *tree, enum trouble trouble);
bool tree_is_cancelled(const struct launch_tree *tree);
/* Lets `child` start when the flags of enqueue_kernel allow. It must be held by command_hold. */
void tree_add(struct node *enqueuer, struct node *child, int64_t flags);
