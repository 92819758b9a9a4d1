#include "runtime/native/scheduler.h"

#include "runtime/native/pool.h"
#include "runtime/native/shares.h"
#include "runtime/native/thread.h"
#include <stdlib.h>
#include <xmmintrin.h>

enum {
    SEAT_NS = 10000,         /* the least work that is worth another thread */
    SMALL_NS = 2 * SEAT_NS,  /* below this, a command is not worth a wake-up */
    LONG_NS = 1000000,       /* above this, one wake-up too many does not matter */
    SEAT_KEPT_NS = 40000,    /* how long a seat is kept for a thread that may come to wait */
    OVERDUE_NS = 1000000,    /* then a command gets every thread, whatever its estimate */
    STUCK_NS = 50000000,     /* then commands that may wait get more threads than there are CPUs */
    PROBE_FRACTION = 8,
    MAX_SMALL_COMMANDS = 16, /* so many together are worth a wake-up */
    MAX_BACKLOG = 32,        /* of small commands, before the thread that enqueues runs them */
    KERNEL_MXCSR = 0x1F80
};

/* The commands that have a vacant seat, oldest first. */
static struct command *oldest_offer, *newest_offer;

/* For commands that belong to no queue. Its pin is never dropped. */
static struct queue own_queue = {.resource = {1}};

void scheduler_configure(uint32_t threads)
{
    own_queue.threads = threads;
    pool_configure(threads);
}

static bool is_small(const struct job *job)
{
    return job->work.cost_ns < SMALL_NS && job->seats == 1;
}

static uint32_t vacancies(const struct job *job)
{
    return job->listed ? job->seats - job->taken : 0;
}

static uint64_t min(uint64_t one, uint64_t other)
{
    return one < other ? one : other;
}

/* A thread that waits for one that has no CPU spins for a whole time slice. */
static uint32_t useful_seats(const struct job *job)
{
    return job->work.may_wait ? min(job->most_seats, thread_cpu_count()) : job->most_seats;
}

void scheduler_offer(struct command *command, struct work work)
{
    struct job *job = &command->job;
    uint64_t count = work.count - job->first;
    job->work = work;
    job->most_seats = min(count, command->queue->threads);
    job->seats = work.cost_ns < SMALL_NS ? 1 : min(work.cost_ns / SEAT_NS, useful_seats(job));
    if (work.may_wait && count == job->most_seats) /* They may all meet at a barrier. */
        job->seats = job->most_seats;
    if (!work.may_wait && job->seats == 1)
        job->most_seats = 1;
    job->taken = 0;
    job->listed = true;
    job->announced = false;
    job->previous = newest_offer;
    job->next = NULL;
    *(newest_offer ? &newest_offer->job.next : &oldest_offer) = command;
    newest_offer = command;
}

static void withdraw(struct job *job)
{
    if (job->listed) {
        *(job->previous ? &job->previous->job.next : &oldest_offer) = job->next;
        *(job->next ? &job->next->job.previous : &newest_offer) = job->previous;
        __atomic_store_n(&job->listed, false, __ATOMIC_RELAXED);
    }
}

void scheduler_forget_offers(void)
{
    while (oldest_offer)
        withdraw(&oldest_offer->job);
}

void scheduler_summon(enum summons summons)
{
    bool keeps_seat = summons == SUMMON_BUT_ONE_SEAT || pool_has_spinning_waiter();
    uint32_t wanted = 0, small = 0;
    bool has_news = false;
    for (struct command *each = oldest_offer; each && wanted <= own_queue.threads;
         each = each->job.next) {
        struct job *job = &each->job;
        if (!vacancies(job) ||
            (is_small(job) && summons != SUMMON_NOW && ++small <= MAX_SMALL_COMMANDS))
            continue;
        if (job->announced) {
            wanted += !job->taken;
            continue;
        }
        job->announced = has_news = true;
        wanted += vacancies(job);
        wanted -= keeps_seat && job->seats > 1 && job->work.cost_ns < LONG_NS;
    }
    if (has_news)
        pool_announce();
    pool_wake(wanted);
    if (oldest_offer)
        pool_review_again(small);
}

