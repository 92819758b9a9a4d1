#include "runtime/devices/cpu/native/scheduler.h"

#include "runtime/native/lock.h"
#include "runtime/devices/cpu/native/pool.h"
#include "runtime/devices/cpu/native/shares.h"
#include "runtime/devices/cpu/native/thread.h"
#include <stdlib.h>
#include <xmmintrin.h>

enum {
    THREAD_NS = 10000,         /* the least work that is worth another thread */
    SMALL_NS = 2 * THREAD_NS,  /* below this, a command is not worth a wake-up */
    LONG_NS = 1000000,       /* above this, one wake-up too many does not matter */
    ROOM_KEPT_NS = 40000,    /* how long room is kept for a thread that may come to wait */
    OVERDUE_NS = 1000000,    /* then a command gets every thread, whatever its estimate */
    STUCK_NS = 50000000,     /* then the pool grows, if commands that may wait hold all of it */
    CROWDED_NS = 500000000,  /* then such a command gets more threads than there are CPUs */
    PROBE_FRACTION = 8,
    MAX_SMALL_COMMANDS = 16, /* so many together are worth a wake-up */
    MAX_BACKLOG = 32,        /* of small commands, before the thread that enqueues runs them */
    KERNEL_MXCSR = 0x1F80
};

enum urgency {
    WAKE_ALL,       /* a thread for everything */
    WAKE_UNHURRIED, /* small commands can wait a moment for a thread that is awake anyway */
    WAKE_ONE_FEWER  /* and a short command leaves room for the thread that enqueued it */
};

/* The ready commands that could use another thread: by priority, and then oldest first. */
static struct command *oldest_ready, *newest_ready;

/* For commands that belong to no queue. Its pin is never dropped. */
static struct queue own_queue = {.resource = {1}};

static bool is_small(const struct job *job)
{
    return job->work.cost_ns < SMALL_NS && job->threads == 1;
}

static uint32_t vacancies(const struct job *job)
{
    return job->listed ? job->threads - job->joined : 0;
}

static uint64_t min(uint64_t one, uint64_t other)
{
    return one < other ? one : other;
}

/* A thread that waits for one that has no CPU spins for a whole time slice. */
static uint32_t useful_threads(const struct job *job)
{
    return job->work.may_wait ? min(job->most_threads, thread_cpu_count()) : job->most_threads;
}

static void list(struct command *command)
{
    struct job *job = &command->job;
    struct work work = job->work;
    uint64_t count = work.count - job->first;
    const struct queue *queue = command->queue;
    bool takes_half = queue->throttled && !work.may_wait;
    job->most_threads = min(count, takes_half ? (queue->threads + 1) / 2 : queue->threads);
    job->threads = work.cost_ns < SMALL_NS ? 1 : min(work.cost_ns / THREAD_NS, useful_threads(job));
    if (work.may_wait && count == job->most_threads) /* They may all meet at a barrier. */
        job->threads = job->most_threads;
    if (!work.may_wait && job->threads == 1)
        job->most_threads = 1;
    job->joined = 0;
    job->listed = true;
    job->announced = false;
    job->next = NULL;
    for (job->previous = newest_ready;
         job->previous && job->previous->queue->priority < queue->priority;
         job->previous = job->next->job.previous)
        job->next = job->previous;
    *(job->previous ? &job->previous->job.next : &oldest_ready) = command;
    *(job->next ? &job->next->job.previous : &newest_ready) = command;
}

static void withdraw(struct job *job)
{
    if (job->listed) {
        *(job->previous ? &job->previous->job.next : &oldest_ready) = job->next;
        *(job->next ? &job->next->job.previous : &newest_ready) = job->previous;
        __atomic_store_n(&job->listed, false, __ATOMIC_RELAXED);
    }
}

static void list_ready_commands(void)
{
    for (struct command *command; (command = command_next_ready());)
        list(command);
}

static void wake_threads(enum urgency urgency)
{
    bool keeps_room = urgency == WAKE_ONE_FEWER || pool_has_spinning_waiter();
    uint32_t wanted = 0, small = 0;
    bool has_news = false;
    for (struct command *each = oldest_ready; each && wanted <= own_queue.threads;
         each = each->job.next) {
        struct job *job = &each->job;
        if (!vacancies(job) ||
            (is_small(job) && urgency != WAKE_ALL && ++small <= MAX_SMALL_COMMANDS))
            continue;
        if (job->announced) {
            wanted += !job->joined;
            continue;
        }
        job->announced = has_news = true;
        wanted += vacancies(job);
        wanted -= keeps_room && job->threads > 1 && job->work.cost_ns < LONG_NS;
    }
    if (has_news)
        pool_announce();
    pool_wake(wanted);
    if (oldest_ready)
        pool_review_again(small);
}

