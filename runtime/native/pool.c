#include "runtime/native/pool.h"

#include "runtime/native/channel.h"
#include "runtime/native/fork.h"
#include "runtime/native/scheduler.h"
#include "runtime/native/thread.h"
#include <errno.h>
#include <xmmintrin.h>
#include <semaphore.h>
#include <time.h>

enum {
    SPIN_NS = 50000,
    /* While small commands keep coming, one thread sleeps in naps and looks round in between. */
    NAP_NS = 150000,
    NAPS = 5,
    /* Even on one core, two independent commands may wait for each other. */
    MIN_THREADS = 2
};

static pthread_mutex_t lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static uint32_t cores = 1;
static _Alignas(64) uint64_t announcements;

static _Alignas(64) struct {
    uint32_t started;
    uint32_t idle;     /* pool threads that will look for work before they sleep */
    uint32_t sleeping; /* and have not been promised a ticket */
    uint32_t working, spinning_waiters;
    uint32_t tickets_due; /* posted after the unlock, since each is a system call */
    uint32_t naps_left;
    bool napping;
    sem_t tickets;
} pool;

uint64_t clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void scheduler_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void post_tickets(uint32_t count)
{
    while (count--)
        sem_post(&pool.tickets);
}

void scheduler_unlock(void)
{
    uint32_t count = pool.tickets_due;
    pool.tickets_due = 0;
    pthread_mutex_unlock(&lock);
    post_tickets(count);
}

static bool spin(const struct command *awaited)
{
    uint64_t seen = announcements;
    scheduler_unlock();
    uint64_t deadline = clock_ns() + SPIN_NS;
    while (__atomic_load_n(&announcements, __ATOMIC_RELAXED) == seen &&
           !(awaited && command_status(awaited) <= STATUS_COMPLETE) && clock_ns() < deadline)
        _mm_pause();
    scheduler_lock();
    return announcements != seen;
}

static uint32_t threads_awake(void)
{
    return pool.working + pool.idle + pool.spinning_waiters;
}

static bool nap(void)
{
    uint64_t end = clock_ns() + NAP_NS;
    struct timespec deadline = {(time_t)(end / 1000000000), (long)(end % 1000000000)};
    pool.napping = true;
    pool.naps_left--;
    scheduler_unlock();
    bool has_ticket = sem_clockwait(&pool.tickets, CLOCK_MONOTONIC, &deadline) == 0;
    scheduler_lock();
    pool.napping = false;
    return has_ticket;
}

static void rest(void)
{
    pool.idle--;
    pool.sleeping++;
    if (pool.naps_left && !pool.napping) {
        if (nap())
            return;
        if (pool.sleeping) { /* Otherwise its ticket is on the way. */
            pool.sleeping--;
            pool.idle++;
            return;
        }
    }
    scheduler_unlock();
    while (sem_wait(&pool.tickets) && errno == EINTR)
        continue;
    scheduler_lock();
}

static void *serve(void *unused)
{
    scheduler_lock();
    for (bool served = false, expects_work = false;;) {
        served = scheduler_serve(served);
        /* When all is done, the application is about to need a core of its own. */
        uint32_t free_cores = pool.working || pool.spinning_waiters ? cores : cores - 1;
        if (served)
            expects_work = true;
        else if (expects_work && threads_awake() <= free_cores)
            expects_work = spin(NULL);
        else
            rest();
    }
    return unused;
}

void pool_wake(uint32_t count)
{
    uint32_t limit = cores < MIN_THREADS ? MIN_THREADS : cores;
    for (; pool.idle < count; pool.idle++) {
        if (pool.sleeping) {
            pool.sleeping--;
            pool.tickets_due++;
        } else if (pool.started < limit && thread_start(serve)) {
            pool.started++;
        } else {
            break;
        }
    }
}

void pool_check_soon(void)
{
    pool.naps_left = NAPS;
    if (!pool.napping)
        pool_wake(1);
}

void pool_announce(void)
{
    __atomic_store_n(&announcements, announcements + 1, __ATOMIC_RELAXED);
}

void pool_begin_work(bool is_pool_thread)
{
    pool.idle -= is_pool_thread;
    pool.working++;
}

void pool_end_work(bool is_pool_thread)
{
    pool.idle += is_pool_thread;
    pool.working--;
}

bool pool_spin_for(const struct command *command)
{
    if (threads_awake() >= cores)
        return false;
    pool.spinning_waiters++;
    bool announced = spin(command);
    pool.spinning_waiters--;
    return announced;
}

void pool_sleep_for(struct command *command)
{
    post_tickets(pool.tickets_due);
    pool.tickets_due = 0;
    struct sleeper sleeper = {PTHREAD_COND_INITIALIZER, command->sleepers};
    if (command_status(command) > STATUS_COMPLETE)
        command->sleepers = &sleeper;
    while (command_status(command) > STATUS_COMPLETE)
        pthread_cond_wait(&sleeper.ended, &lock);
    pthread_cond_destroy(&sleeper.ended);
}

bool pool_has_spinning_waiter(void)
{
    return pool.spinning_waiters;
}

void pool_configure(uint32_t threads)
{
    cores = threads;
    thread_configure();
}

static void before_fork(void)
{
    scheduler_lock();
    channels_lock();
}

static void after_fork(void)
{
    channels_unlock();
    scheduler_unlock();
}

static void after_fork_in_child(void)
{
    pool = (typeof(pool)){0};
    sem_init(&pool.tickets, 0, 0);
    scheduler_forget_offers();
    channels_reset_in_child();
    after_fork();
}

const struct fork_hooks pool_fork_hooks = {before_fork, after_fork, after_fork_in_child};

__attribute__((constructor)) static void initialise(void)
{
    sem_init(&pool.tickets, 0, 0);
}