void scheduler_review(void)
{
    uint64_t now = clock_ns();
    uint32_t wanted = 0, oldest_vacancies = 0;
    bool has_unannounced = false;
    for (struct command *each = oldest_offer; each && wanted <= own_queue.threads;
         each = each->job.next) {
        struct job *job = &each->job;
        if (!job->noticed_ns) { /* The thread that enqueued it may be about to wait for it. */
            job->noticed_ns = now;
            has_unannounced |= !job->announced;
            continue;
        }
        if (now - job->noticed_ns > STUCK_NS)
            job->seats = job->most_seats;
        else if (now - job->noticed_ns > OVERDUE_NS && job->seats < useful_seats(job))
            job->seats = useful_seats(job);
        job->announced = true;
        wanted += vacancies(job);
        oldest_vacancies = oldest_vacancies ? oldest_vacancies : vacancies(job);
    }
    if (wanted)
        pool_announce();
    pool_wake(wanted);
    pool_grow_if_stuck(oldest_vacancies, STUCK_NS);
    if (oldest_offer)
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

static bool run_share(struct command *command, uint32_t seat, uint64_t start_ns)
{
    struct job *job = &command->job;
    bool succeeded = true, minds_seats = true;
    for (uint64_t first, end; shares_next(job->shares, seat, &first, &end);) {
        succeeded = succeeded && command->class->run(command, first, end);
        minds_seats = minds_seats && __atomic_load_n(&job->listed, __ATOMIC_RELAXED);
        if (minds_seats && clock_ns() - start_ns > SEAT_KEPT_NS) {
            minds_seats = false;
            scheduler_lock();
            pool_wake(vacancies(job));
            scheduler_unlock();
        }
    }
    return succeeded;
}

static uint32_t take_seat(struct command *command)
{
    struct job *job = &command->job;
    command_start(command);
    if (!job->taken && job->most_seats > 1) {
        job->shares = shares_create(job->work, job->first, job->seats, job->most_seats);
        if (!job->shares)
            job->seats = job->most_seats = 1;
    }
    job->present++;
    if (++job->taken == job->most_seats)
        withdraw(job);
    /* The same CPU gets the same share of each launch, and finds its data in its cache. */
    return job->shares ? shares_take_seat(job->shares, thread_cpu_rank()) : 0;
}

static void leave_seat(struct command *command)
{
    struct job *job = &command->job;
    withdraw(job);
    if (--job->present)
        return;
    free(job->shares);
    if (command->class->account && !command->failure)
        command->class->account(command, job->busy_ns);
    command_finish(command);
}

/* Releases the lock while the command runs. The caller must see to the commands that follow. */
static void take_part(struct command *command, bool is_pool_thread)
{
    struct job *job = &command->job;
    uint32_t seat = take_seat(command);
    pool_begin_work(is_pool_thread, job->work.may_wait);
    scheduler_summon(SUMMON_UNHURRIED);
    scheduler_unlock();

    unsigned mxcsr = _mm_getcsr();
    _mm_setcsr(KERNEL_MXCSR);
    bool timed = job->shares || !job->work.cost_is_certain, succeeded = true;
    bool by_cpu_time = job->work.wants_cpu_time;
    uint64_t cpu_start_ns = by_cpu_time ? thread_cpu_ns() : 0;
    uint64_t start_ns = timed ? clock_ns() : 0, remaining_ns = 0;
    if (job->shares)
        succeeded = run_share(command, seat, start_ns);
    else
        remaining_ns = run_alone(command, start_ns, &succeeded);
    uint64_t busy_ns = timed ? clock_ns() - start_ns : 0;
    if (by_cpu_time)
        busy_ns = thread_cpu_ns() - cpu_start_ns;
    _mm_setcsr(mxcsr);
    thread_trim_scratch();

    scheduler_lock();
    pool_end_work(is_pool_thread, job->work.may_wait);
    job->busy_ns += busy_ns;
    if (!succeeded)
        command->failure = STATUS_OUT_OF_RESOURCES;
    if (remaining_ns) {
        job->present--;
        job->work.cost_ns = remaining_ns;
        scheduler_offer(command, job->work);
    } else {
        leave_seat(command);
    }
}

bool scheduler_serve(bool has_just_served)
{
    /* A small command is cheapest on the thread that enqueued it, so that gets the first chance. */
    for (struct command *offer = oldest_offer; offer; offer = offer->job.next) {
        struct job *job = &offer->job;
        if (vacancies(job) && (has_just_served || !is_small(job) || job->announced)) {
            take_part(offer, true);
            return true;
        }
    }
    if (oldest_offer)
        pool_review_again(false);
    return false;
}

void scheduler_dispatch(struct command *command)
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
    scheduler_summon(SUMMON_BUT_ONE_SEAT);
}

void scheduler_flush(void)
{
    scheduler_lock();
    scheduler_summon(SUMMON_NOW);
    scheduler_unlock();
}

/* A waiting thread helps only with what it waits for: anything else might never end. */
static struct command *offer_for_waiter(struct command *target, uint64_t awaited_positions)
{
    struct command *offer = vacancies(&target->job) ? target : oldest_offer;
    while (offer && !(vacancies(&offer->job) && offer->queue == target->queue &&
                      (offer == target || offer->position < awaited_positions)))
        offer = offer->job.next;
    return offer && !offer->class->needs_pool_thread ? offer : NULL;
}

static void wait_for(struct command *target, uint64_t awaited_positions, bool may_help)
{
    for (bool may_spin = true; command_status(target) > STATUS_COMPLETE;) {
        struct command *offer = may_help ? offer_for_waiter(target, awaited_positions) : NULL;
        if (offer) {
            take_part(offer, false);
            may_spin = true;
            continue;
        }
        scheduler_summon(SUMMON_NOW);
        if (may_spin)
            may_spin = pool_spin_for(target);
        else
            pool_sleep_for(target);
    }
}

int32_t command_wait(struct command *command)
{
    int32_t status = command_status(command);
    if (status > STATUS_COMPLETE) {
        bool may_help = thread_has_stack_for_kernels();
        command_retain(command); /* A callback may release its event meanwhile. */
        scheduler_lock();
        bool awaits_earlier =
            command->queue && (command->queue->in_order || command->flags & COMMAND_AWAITS_ALL);
        wait_for(command, awaits_earlier ? command->position : 0, may_help);
        scheduler_summon(SUMMON_UNHURRIED);
        scheduler_unlock();
        status = command_status(command);
        command_release(command);
    }
    return status;
}

void queue_finish(struct queue *queue)
{
    bool may_help = thread_has_stack_for_kernels();
    scheduler_lock();
    uint64_t end = queue->submitted;
    while (queue->oldest && queue->oldest->position < end) {
        struct command *last = queue->newest;
        while (last->position >= end)
            last = last->earlier;
        command_retain(last);
        wait_for(last, end, may_help);
        command_release(last);
    }
    scheduler_summon(SUMMON_UNHURRIED);
    scheduler_unlock();
}

void command_run_now(struct command *command)
{
    queue_submit(&own_queue, command, 0, NULL, true); /* With no prerequisites it cannot fail. */
    command_wait(command);
    command_release(command);
}
