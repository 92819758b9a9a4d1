#include "runtime/scheduler/native/pool.h"

#include "runtime/native/clock.h"
#include "runtime/native/lock.h"
#include "runtime/native/processor.h"
#include "runtime/scheduler/native/sleepers.h"
#include "runtime/scheduler/native/thread.h"
#include <stdatomic.h>
#include <time.h>

enum {
    /* The monitor's periods. It keeps one for a few rounds, in case more commands come. */
    SHORT_PERIOD_NS = 150000,
    LONG_PERIOD_NS = 2000000,
    SHORT_ROUNDS = 5,
    LONG_ROUNDS = 2,
    MAX_EXTRA_THREADS = 256
};

static struct pool_client client;
static uint32_t cores = 1;
/* Relaxed: they only tell a spinning thread to take the lock, which orders what it then reads. */
static _Alignas(64) atomic_uint announcements;
static _Alignas(64) atomic_uint recalls;

static _Alignas(64) struct {
    uint32_t started;
    uint32_t idle;     /* pool threads that will look for work before they sleep */
    uint32_t sleeping;
    uint32_t working, spinning_waiters;
    uint32_t blockable;   /* pool threads in commands that may wait */
    uint64_t stuck_since_ns;
} pool;

static struct {
    bool started;
    uint32_t short_rounds, long_rounds; /* that are still to come */
    uint64_t period_ns;                 /* of its present sleep; 0 if that has no end */
    pthread_cond_t alarm;
} monitor;

static void wake_monitor(void *alarm)
{
    pthread_cond_signal(alarm);
}

static uint32_t count_of(const atomic_uint *counter)
{
    return atomic_load_explicit(counter, memory_order_relaxed);
}

static bool spin(const int32_t *status)
{
    uint32_t seen = count_of(&announcements);
    runtime_unlock();
    uint64_t deadline = clock_ns() + SPIN_NS;
    while (count_of(&announcements) == seen && clock_ns() < deadline &&
           !(status && __atomic_load_n(status, __ATOMIC_RELAXED) <= 0))
        pause_in_spin();
    runtime_lock();
    return count_of(&announcements) != seen;
}

static uint32_t threads_awake(void)
{
    return pool.working + pool.idle + pool.spinning_waiters;
}

bool pool_may_spin(bool has_work)
{
    /* When all is done, the application is about to need a core of its own. */
    return threads_awake() <= (has_work || pool.spinning_waiters ? cores : cores - 1);
}

static void rest(void)
{
    pool.idle--;
    pool.sleeping++;
    sleepers_join();
}

static void *serve(void *unused)
{
    runtime_lock();
    for (bool served = false, expects_work = false;;) {
        served = client.serve(served);
        if (served)
            expects_work = true;
        else if (expects_work && pool_may_spin(pool.working))
            expects_work = spin(NULL);
        else
            rest();
    }
    return unused;
}

static void *watch(void *unused);

static void start_monitor(void)
{
    monitor.started = monitor.started || thread_start(watch, NULL);
}

static bool wake_one(void)
{
    if (sleepers_wake_one()) {
        pool.sleeping--;
    } else if (thread_start(serve, NULL)) {
        pool.started++;
        start_monitor(); /* sleepers need its mask */
    } else {
        return false;
    }
    pool.idle++;
    return true;
}

void pool_wake(uint32_t count)
{
    while (pool.idle < count && pool.started - pool.sleeping < cores && wake_one())
        continue;
}

void pool_wake_spare(void)
{
    if (!pool.idle && pool.started - pool.sleeping <= cores)
        wake_one();
}

void pool_grow_if_stuck(uint32_t count, uint64_t patience_ns)
{
    uint64_t now = clock_ns();
    if (!count || !pool.blockable || !pool.stuck_since_ns)
        pool.stuck_since_ns = now;
    if (now - pool.stuck_since_ns > patience_ns)
        while (pool.idle < count && pool.started - pool.sleeping < cores + MAX_EXTRA_THREADS &&
               wake_one())
            continue;
}

static void *watch(void *unused)
{
    runtime_lock();
    sleepers_note_unbound_thread();
    for (;;) {
        uint32_t *rounds = monitor.short_rounds ? &monitor.short_rounds : &monitor.long_rounds;
        monitor.period_ns = monitor.short_rounds ? SHORT_PERIOD_NS : *rounds ? LONG_PERIOD_NS : 0;
        if (*rounds) {
            --*rounds;
            runtime_wait(&monitor.alarm, clock_ns() + monitor.period_ns);
            client.review();
        } else {
            runtime_wait(&monitor.alarm, 0);
        }
    }
    return unused;
}

void pool_review_again(bool soon)
{
    monitor.long_rounds = LONG_ROUNDS;
    if (soon)
        monitor.short_rounds = SHORT_ROUNDS;
    uint64_t period_ns = soon ? SHORT_PERIOD_NS : LONG_PERIOD_NS;
    start_monitor();
    if (!monitor.started) {
        pool_wake(1);
    } else if (!monitor.period_ns || period_ns < monitor.period_ns) {
        monitor.period_ns = period_ns;
        call_after_unlock(wake_monitor, &monitor.alarm);
    }
}

void pool_announce(bool is_recall)
{
    atomic_store_explicit(&announcements, count_of(&announcements) + 1, memory_order_relaxed);
    if (is_recall)
        atomic_store_explicit(&recalls, count_of(&recalls) + 1, memory_order_relaxed);
}

uint32_t pool_recalls(void)
{
    return count_of(&recalls);
}

uint32_t pool_size(void)
{
    return cores;
}

void pool_begin_work(bool is_pool_thread, bool may_wait)
{
    pool.working++;
    if (is_pool_thread) {
        pool.idle--;
        pool.blockable += may_wait;
        pool.stuck_since_ns = 0;
    }
}

void pool_end_work(bool is_pool_thread, bool may_wait)
{
    pool.working--;
    if (is_pool_thread) {
        pool.idle++;
        pool.blockable -= may_wait;
    }
}

uint32_t pool_working(void)
{
    return pool.working;
}

bool pool_spin_for(const int32_t *status)
{
    if (threads_awake() >= cores)
        return false;
    pool.spinning_waiters++;
    bool announced = spin(status);
    pool.spinning_waiters--;
    return announced;
}

bool pool_has_spinning_waiter(void)
{
    return pool.spinning_waiters;
}

void pool_configure(uint32_t threads, struct pool_client given)
{
    cores = threads;
    client = given;
    thread_configure();
    pool_reset();
}

void pool_reset(void)
{
    pool = (typeof(pool)){0};
    monitor = (typeof(monitor)){0};
    sleepers_reset(cores);
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&monitor.alarm, &attributes);
}
