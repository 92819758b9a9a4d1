#include "runtime/scheduler/native/scheduler.h"

#include "runtime/native/clock.h"
#include "runtime/native/lock.h"
#include "runtime/native/processor.h"
#include "runtime/scheduler/native/jobs.h"
#include "runtime/scheduler/native/pool.h"
#include "runtime/scheduler/native/thread.h"

enum {
    ROOM_KEPT_NS = 40000, /* how long room is kept for a thread that may come to wait */
    PROBE_FRACTION = 8,
    MAX_BACKLOG = 32 /* of small commands, before the thread that enqueues runs them */
};

/* For commands that belong to no queue. Its pin is never dropped. */
static struct queue own_queue = {.resource = {1}};

static uint64_t time_for(const struct work *work)
{
    return work->wants_cpu_time ? thread_cpu_ns() : work->cost_is_certain ? 0 : clock_ns();
}

/* A small command's estimate can be far out, so a fraction goes first. If that takes long, the rest
 * is left to be shared. */
static void work_alone(struct command *command)
{
    struct job *job = &command->job;
    uint64_t count = job->work.count, first = job->first, rest_ns = 0;
    bool probes = job_is_small(job) && !job->work.cost_is_certain && count > 2 &&
                  command->queue->threads > 1 && !first;
    job->is_open = false;
    command_start(command);
    jobs_wake_threads(WAKE_UNHURRIED);
    runtime_unlock();

    uint64_t start_ns = time_for(&job->work);
    bool succeeded = true;
    if (probes) {
        first = count / PROBE_FRACTION + (count < PROBE_FRACTION);
        succeeded = command->class->run(command, 0, first);
        uint64_t elapsed_ns = time_for(&job->work) - start_ns;
        rest_ns = succeeded && elapsed_ns > SMALL_NS ? elapsed_ns * (count / first - 1) : 0;
    }
    if (succeeded && !rest_ns)
        succeeded = command->class->run(command, first, count);
    uint64_t busy_ns = time_for(&job->work) - start_ns;
    thread_trim_scratch();

    runtime_lock();
    if (rest_ns) {
        job->first = first;
        job->busy_ns = busy_ns;
        job->work.cost_ns = rest_ns;
        job_plan(command);
    } else {
        job_finish(command, busy_ns, succeeded);
    }
}

/* Runs pieces until none is left to take. True if the last of the round were among them.
 * From `*room_kept_until_ns`, unless that is 0, the pool fills the room kept for a waiter. */
static bool run_pieces(struct member *member, uint64_t *room_kept_until_ns)
{
    uint64_t first, end;
    do {
        if (!team_take(member, &first, &end))
            continue;
        struct command *command = member->team->terms.command;
        uint64_t start_ns = time_for(&command->job.work);
        bool succeeded = true;
        do {
            succeeded = succeeded && command->class->run(command, first, end);
            if (*room_kept_until_ns && clock_ns() > *room_kept_until_ns) {
                *room_kept_until_ns = 0;
                runtime_lock();
                pool_wake(job_vacancies(&command->job));
                runtime_unlock();
            }
        } while (team_take(member, &first, &end));
        if (team_report(member, time_for(&command->job.work) - start_ns, succeeded))
            return true;
    } while (team_steal(member));
    return false;
}

static bool has_ended(const struct command *awaited)
{
    return awaited && command_status(awaited) <= STATUS_COMPLETE;
}

/* Spins until the team's next round. A waiting thread takes no part in one past what it awaits. */
static bool await_round(struct member *member, const struct command *awaited, uint32_t recalls)
{
    for (uint64_t deadline = clock_ns() + SPIN_NS;; pause_in_spin()) {
        struct member next = *member;
        bool has_round = team_catch_up(&next);
        if (has_ended(awaited)) /* Read second, since a round starts after the one before ends. */
            return false;
        if (has_round) {
            *member = next;
            return true;
        }
        if (pool_recalls() != recalls || clock_ns() > deadline)
            return false;
    }
}

/* In a chain of short commands, only the member that ends one takes the lock, to deal the next. */
static void work_in_team(struct team *team, const struct command *awaited)
{
    /* The same CPU gets the same share of each launch, and finds its data in its cache. */
    struct member member = team_join(team, thread_cpu_rank());
    uint64_t room_kept_until_ns = team->members == 1 ? clock_ns() + ROOM_KEPT_NS : 0;
    team->has_waiter |= awaited != NULL;
    for (bool stays = true; stays;) {
        jobs_wake_threads(WAKE_UNHURRIED);
        uint32_t recalls = pool_recalls();
        runtime_unlock();

        bool has_finished = run_pieces(&member, &room_kept_until_ns);
        room_kept_until_ns = 0;
        while (!has_finished && team->has_rounds && await_round(&member, awaited, recalls))
            has_finished = run_pieces(&member, &room_kept_until_ns);
        thread_trim_scratch();

        runtime_lock();
        if (has_finished)
            job_finish(team->command, atomic_load_explicit(&team->busy_ns, memory_order_relaxed),
                       !atomic_load_explicit(&team->has_failed, memory_order_relaxed));
        if (team_catch_up(&member)) {
            stays = !has_ended(awaited);
        } else if (team->command) {
            stays = team->command->job.is_open = false;
        } else {
            stays = has_finished && !awaited && team->has_rounds && !jobs_first() &&
                    pool_may_spin(false);
        }
    }
    if (awaited)
        team->has_waiter = false;
    if (team->command)
        team->command->job.announced = false;
    job_leave_team(&member);
}