/* The monitor's round: finds threads for the commands that have not started, or do not end. */
static void review(void)
{
    uint64_t now = clock_ns();
    uint32_t wanted = 0, oldest_vacancies = 0;
    bool has_unannounced = false;
    for (struct command *each = oldest_ready; each && wanted <= own_queue.threads;
         each = each->job.next) {
        struct job *job = &each->job;
        if (!job->noticed_ns) { /* The thread that enqueued it may be about to wait for it. */
            job->noticed_ns = now;
            has_unannounced |= !job->announced;
            continue;
        }
        if (now - job->noticed_ns > CROWDED_NS)
            job->threads = job->most_threads;
        else if (now - job->noticed_ns > OVERDUE_NS && job->threads < useful_threads(job))
            job->threads = useful_threads(job);
        job->announced = true;
        wanted += vacancies(job);
        oldest_vacancies = oldest_vacancies ? oldest_vacancies : vacancies(job);
    }
    if (wanted)
        pool_announce();
    pool_wake(wanted);
    pool_grow_if_stuck(oldest_vacancies, STUCK_NS);
    if (oldest_ready)
        pool_review_again(has_unannounced);
}

/* Runs a small command alone. An estimate can be far out, so a fraction goes first; if that takes
 * long, this returns what the rest will cost, and leaves it to be shared. */
static uint64_t run_alone(struct command *command, uint64_t start_ns, bool *succeeded)
{
    struct job *job = &command->job;
    uint64_t count = job->work.count;
    if (is_small(job) && !job->work.cost_is_certain && count > 2 && command->queue->threads > 1) {
        job->first = count / PROBE_FRACTION + (count < PROBE_FRACTION);
        *succeeded = command->class->run(command, 0, job->first);
        uint64_t elapsed = clock_ns() - start_ns;
        if (*succeeded && elapsed > SMALL_NS)
            return elapsed * (count / job->first - 1);
    }
    *succeeded = *succeeded && command->class->run(command, job->first, count);
    return 0;
}

static bool run_share(struct command *command, uint32_t share, uint64_t start_ns)
{
    struct job *job = &command->job;
    bool succeeded = true, minds_room = true;
    for (uint64_t first, end; shares_next(job->shares, share, &first, &end);) {
        succeeded = succeeded && command->class->run(command, first, end);
        minds_room = minds_room && __atomic_load_n(&job->listed, __ATOMIC_RELAXED);
        if (minds_room && clock_ns() - start_ns > ROOM_KEPT_NS) {
            minds_room = false;
            runtime_lock();
            pool_wake(vacancies(job));
            runtime_unlock();
        }
    }
    return succeeded;
}

static uint32_t join(struct command *command)
{
    struct job *job = &command->job;
    command_start(command);
    if (!job->joined && job->most_threads > 1) {
        job->shares = shares_create(job->work, job->first, job->threads, job->most_threads);
        if (!job->shares)
            job->threads = job->most_threads = 1;
    }
    job->present++;
    if (++job->joined == job->most_threads)
        withdraw(job);
    /* The same CPU gets the same share of each launch, and finds its data in its cache. */
    return job->shares ? shares_assign(job->shares, thread_cpu_rank()) : 0;
}

static void leave(struct command *command)
{
    struct job *job = &command->job;
    withdraw(job);
    if (--job->present)
        return;
    free(job->shares);
    if (command->class->account && !command->failure)
        command->class->account(command, job->busy_ns);
    command_finish(command);
    list_ready_commands();
}

/* Releases the lock while the command runs. The caller must see to the commands that follow. */
static void take_part(struct command *command, bool is_pool_thread)
{
    struct job *job = &command->job;
    uint32_t share = join(command);
    pool_begin_work(is_pool_thread, job->work.may_wait);
    wake_threads(WAKE_UNHURRIED);
    runtime_unlock();

    unsigned mxcsr = _mm_getcsr();
    _mm_setcsr(KERNEL_MXCSR);
    bool timed = job->shares || !job->work.cost_is_certain, succeeded = true;
    bool by_cpu_time = job->work.wants_cpu_time;
    uint64_t cpu_start_ns = by_cpu_time ? thread_cpu_ns() : 0;
    uint64_t start_ns = timed ? clock_ns() : 0, remaining_ns = 0;
    if (job->shares)
        succeeded = run_share(command, share, start_ns);
    else
        remaining_ns = run_alone(command, start_ns, &succeeded);
    uint64_t busy_ns = timed ? clock_ns() - start_ns : 0;
    if (by_cpu_time)
        busy_ns = thread_cpu_ns() - cpu_start_ns;
    _mm_setcsr(mxcsr);
    thread_trim_scratch();

    runtime_lock();
    pool_end_work(is_pool_thread, job->work.may_wait);
    job->busy_ns += busy_ns;
    if (!succeeded)
        command->failure = STATUS_OUT_OF_RESOURCES;
    if (remaining_ns) {
        job->present--;
        job->work.cost_ns = remaining_ns;
        list(command);
    } else {
        leave(command);
    }
}

