#include "runtime/devices/cpu/native/requests.h"

#include "runtime/native/lock.h"
#include "runtime/scheduler/native/scheduler.h"
#include <stdlib.h>
#include <string.h>

/* These three are as in compiler/builtins/cpu/device_enqueue.cl. */
enum verb { ENQUEUE, MARK, QUERY, CREATE_EVENT, RETAIN, RELEASE, VALIDATE, SET_STATUS, CAPTURE };

struct ndrange {
    uint32_t dimensions;
    size_t offset[3], size[3], group[3];
};

struct request {
    uint64_t verb, handle;
    int64_t number;
    uint64_t block, event_count;
    const struct ndrange *range;
    const uintptr_t *events;
    uint64_t *result;
    char *arguments;
};

/* In the order of QUERIES in compiler/frontend/blocks.py. */
enum query { GROUP_SIZE, GROUP_SIZE_MULTIPLE, SUB_GROUP_COUNT, LARGEST_SUB_GROUP };

enum { SHORT_LIST = 16, NULL_EVENT = -1, ENQUEUE_FAILURE = -101 };
enum { RETRIES = 8192 }; /* more than a work-group that tries once each */

/* The CLK_ code of compiler/frontend/include/opencl.h. */
static int code_of(enum trouble trouble)
{
    switch (trouble) {
    case TROUBLE_EMPTY_LOCAL_BLOCK: return -51;
    case TROUBLE_BAD_WAIT_LIST: return -57;
    case TROUBLE_TOO_MANY_EVENTS: return -100;
    case TROUBLE_BAD_QUEUE: return -102;
    case TROUBLE_BAD_RANGE: return -160;
    case TROUBLE_QUEUE_FULL: return -161;
    default: return STATUS_OUT_OF_RESOURCES;
    }
}

static bool set_range(struct launch *launch, const struct node *node, const struct request *request)
{
    const struct ndrange *range = request->range;
    bool has_group = range->group[0] | range->group[1] | range->group[2];
    return !launch_set_range(launch, node->tree->blocks[request->block],
                             node->command->queue->threads, range->dimensions, range->offset,
                             range->size, has_group ? range->group : NULL);
}

static enum trouble create_launch(struct node *child, const struct node *enqueuer,
                                  const struct request *request)
{
    struct launch range;
    if (!set_range(&range, enqueuer, request))
        return TROUBLE_BAD_RANGE;
    range.printf_buffer = command_launch(enqueuer->command)->printf_buffer;
    struct kernel kernel = *enqueuer->tree->blocks[request->block];
    struct argument locals[kernel.argument_count + 1];
    for (uint32_t i = 0; i < kernel.argument_count; i++) {
        locals[i] = kernel.arguments[i];
        memcpy(&child->local_bytes[i], request->arguments + locals[i].offset, sizeof(uint64_t));
        if (!(locals[i].local_bytes = child->local_bytes[i]))
            return TROUBLE_EMPTY_LOCAL_BLOCK;
    }
    kernel.arguments = locals;
    kernel.values = request->arguments;
    if (command_create_launch(&child->command, &kernel, kernel.codes->device, &range))
        return TROUBLE_NO_MEMORY;
    child->command->class = tree_launch_class();
    ((struct launch_command *)child->command)->traits &= ~TRAIT_DISJOINT;
    return 0;
}

static enum trouble create_marker(struct node *child)
{
    child->command = command_create(tree_marker_class(), sizeof(struct launch_command), 0);
    return child->command ? 0 : TROUBLE_NO_MEMORY;
}

/* Under the lock. */
static enum trouble link_events(struct node *child, const struct request *request,
                                struct command **prerequisites)
{
    struct device_events *events = &child->tree->events;
    for (uint32_t i = 0; i < request->event_count; i++) {
        const struct device_event *event = device_event_find(events, request->events[i]);
        if (!event)
            return TROUBLE_BAD_WAIT_LIST;
        prerequisites[i] = event->command;
    }
    if (request->result && !(child->event = device_event_create(events, child->command, false)))
        return TROUBLE_TOO_MANY_EVENTS;
    if (command_hold(child->command, request->event_count, prerequisites))
        return 0;
    if (child->event) {
        device_event_release(child->event);
        device_event_end(child->event, STATUS_OUT_OF_RESOURCES);
    }
    return TROUBLE_NO_MEMORY;
}

static enum trouble order(struct node *child, const struct request *request)
{
    size_t count = request->event_count;
    if (!count && !request->result)
        return command_hold(child->command, 0, NULL) ? 0 : TROUBLE_NO_MEMORY;
    struct command *short_list[SHORT_LIST];
    struct command **list = count <= SHORT_LIST ? short_list : malloc(count * sizeof *list);
    if (!list)
        return TROUBLE_NO_MEMORY;
    runtime_lock();
    enum trouble trouble = link_events(child, request, list);
    runtime_unlock();
    if (list != short_list)
        free(list);
    return trouble;
}

