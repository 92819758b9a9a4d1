#include "runtime/devices/cpu/native/standstill.h"

#include "lanecl_numbers.h"
#include "runtime/native/clock.h"
#include "runtime/native/lock.h"
#include "runtime/scheduler/native/pool.h"

/* By the first, the scheduler has given a thread to everything that could run. */
static const uint64_t PATIENCE_NS = 1000000000;
static const uint64_t KNOWN_PATIENCE_NS = 50000000; /* for a kernel that has stood still before */
/* Other threads may wait for this one in a way that they do not report. */
static const uint64_t LONE_PATIENCE_NS = 30000000000;
static const uint64_t LONGEST_STEP_NS = 10000000; /* time in which it was stopped does not count */

/* Counts the idle threads. Under the lock. */
static struct {
    uint64_t number, start_ns;
    uint32_t counted, complete; /* the latter in a row */
} census;

static void start_census(uint64_t now, uint32_t complete)
{
    census = (typeof(census)){census.number + 1, now, 0, complete};
}

/* It takes two in a row, since a thread may be freed just after it was counted. */
static bool all_are_idle(struct standstill *self, uint64_t now)
{
    runtime_lock();
    if (now > census.start_ns + PATIENCE_NS / 2)
        start_census(now, 0);
    census.counted += self->census != census.number;
    self->census = census.number;
    if (census.counted >= pool_working())
        start_census(now, census.complete + 1);
    bool result = census.complete >= 2;
    runtime_unlock();
    return result;
}

static void forget_census(struct standstill *self)
{
    runtime_lock();
    start_census(clock_ns(), 0);
    runtime_unlock();
    self->census = 0;
}

uint64_t standstill_report(struct standstill *self, uint64_t news)
{
    uint64_t opened = __atomic_load_n(&self->variant->opened_rejoins, __ATOMIC_RELAXED);
    uint64_t held = news & ~(STANDSTILL_WORKED | STANDSTILL_REJOINED | opened);
    uint64_t now = clock_ns(), step = now - self->reported_ns;
    step = step < LONGEST_STEP_NS ? step : LONGEST_STEP_NS;
    self->reported_ns = now;
    self->idle_ns = news & STANDSTILL_WORKED ? 0 : self->idle_ns + step;
    self->held_ns = news & STANDSTILL_REJOINED || !held ? 0 : self->held_ns + step;
    if (!self->idle_ns && self->census)
        forget_census(self);

    bool is_known = __atomic_load_n(&self->code->has_stood_still, __ATOMIC_RELAXED);
    bool is_idle = self->idle_ns > (is_known ? KNOWN_PATIENCE_NS : PATIENCE_NS);
    if (!(is_idle && all_are_idle(self, now) && held) && self->held_ns < LONE_PATIENCE_NS)
        return opened;
    /* The first in the program is the likeliest to hold up those behind it. */
    __atomic_store_n(&self->code->has_stood_still, true, __ATOMIC_RELAXED);
    forget_census(self);
    self->idle_ns = self->held_ns = 0;
    return __atomic_or_fetch(&self->variant->opened_rejoins, held & -held, __ATOMIC_RELAXED);
}