/* `awaited` is NULL on a pool thread. Releases the lock while the command runs. The caller must see
 * to threads for the commands that follow. */
static void take_part(struct command *command, const struct command *awaited)
{
    bool may_wait = command->job.work.may_wait;
    float_state host_mode = float_mode();
    set_float_mode(DEFAULT_FLOAT_MODE);
    pool_begin_work(!awaited, may_wait);
    struct team *team = job_team(command);
    if (team)
        work_in_team(team, awaited);
    else
        work_alone(command);
    pool_end_work(!awaited, may_wait);
    set_float_mode(host_mode);
}

static bool serve(bool has_just_served)
{
    /* A small command is cheapest on the thread that enqueued it, so that gets the first chance. */
    for (struct command *each = jobs_first(); each; each = each->job.next) {
        struct job *job = &each->job;
        if (job_vacancies(job) && (has_just_served || !job_is_small(job) || job->announced)) {
            take_part(each, NULL);
            return true;
        }
    }
    return false;
}

static bool is_small_and_ready(const struct command *command)
{
    return job_vacancies(&command->job) && job_is_small(&command->job);
}

/* For a command that the application has just enqueued, and that has not ended. */
static void dispatch(struct command *command)
{
    struct queue *queue = command->queue;
    if (is_small_and_ready(command) && command->job.work.cost_is_certain) {
        take_part(command, command);
    } else if (queue->in_order && command->position - queue->oldest->position >= MAX_BACKLOG) {
        /* Only now does a kernel run in an enqueue: whatever it took before, it may take long. */
        struct command *oldest;
        while ((oldest = queue->oldest) && oldest->position < command->position &&
               is_small_and_ready(oldest) && !oldest->job.work.may_wait &&
               thread_has_stack_for_kernels())
            take_part(oldest, command);
    } else if (!command->job.is_open) {
        return;
    }
    jobs_wake_threads(WAKE_ONE_FEWER);
}

bool queue_submit(struct queue *queue, struct command *command, uint32_t count,
                  struct command *const *prerequisites, bool will_wait)
{
    runtime_lock();
    bool appended = queue_append(queue, command, count, prerequisites);
    jobs_collect();
    if (appended && !will_wait && command->event.status > STATUS_COMPLETE)
        dispatch(command);
    runtime_unlock();
    return appended;
}

void scheduler_take_ready(void)
{
    jobs_collect();
    jobs_wake_threads(WAKE_ALL);
}

bool command_conclude(struct command *command, int32_t status)
{
    runtime_lock();
    bool open = command->event.status > STATUS_COMPLETE;
    if (open) {
        command_end(command, command->failure ? command->failure : status);
        scheduler_take_ready();
    }
    runtime_unlock();
    return open;
}

void scheduler_configure(uint32_t threads)
{
    own_queue.threads = threads;
    pool_configure(threads, (struct pool_client){serve, jobs_review});
}

void scheduler_reset_in_child(void)
{
    pool_reset();
    jobs_abandon();
}

void scheduler_flush(void)
{
    runtime_lock();
    jobs_wake_threads(WAKE_ALL);
    runtime_unlock();
}

void queue_flush(struct queue *queue)
{
    runtime_lock();
    jobs_wake_threads(WAKE_ALL);
    if (queue->device_class)
        queue->device_class->flush(queue);
    runtime_unlock();
}

/* A waiting thread helps only with what it waits for: anything else might never end.
 * Children have the queue and the position of the launch that they descend from. */
static struct command *work_for_waiter(struct command *target, uint64_t awaited_positions)
{
    struct command *ready = job_vacancies(&target->job) ? target : jobs_first();
    while (ready && !(job_vacancies(&ready->job) && ready->queue == target->queue &&
                      (ready->position == target->position || ready->position < awaited_positions)))
        ready = ready->job.next;
    return ready && !ready->class->needs_pool_thread ? ready : NULL;
}

static void wait_for(struct command *target, uint64_t awaited_positions, bool may_help)
{
    for (bool may_spin = true; command_status(target) > STATUS_COMPLETE;) {
        struct command *ready = may_help ? work_for_waiter(target, awaited_positions) : NULL;
        if (ready) {
            take_part(ready, target);
            may_spin = true;
            continue;
        }
        jobs_wake_threads(WAKE_ALL);
        const struct queue_class *device = target->queue ? target->queue->device_class : NULL;
        if (may_spin && device && device->await(target))
            continue;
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
        jobs_wake_threads(WAKE_UNHURRIED);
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
    jobs_wake_threads(WAKE_UNHURRIED);
    runtime_unlock();
}

int32_t queue_run_now(struct queue *queue, struct command *command)
{
    queue_submit(queue, command, 0, NULL, true); /* With no prerequisites it cannot fail. */
    int32_t status = command_wait(command);
    command_release(command);
    return status;
}

void command_run_now(struct command *command)
{
    queue_run_now(&own_queue, command);
}