static enum trouble add_child(struct node *enqueuer, const struct request *request,
                              struct device_queue *queue, uint32_t charge)
{
    struct launch_tree *tree = enqueuer->tree;
    bool is_launch = request->verb == ENQUEUE;
    size_t locals = is_launch ? tree->blocks[request->block]->argument_count : 0;
    struct node *child = malloc(sizeof *child + locals * sizeof *child->local_bytes);
    if (!child)
        return TROUBLE_NO_MEMORY;
    *child = (struct node){enqueuer->answer, enqueuer->default_queue, tree,
                           .queue = queue, .charge = charge, .local_bytes = (uint64_t *)(child + 1),
                           .pending = 1, .block = request->block, .depth = enqueuer->depth + 1};
    enum trouble trouble = is_launch ? create_launch(child, enqueuer, request) : create_marker(child);
    if (trouble || (trouble = order(child, request))) {
        if (child->command)
            command_release(child->command);
        free(child);
        return trouble;
    }
    struct command *command = child->command;
    child->has_wait_list = request->event_count;
    ((struct launch_command *)command)->node = child;
    command->queue = enqueuer->command->queue;
    command->position = enqueuer->command->position;
    command->event.profiled = child->event || tree->is_traced;
    if (request->result)
        *request->result = (uintptr_t)child->event;
    tree_add(enqueuer, child, request->number);
    return 0;
}

static enum trouble enqueue(struct node *enqueuer, const struct request *request)
{
    const struct launch_tree *tree = enqueuer->tree;
    struct device_queue *queue = NULL;
    for (uint32_t i = 0; i < tree->queue_count; i++)
        if ((uintptr_t)tree->queues[i] == request->handle)
            queue = tree->queues[i];
    if (!queue)
        return TROUBLE_BAD_QUEUE;
    if (!request->events != !request->event_count || (request->verb == MARK && !request->events))
        return TROUBLE_BAD_WAIT_LIST;
    if (enqueuer->depth == ENQUEUE_DEPTH || tree_is_cancelled(tree))
        return TROUBLE_TOO_DEEP;
    uint32_t charge = CHILD_BYTES;
    if (request->verb == ENQUEUE)
        charge += tree->blocks[request->block]->argument_bytes;
    static __thread uint32_t refusals; /* in a row */
    if (!device_queue_take(queue, charge)) {
        if (++refusals % RETRIES == 0)
            tree_make_room(enqueuer);
        return TROUBLE_QUEUE_FULL;
    }
    refusals = 0;
    enum trouble trouble = add_child(enqueuer, request, queue, charge);
    if (trouble)
        device_queue_give_back(queue, charge);
    return trouble;
}

static uint64_t query(const struct node *node, const struct request *request)
{
    if (request->number == GROUP_SIZE)
        return MAX_GROUP_SIZE;
    if (request->number == GROUP_SIZE_MULTIPLE)
        return node->tree->group_size_multiple;
    struct launch launch;
    uint64_t size = node->tree->blocks[request->block]->sub_group_size;
    if (!set_range(&launch, node, request) || !launch.group_count[0])
        return 0;
    return request->number == SUB_GROUP_COUNT ? (product(launch.local_size) - 1) / size + 1 : size;
}

static int64_t create_user_event(struct launch_tree *tree)
{
    struct command *command = command_create_empty(0);
    if (!command)
        return NULL_EVENT;
    command->event.status = STATUS_SUBMITTED;
    runtime_lock();
    struct device_event *event = device_event_create(&tree->events, command, true);
    runtime_unlock();
    command_release(command);
    if (!event)
        tree_note(tree, TROUBLE_TOO_MANY_EVENTS);
    return event ? (intptr_t)event : NULL_EVENT;
}

/* A call with an event that is not valid does nothing, and returns false. */
static bool use_event(struct launch_tree *tree, const struct request *request)
{
    runtime_lock();
    struct device_event *event = device_event_find(&tree->events, request->handle);
    if (event && request->verb == RETAIN) {
        event->references++;
    } else if (event && request->verb == RELEASE) {
        device_event_release(event);
    } else if (event && request->verb == CAPTURE) {
        device_event_capture(event, request->result);
    } else if (event && request->verb == SET_STATUS && event->is_user && request->number <= 0) {
        device_event_end(event, request->number);
        scheduler_take_ready();
    }
    runtime_unlock();
    return event;
}

/* An endless recursion that branches fills the queue, and then may never get to ENQUEUE_DEPTH. */
static void count_refusal(struct node *node)
{
    if (node->depth <= REFUSED_DEPTH || __atomic_load_n(&node->was_refused, __ATOMIC_RELAXED))
        return;
    __atomic_store_n(&node->was_refused, true, __ATOMIC_RELAXED);
    if (__atomic_add_fetch(&node->tree->deep_refusals, 1, __ATOMIC_RELAXED) >= REFUSED_KERNELS)
        tree_note(node->tree, TROUBLE_TOO_DEEP);
}

static int64_t answer(struct node *node, const struct request *request)
{
    struct launch_tree *tree = node->tree;
    if (request->verb == QUERY)
        return query(node, request);
    if (request->verb == CREATE_EVENT)
        return create_user_event(tree);
    if (request->verb != ENQUEUE && request->verb != MARK)
        return use_event(tree, request);
    enum trouble trouble = enqueue(node, request);
    if (!trouble)
        return 0;
    tree_note(tree, trouble);
    if (trouble & (TROUBLE_QUEUE_FULL | TROUBLE_TOO_MANY_EVENTS))
        count_refusal(node);
    return tree->tells_why ? code_of(trouble) : ENQUEUE_FAILURE;
}

void tree_start(struct launch_tree *tree, struct command *root)
{
    tree->root.answer = (uintptr_t)answer;
    tree->root.tree = tree;
    tree->root.pending = 1;
    root->class = tree_launch_class();
    ((struct launch_command *)root)->node = &tree->root;
}
