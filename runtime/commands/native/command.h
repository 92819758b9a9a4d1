/* The graph: commands, their order and their status. A command is also its own event.
 * It does not know who runs them: the scheduler asks for those that are ready. */
#pragma once

#include "lanecl_numbers.h"
#include "runtime/memory/native/box.h"
#include "runtime/native/resource.h"
#include <stddef.h>

/* python: begin */
struct command;

struct queue {
    struct resource resource;
    uintptr_t context, device;
    uint32_t threads; /* the most that share one of its commands */
    int32_t priority; /* 0 is usual; ready commands of a higher one get threads first */
    bool throttled;   /* its commands take half of the threads, unless they may wait */
    bool in_order, profiled;
    bool needs_migrations; /* a device of its context has memory of its own */
    const struct queue_class *device_class; /* NULL if the host's threads do its commands' work */
    void *stream;                    /* the class's own */
    uint64_t submitted; /* a free reads it unlocked, as it must await only what came before it */
    struct command *oldest, *newest; /* of those that have not ended */
    struct command *barrier;
    /* A command has failed for that reason since the last finish. Relaxed: its status orders it. */
    bool lacked_resources;
};

enum moment { MOMENT_QUEUED, MOMENT_SUBMITTED, MOMENT_STARTED, MOMENT_ENDED, MOMENT_COUNT };

/* What an event shows of its command. */
struct event {
    int32_t status; /* release and acquire: who sees a command end sees its results and times */
    uint32_t type;
    uintptr_t context;
    struct resource *owner; /* pinned: the queue, or the context of a user event */
    bool profiled;
    uint64_t times[MOMENT_COUNT];
    uint64_t completed_ns; /* when its children had ended too; 0 if it can have none */
};

enum command_flag {
    COMMAND_AWAITS_ALL = 1,    /* starts after every earlier command of its queue */
    COMMAND_BLOCKS_LATER = 2,  /* every later one starts after it */
    COMMAND_HAS_EPILOGUE = 4,  /* posts to CHANNEL_EPILOGUES when it has run or failed */
    COMMAND_HAS_EVENT = 8,     /* the application may ask when it ends */
    COMMAND_USES_ANY_BLOCK = 16 /* may follow pointers into any shared allocation */
};

/* Creation returns NULL if memory ran out. `uses` is the room for command_use. */
struct command *command_create_empty(uint32_t uses);
/* Calls function(a, b, c, d) on a pool thread. */
struct command *command_create_call(uintptr_t function, const uintptr_t *arguments, uint32_t uses);
/* Takes over one pin of `context`. */
struct command *command_create_user(struct resource *context, uint32_t type);
void command_retain(struct command *command);
void command_release(struct command *command);

/* Takes over one pin, until the command ends. */
void command_use(struct command *command, struct resource *resource);
/* Returns the flags that it had before. */
uint32_t command_add_flags(struct command *command, uint32_t flags);
const struct event *command_event(const struct command *command);
/* A new command with the operation of one that is never submitted itself; or NULL. */
struct command *command_repeat(const struct command *original);
bool command_uses(const struct command *command, const struct resource *resource);
int32_t command_status(const struct command *command);
/* Whether a command that has reached its epilogue has run. */
bool command_has_run(const struct command *command);
/* Of the queue's unfinished commands before the position `end`, the latest that may use the shared
 * allocation `block`, with a reference for the caller; or NULL. */
struct command *queue_latest_user(struct queue *queue, const struct resource *block, uint64_t end);
/* python: end */

#define COST_UNKNOWN UINT64_MAX

/* A command's work is `count` pieces, which may run in any order on any threads. */
struct work {
    uint64_t count;
    uint64_t row;     /* pieces that are best run together */
    uint64_t grain;   /* pieces that take about as long together as one does alone, or 0 */
    uint64_t cost_ns; /* of all the pieces, on one thread */
    bool cost_is_certain;
    bool goes_first;     /* before the other ready commands of its priority */
    bool is_one_of_many; /* that are ready, enough for all threads */
    bool may_wait;       /* a piece may not end until another has run, or the host has acted */
    bool wants_cpu_time; /* its `busy_ns` should leave out the time that other threads took */
};