static bool serve(bool has_just_served)
{
    /* A small command is cheapest on the thread that enqueued it, so that gets the first chance. */
    for (struct command *ready = oldest_ready; ready; ready = ready->job.next) {
        struct job *job = &ready->job;
        if (vacancies(job) && (has_just_served || !is_small(job) || job->announced)) {
            take_part(ready, true);
            return true;
        }
    }
    if (oldest_ready)
        pool_review_again(false);
    return false;
}

/* For a command that the application has just enqueued, and that has not ended. */
static void dispatch(struct command *command)
{
    struct queue *queue = command->queue;
    if (command->job.listed && is_small(&command->job) && command->job.work.cost_is_certain) {
        take_part(command, false);
    } else if (queue->in_order && command->position - queue->oldest->position >= MAX_BACKLOG) {
        /* Only now does a kernel run in an enqueue: whatever it took before, it may take long. */
        struct command *oldest;
        while ((oldest = queue->oldest) && oldest->position < command->position &&
               vacancies(&oldest->job) && is_small(&oldest->job) && !oldest->job.work.may_wait &&
               thread_has_stack_for_kernels())
            take_part(oldest, false);
    } else if (!command->job.listed) {
        return;
    }
    wake_threads(WAKE_ONE_FEWER);
}

bool queue_submit(struct queue *queue, struct command *command, uint32_t count,
                  struct command *const *prerequisites, bool will_wait)
{
    runtime_lock();
    bool appended = queue_append(queue, command, count, prerequisites);
    list_ready_commands();
    if (appended && !will_wait && command->event.status > STATUS_COMPLETE)
        dispatch(command);
    runtime_unlock();
    return appended;
}

bool command_conclude(struct command *command, int32_t status)
{
    runtime_lock();
    bool open = command->event.status > STATUS_COMPLETE;
    if (open) {
        command_end(command, command->failure ? command->failure : status);
        list_ready_commands();
        wake_threads(WAKE_ALL);
    }
    runtime_unlock();
    return open;
}

void scheduler_configure(uint32_t threads)
{
    own_queue.threads = threads;
    pool_configure(threads, (struct pool_client){serve, review});
}

void scheduler_reset_in_child(void)
{
    pool_reset();
    while (oldest_ready)
        withdraw(&oldest_ready->job);
}

void scheduler_flush(void)
{
    runtime_lock();
    wake_threads(WAKE_ALL);
    runtime_unlock();
}

/* A waiting thread helps only with what it waits for: anything else might never end. */
static struct command *work_for_waiter(struct command *target, uint64_t awaited_positions)
{
    struct command *ready = vacancies(&target->job) ? target : oldest_ready;
    while (ready && !(vacancies(&ready->job) && ready->queue == target->queue &&
                      (ready == target || ready->position < awaited_positions)))
        ready = ready->job.next;
    return ready && !ready->class->needs_pool_thread ? ready : NULL;
}

static void wait_for(struct command *target, uint64_t awaited_positions, bool may_help)
{
    for (bool may_spin = true; command_status(target) > STATUS_COMPLETE;) {
        struct command *ready = may_help ? work_for_waiter(target, awaited_positions) : NULL;
        if (ready) {
            take_part(ready, false);
            may_spin = true;
            continue;
        }
        wake_threads(WAKE_ALL);
        if (may_spin)
            may_spin = pool_spin_for(&target->event.status);
        else
            command_sleep_until_ended(target);
    }
}

int32_t command_wait(struct command *command)
{
    int32_t status = command_status(command);
    if (status > STATUS_COMPLETE) {
        bool may_help = thread_has_stack_for_kernels();
        command_retain(command); /* A callback may release its event meanwhile. */
        runtime_lock();
        bool awaits_earlier =
            command->queue && (command->queue->in_order || command->flags & COMMAND_AWAITS_ALL);
        wait_for(command, awaits_earlier ? command->position : 0, may_help);
        wake_threads(WAKE_UNHURRIED);
        runtime_unlock();
        status = command_status(command);
        command_release(command);
    }
    return status;
}

void queue_finish(struct queue *queue)
{
    bool may_help = thread_has_stack_for_kernels();
    runtime_lock();
    uint64_t end = queue->submitted;
    while (queue->oldest && queue->oldest->position < end) {
        struct command *last = queue->newest;
        while (last->position >= end)
            last = last->earlier;
        command_retain(last);
        wait_for(last, end, may_help);
        command_release(last);
    }
    wake_threads(WAKE_UNHURRIED);
    runtime_unlock();
}

void command_run_now(struct command *command)
{
    queue_submit(&own_queue, command, 0, NULL, true); /* With no prerequisites it cannot fail. */
    command_wait(command);
    command_release(command);
}
