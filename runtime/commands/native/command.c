#include "runtime/commands/native/command.h"

#include "runtime/native/channel.h"
#include "runtime/native/lock.h"
#include "runtime/native/clock.h"
#include <stdlib.h>
#include <string.h>

struct watcher {
    int32_t status;
    uintptr_t token;
    struct watcher *next;
};

struct sleeper {
    pthread_cond_t ended;
    struct sleeper *next;
};

/* Commands whose last prerequisite has ended. A list, as recursion would be as deep as a queue. */
static struct command *due;
/* Those that wait for their epilogues, by `next_due`. They end in this order. */
static struct command *oldest_closed, *newest_closed;
static uint64_t users_of_any_block; /* in all queues */

void *command_create(const struct command_class *class, size_t size, uint32_t uses)
{
    struct command *command = malloc(size + uses * sizeof *command->uses);
    if (command) {
        memset(command, 0, sizeof *command);
        command->event.status = STATUS_QUEUED;
        command->class = class;
        command->references = 1;
        command->uses = (struct resource **)((char *)command + size);
    }
    return command;
}

struct command *command_repeat(const struct command *original)
{
    size_t size = (size_t)((const char *)original->uses - (const char *)original);
    struct command *command = command_create(original->class, size, original->use_count);
    if (command) {
        memcpy(command + 1, original + 1, size - sizeof *command);
        command->flags = original->flags;
        for (uint32_t i = 0; i < original->use_count; i++) {
            resource_pin(original->uses[i]);
            command_use(command, original->uses[i]);
        }
    }
    return command;
}

struct command *command_create_empty(uint32_t uses)
{
    return command_create(NULL, sizeof(struct command), uses);
}

struct command *command_create_user(struct resource *context, uint32_t type)
{
    struct command *command = command_create_empty(0);
    if (command) {
        command->event.status = STATUS_SUBMITTED;
        command->event.type = type;
        command->event.context = (uintptr_t)context;
        command->event.owner = context;
    }
    return command;
}

static void drop_uses(struct command *command)
{
    while (command->use_count)
        resource_drop(command->uses[--command->use_count]);
}

void command_retain(struct command *command)
{
    __atomic_add_fetch(&command->references, 1, __ATOMIC_RELAXED);
}

void command_release(struct command *command)
{
    if (__atomic_sub_fetch(&command->references, 1, __ATOMIC_ACQ_REL))
        return;
    drop_uses(command);
    for (struct command *step; (step = command->first_step);) {
        command->first_step = step->later;
        command_release(step);
    }
    if (command->event.owner)
        resource_drop(command->event.owner);
    if (command->edges != command->inline_edges)
        free(command->edges);
    free(command);
}

void command_use(struct command *command, struct resource *resource)
{
    command->uses[command->use_count++] = resource;
}

uint32_t command_add_flags(struct command *command, uint32_t flags)
{
    uint32_t before = command->flags;
    command->flags |= flags;
    return before;
}

const struct event *command_event(const struct command *command)
{
    return &command->event;
}

int32_t command_status(const struct command *command)
{
    return __atomic_load_n(&command->event.status, __ATOMIC_ACQUIRE);
}

bool command_has_run(const struct command *command)
{
    return !command->failure;
}

static void notify_watchers(struct command *command)
{
    for (struct watcher **link = &command->watchers, *watcher; (watcher = *link);) {
        if (command->event.status <= watcher->status) {
            channel_post(CHANNEL_WATCHERS, watcher->token);
            *link = watcher->next;
            free(watcher);
        } else {
            link = &watcher->next;
        }
    }
}

bool command_watch(struct command *command, int32_t status, uintptr_t token)
{
    struct watcher *watcher = malloc(sizeof *watcher);
    if (!watcher)
        return false;
    *watcher = (struct watcher){status, token, NULL};
    runtime_lock();
    /* Earlier states first, for when several are reached at once. */
    struct watcher **link = &command->watchers;
    while (*link && (*link)->status >= status)
        link = &(*link)->next;
    watcher->next = *link;
    *link = watcher;
    notify_watchers(command);
    runtime_unlock();
    return true;
}

static void reach(struct command *command, enum moment moment, int32_t status)
{
    if (command->event.profiled && !command->event.times[moment]) /* A device may have timed it. */
        command->event.times[moment] = clock_ns();
    __atomic_store_n(&command->event.status, status, __ATOMIC_RELEASE);
    notify_watchers(command);
}