struct command_class {
    /* Under the lock, when nothing else holds the command up. */
    struct work (*plan)(struct command *);
    /* Without the lock. False if it lacked memory. */
    bool (*run)(struct command *, uint64_t first, uint64_t end);
    /* Under the lock, after all pieces have run; may be NULL. */
    void (*account)(struct command *, uint64_t busy_ns);
    bool needs_pool_thread;
    /* Unless it is NULL, `run` only issues the command to a device that keeps the order of issue.
     * It is then called under the lock, and sees to command_start, `account` and command_finish. */
    void (*issued)(struct command *);
    /* Unless it is NULL, command_finish calls only this, which sees to command_close later. */
    void (*finish)(struct command *);
};

struct queue_class {
    /* Under the lock, which it releases meanwhile. True if a command of the queue has ended. */
    bool (*await)(struct command *target);
    /* Likewise. Issues the commands that are held back to go together. */
    void (*flush)(struct queue *queue);
    /* Between the device's memory and the application's. It has room for one command_use. */
    struct command *(*create_transfer)(uintptr_t own, uintptr_t host, size_t size, bool to_host);
};

/* The part of a command that the scheduler owns. */
struct job {
    struct work work;
    uint64_t first; /* earlier pieces have run */
    struct command *previous, *next;
    struct team *team;
    uint64_t noticed_ns;            /* when the monitor first saw it */
    uint64_t busy_ns;               /* of the earlier pieces */
    uint32_t threads, most_threads; /* as its cost suggests, and if it does not end */
    bool is_open;                   /* some pieces may not have been taken yet */
    bool announced;                 /* threads have been woken for it */
};

struct edge {
    struct command *dependant;
    struct edge *next;
};

struct command {
    struct event event;
    const struct command_class *class;
    uint32_t references; /* a release is acq_rel, so the last one sees all that others did */
    uint32_t flags;      /* they change only before its submission */
    struct queue *queue; /* NULL in a user event */
    uint64_t position;
    struct command *earlier, *later;
    struct command *first_step; /* until its submission: a chain, by `later`, that runs first */
    uint32_t obstacles; /* prerequisites that have not ended */
    int32_t failure;
    struct edge *dependants, *edges, inline_edges[2];
    struct command *next_due;
    struct watcher *watchers;
    struct sleeper *sleepers;
    struct resource **uses;
    uint32_t use_count;
    struct job job;
    bool is_issued;
    struct command *next_issued; /* these two are the queue class's */
    struct mark *mark;
};

/* `size` is that of a struct that starts with a struct command; the rest is not cleared. */
void *command_create(const struct command_class *class, size_t size, uint32_t uses);
/* Posts `token` to CHANNEL_WATCHERS once the status is `status` or lower. */
bool command_watch(struct command *command, int32_t status, uintptr_t token);
bool queue_lacked_resources(const struct queue *queue);

/* The rest needs the lock. After any change, call command_next_ready until it returns NULL. */

/* False if memory ran out, and then nothing has changed. */
bool queue_append(struct queue *queue, struct command *command, uint32_t count,
                  struct command *const *prerequisites);
/* Whether an unfinished one has COMMAND_USES_ANY_BLOCK. */
bool commands_use_any_block(void);
/* A command that has only threads to wait for, with its `job.work` planned. */
struct command *command_next_ready(void);
void command_start(struct command *command);
/* Orders a command that joins no queue's list. It cannot start before command_let_go. False if
 * memory ran out. */
bool command_hold(struct command *command, uint32_t count, struct command *const *prerequisites);
void command_let_go(struct command *command);
/* All its pieces have run, or it has failed. */
void command_finish(struct command *command);
/* It ends, or waits for its epilogue. */
void command_close(struct command *command);
/* In a forked child: those that wait for their epilogues fail, as the parent runs these. */
void commands_abandon_epilogues(void);
/* Lets the commands go on that the device will run after it anyway. */
void command_mark_issued(struct command *command);
void command_end(struct command *command, int32_t status);
/* Those that wait for it go on, as if it had ended with that status. */
void command_tell_dependants(struct command *command, int32_t status);
/* Releases the lock meanwhile. */
void command_sleep_until_ended(struct command *command);
