#include "runtime/scheduler/native/jobs.h"

#include "runtime/native/clock.h"
#include "runtime/scheduler/native/pool.h"
#include "runtime/scheduler/native/thread.h"
#include <stdlib.h>

enum {
    THREAD_NS = SMALL_NS / 2, /* the least work that is worth waking another thread */
    CHAINED_THREAD_NS = 2500, /* the same in a chain, where one wake-up serves many commands */
    CHAINED_SMALL_NS = 8000,
    ONE_OF_MANY_NS = 200000,  /* the same, where each thread could have a command of its own */
    CHAIN_LENGTH = 4,
    ROUND_NS = 200000,      /* for each thread; a longer command gains nothing from a chain */
    ENQUEUING_NS = 100000,  /* so long after an enqueue, the application still needs its core */
    LONG_NS = 1000000,      /* above this, one wake-up too many does not matter */
    OVERDUE_NS = 1000000,   /* then a command gets every thread, whatever its estimate */
    STUCK_NS = 50000000,    /* then the pool grows, if commands that may wait hold all of it */
    CROWDED_NS = 500000000, /* then such a command gets more threads than there are CPUs */
    MAX_SMALL_COMMANDS = 16 /* so many together are worth a wake-up */
};

static struct command *front, *back;
static struct team *idle_team; /* its members spin, in case its queue has another command */

static uint64_t min(uint64_t one, uint64_t other)
{
    return one < other ? one : other;
}

struct command *jobs_first(void)
{
    return front;
}

bool job_is_small(const struct job *job)
{
    return job->work.cost_ns < SMALL_NS && job->threads == 1;
}

static uint32_t room_up_to(const struct job *job, uint32_t threads)
{
    uint32_t members = job->team ? job->team->members : 0;
    return job->is_open && members < threads ? threads - members : 0;
}

uint32_t job_vacancies(const struct job *job)
{
    return room_up_to(job, job->threads);
}

/* A thread that waits for one that has no CPU spins for a whole time slice. */
static uint32_t useful_threads(const struct job *job)
{
    return job->work.may_wait ? min(job->most_threads, thread_cpu_count()) : job->most_threads;
}

static bool suits_rounds(const struct command *command)
{
    const struct work *work = &command->job.work;
    return command->queue->in_order && !work->may_wait && !work->is_one_of_many &&
           work->cost_ns / command->queue->threads < ROUND_NS;
}

static bool has_idle_team(const struct queue *queue)
{
    return idle_team && idle_team->queue == queue && idle_team->capacity == queue->threads;
}

void job_plan(struct command *command)
{
    struct job *job = &command->job;
    const struct queue *queue = command->queue;
    uint64_t count = job->work.count - job->first, cost_ns = job->work.cost_ns, threads = 1;
    bool is_chained = has_idle_team(queue) || queue->submitted - command->position >= CHAIN_LENGTH;
    if (is_chained && cost_ns >= CHAINED_SMALL_NS && suits_rounds(command))
        threads = cost_ns / CHAINED_THREAD_NS;
    else if (job->work.is_one_of_many)
        threads = cost_ns / ONE_OF_MANY_NS + 1;
    else if (cost_ns >= SMALL_NS)
        threads = cost_ns / THREAD_NS;
    bool takes_half = queue->throttled && !job->work.may_wait;
    job->most_threads = min(count, takes_half ? (queue->threads + 1) / 2 : queue->threads);
    job->threads = min(threads, useful_threads(job));
    if (job->work.may_wait && count == job->most_threads) /* They may all meet at a barrier. */
        job->threads = job->most_threads;
    if (!job->work.may_wait && job->threads == 1)
        job->most_threads = 1;
    job->is_open = true;
    job->announced = false;
}

static void deal(struct team *team, struct command *command)
{
    if (team->submissions != command->queue->submitted) {
        team->submissions = command->queue->submitted;
        team->submission_ns = clock_ns();
    }
    command_start(command);
    command->job.team = team;
    team_deal(team, command);
}

static bool has_vacancies_before(const struct command *command)
{
    const struct command *each = front;
    while (each != command && !job_vacancies(&each->job))
        each = each->job.next;
    return each != command;
}

static void insert(struct command *command)
{
    struct job *job = &command->job;
    int32_t priority = command->queue->priority;
    if (job->work.goes_first) {
        job->previous = NULL;
        for (job->next = front; job->next && job->next->queue->priority > priority;
             job->next = job->previous->job.next)
            job->previous = job->next;
    } else {
        job->next = NULL;
        for (job->previous = back; job->previous && job->previous->queue->priority < priority;
             job->previous = job->next->job.previous)
            job->next = job->previous;
    }
    *(job->previous ? &job->previous->job.next : &front) = command;
    *(job->next ? &job->next->job.previous : &back) = command;
}