static void mark_submitted(struct command *command)
{
    if (command->event.status > STATUS_SUBMITTED) /* A replay runs from its first step on. */
        reach(command, MOMENT_SUBMITTED, STATUS_SUBMITTED);
}

void command_start(struct command *command)
{
    if (command->class && command->class->issued && !command->is_issued)
        return; /* It runs once the device has ended those before it. */
    mark_submitted(command);
    if (command->event.status > STATUS_RUNNING)
        reach(command, MOMENT_STARTED, STATUS_RUNNING);
}

static void clear_obstacle(struct command *command)
{
    if (--command->obstacles == 0) {
        command->next_due = due;
        due = command;
    }
}

static void leave_queue(struct command *command)
{
    struct queue *queue = command->queue;
    *(command->earlier ? &command->earlier->later : &queue->oldest) = command->later;
    *(command->later ? &command->later->earlier : &queue->newest) = command->earlier;
    users_of_any_block -= !!(command->flags & COMMAND_USES_ANY_BLOCK);
    if (queue->barrier == command)
        queue->barrier = NULL;
    command_release(command);
}

void command_tell_dependants(struct command *command, int32_t status)
{
    for (struct edge *edge = command->dependants; edge; edge = edge->next) {
        if (status < 0)
            edge->dependant->failure = STATUS_PREREQUISITE_FAILED;
        clear_obstacle(edge->dependant);
    }
    command->dependants = NULL;
}

void command_end(struct command *command, int32_t status)
{
    /* First, so that an object that is released after the wait is freed there and then. */
    drop_uses(command);
    if (command == oldest_closed)
        oldest_closed = command->next_due;
    if (status == STATUS_OUT_OF_RESOURCES && command->queue)
        __atomic_store_n(&command->queue->lacked_resources, true, __ATOMIC_RELAXED);
    reach(command, MOMENT_ENDED, status);
    for (struct sleeper *sleeper = command->sleepers; sleeper; sleeper = sleeper->next)
        pthread_cond_signal(&sleeper->ended);
    command->sleepers = NULL;
    command_tell_dependants(command, status);
    if (command->queue)
        leave_queue(command);
}

bool queue_lacked_resources(const struct queue *queue)
{
    return __atomic_load_n(&queue->lacked_resources, __ATOMIC_RELAXED);
}

void command_finish(struct command *command)
{
    (command->class && command->class->finish ? command->class->finish : command_close)(command);
}

void command_close(struct command *command)
{
    if (!(command->flags & COMMAND_HAS_EPILOGUE)) {
        command_end(command, command->failure);
    } else if (channel_post(CHANNEL_EPILOGUES, (uintptr_t)command)) {
        command->next_due = NULL;
        *(oldest_closed ? &newest_closed->next_due : &oldest_closed) = command;
        newest_closed = command;
    } else {
        command_end(command, STATUS_OUT_OF_RESOURCES);
    }
}

void commands_abandon_epilogues(void)
{
    while (oldest_closed)
        command_end(oldest_closed, STATUS_OUT_OF_RESOURCES);
}

static bool follows_on_device(const struct command *command, const struct command *prerequisite)
{
    return prerequisite->is_issued && !(prerequisite->flags & COMMAND_HAS_EPILOGUE) &&
           command->queue == prerequisite->queue && command->class && command->class->issued;
}

void command_mark_issued(struct command *command)
{
    command->is_issued = true;
    for (struct edge **link = &command->dependants, *edge; (edge = *link);) {
        if (follows_on_device(edge->dependant, command)) {
            *link = edge->next;
            clear_obstacle(edge->dependant);
        } else {
            link = &edge->next;
        }
    }
    command->class->issued(command);
}

struct command *command_next_ready(void)
{
    while (due) {
        struct command *command = due;
        due = command->next_due;
        if (!command->failure) {
            mark_submitted(command);
            if (command->class && (command->job.work = command->class->plan(command)).count)
                return command;
            command_start(command);
        }
        command_finish(command);
    }
    return NULL;
}

void command_sleep_until_ended(struct command *command)
{
    struct sleeper sleeper = {PTHREAD_COND_INITIALIZER, command->sleepers};
    if (command->event.status > STATUS_COMPLETE)
        command->sleepers = &sleeper;
    while (command->event.status > STATUS_COMPLETE)
        runtime_wait(&sleeper.ended, 0);
    pthread_cond_destroy(&sleeper.ended);
}

static void depend(struct command *command, struct command *prerequisite, struct edge *edge)
{
    if (prerequisite->event.status < 0) {
        command->failure = STATUS_PREREQUISITE_FAILED;
    } else if (prerequisite->event.status > STATUS_COMPLETE &&
               !follows_on_device(command, prerequisite)) {
        *edge = (struct edge){command, prerequisite->dependants};
        prerequisite->dependants = edge;
        command->obstacles++;
    }
}

static struct edge *allocate_edges(struct command *command, size_t count)
{
    bool inline_is_enough = count * sizeof(struct edge) <= sizeof command->inline_edges;
    command->edges = inline_is_enough ? command->inline_edges : malloc(count * sizeof(struct edge));
    return command->edges;
}

bool command_hold(struct command *command, uint32_t count, struct command *const *prerequisites)
{
    struct edge *edges = allocate_edges(command, count);
    command->obstacles = 1;
    for (uint32_t i = 0; edges && i < count; i++)
        depend(command, prerequisites[i], edges + i);
    return edges;
}

void command_let_go(struct command *command)
{
    clear_obstacle(command);
}

/* Steps back through the commands that the queue's own order puts before `command`. */
static struct command *next_predecessor(const struct queue *queue, const struct command *command,
                                        const struct command *previous)
{
    if (queue->in_order)
        return previous ? NULL : queue->newest;
    if (!(command->flags & COMMAND_AWAITS_ALL))
        return previous ? NULL : queue->barrier;
    if (!previous)
        return queue->newest;
    return previous->flags & COMMAND_AWAITS_ALL ? NULL : previous->earlier;
}

static void join_queue(struct queue *queue, struct command *command)
{
    command_retain(command);
    command->position = queue->submitted++;
    command->earlier = queue->newest;
    *(queue->newest ? &queue->newest->later : &queue->oldest) = command;
    queue->newest = command;
    users_of_any_block += !!(command->flags & COMMAND_USES_ANY_BLOCK);
    if (command->flags & COMMAND_BLOCKS_LATER)
        queue->barrier = command;
}

static bool append(struct queue *queue, struct command *command, uint32_t count,
                   struct command *const *prerequisites)
{
    reach(command, MOMENT_QUEUED, STATUS_QUEUED);
    size_t edge_count = count;
    for (struct command *each = NULL; (each = next_predecessor(queue, command, each));)
        edge_count++;
    struct edge *edge = allocate_edges(command, edge_count);
    if (edge) {
        command->queue = queue;
        command->obstacles = 1;
        for (uint32_t i = 0; i < count; i++)
            depend(command, prerequisites[i], edge++);
        for (struct command *each = NULL; (each = next_predecessor(queue, command, each));)
            depend(command, each, edge++);
        join_queue(queue, command);
        clear_obstacle(command);
    }
    return edge;
}

bool queue_append(struct queue *queue, struct command *command, uint32_t count,
                  struct command *const *prerequisites)
{
    struct command *previous;
    for (struct command *step; (step = command->first_step);) {
        struct command *next = step->later;
        /* Only the first can fail: the others' edges fit in the command. */
        if (!append(queue, step, count, prerequisites))
            return false;
        command->first_step = next;
        step->later = NULL;
        command_release(step); /* The queue has a reference. */
        previous = step, prerequisites = &previous, count = !queue->in_order;
    }
    command->event.profiled = queue->profiled;
    return append(queue, command, count, prerequisites);
}

bool command_uses(const struct command *command, const struct resource *resource)
{
    for (uint32_t i = 0; i < command->use_count; i++)
        if (command->uses[i] == resource)
            return true;
    return false;
}

bool commands_use_any_block(void)
{
    return users_of_any_block;
}

static bool may_use(const struct command *command, const struct resource *block)
{
    return command->flags & COMMAND_USES_ANY_BLOCK || command_uses(command, block);
}

struct command *queue_latest_user(struct queue *queue, const struct resource *block, uint64_t end)
{
    runtime_lock();
    struct command *each = queue->newest;
    while (each && (each->position >= end || !may_use(each, block)))
        each = each->earlier;
    if (each)
        command_retain(each);
    runtime_unlock();
    return each;
}