void jobs_collect(void)
{
    for (struct command *command; (command = command_next_ready());) {
        insert(command);
        job_plan(command);
        if (command->job.threads > 1 && has_idle_team(command->queue) && suits_rounds(command) &&
            !has_vacancies_before(command)) {
            deal(idle_team, command);
            idle_team = NULL;
        }
    }
}

struct team *job_team(struct command *command)
{
    struct job *job = &command->job;
    if (!job->team && job->most_threads > 1) {
        struct team *team = team_create(command, suits_rounds(command));
        if (team) {
            team->submissions = command->queue->submitted;
            deal(team, command);
        }
    }
    return job->team;
}

static void remove_job(struct job *job)
{
    *(job->previous ? &job->previous->job.next : &front) = job->next;
    *(job->next ? &job->next->job.previous : &back) = job->previous;
    job->is_open = false;
}

void job_finish(struct command *command, uint64_t busy_ns, bool succeeded)
{
    struct job *job = &command->job;
    remove_job(job);
    if (job->team) {
        job->team->command = NULL;
        if (team_has_another_round(job->team))
            idle_team = job->team;
        job->team = NULL;
    }
    if (!succeeded)
        command->failure = STATUS_OUT_OF_RESOURCES;
    else if (command->class->account && !command->class->issued)
        command->class->account(command, job->busy_ns + busy_ns);
    (succeeded && command->class->issued ? command_mark_issued : command_finish)(command);
    jobs_collect();
}

void job_leave_team(const struct member *member)
{
    struct team *team = member->team;
    team_leave(member);
    if (!team->members && !team->command) {
        idle_team = idle_team == team ? NULL : idle_team;
        free(team);
    }
}

/* Whether to leave a core to the application, which may come to wait and then take part. */
static bool keeps_room(const struct job *job, enum urgency urgency)
{
    if (job->threads == 1 || job->work.cost_ns >= LONG_NS)
        return false;
    if (urgency == WAKE_ONE_FEWER || pool_has_spinning_waiter())
        return true;
    return urgency != WAKE_ALL && job->team && job->team->has_rounds && !job->team->has_waiter &&
           clock_ns() - job->team->submission_ns < ENQUEUING_NS;
}

void jobs_wake_threads(enum urgency urgency)
{
    uint32_t wanted = 0, small = 0;
    bool has_news = false, recalls = false, needs_review = false;
    /* Each thread will look for itself. The list is long, and lies in the other cores' caches. */
    if (front && front->job.work.is_one_of_many && !idle_team && pool_working() >= pool_size()) {
        pool_review_again(false);
        return;
    }
    for (struct command *each = front; each && wanted <= pool_size(); each = each->job.next) {
        struct job *job = &each->job;
        needs_review |= room_up_to(job, job->most_threads) > 0;
        if (!job_vacancies(job) ||
            (job_is_small(job) && urgency != WAKE_ALL && ++small <= MAX_SMALL_COMMANDS))
            continue;
        if (job->announced) {
            wanted += !job->team || !job->team->members;
            continue;
        }
        job->announced = has_news = true;
        recalls |= !job->team;
        wanted += job_vacancies(job) - keeps_room(job, urgency);
    }
    if (has_news)
        pool_announce(recalls);
    if (recalls && idle_team)
        wanted -= min(wanted, idle_team->members - idle_team->has_waiter);
    pool_wake(wanted);
    if (needs_review)
        pool_review_again(small);
}

void jobs_review(void)
{
    uint64_t now = clock_ns();
    uint32_t wanted = 0, first_vacancies = 0;
    bool has_unannounced = false, needs_review = false;
    for (struct command *each = front; each && wanted <= pool_size(); each = each->job.next) {
        struct job *job = &each->job;
        if (!room_up_to(job, job->most_threads))
            continue;
        needs_review = true;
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
        wanted += job_vacancies(job);
        first_vacancies = first_vacancies ? first_vacancies : job_vacancies(job);
    }
    if (wanted)
        pool_announce(true);
    pool_wake(wanted);
    pool_grow_if_stuck(first_vacancies, STUCK_NS);
    if (needs_review)
        pool_review_again(has_unannounced);
}

void jobs_abandon(void)
{
    idle_team = NULL;
    while (front) {
        struct command *command = front;
        remove_job(&command->job);
        if (command->class->finish) {
            command->failure = STATUS_OUT_OF_RESOURCES;
            command_finish(command);
        } else {
            command_end(command, STATUS_OUT_OF_RESOURCES);
        }
    }
    jobs_collect();
}
