#include "runtime/scheduler/native/sleepers.h"

#include "runtime/native/lock.h"
#include "runtime/scheduler/native/thread.h"
#include <errno.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { ANY_CPU = -1 };

struct sleeper {
    sem_t ticket;
    int cpu;
    struct sleeper *next;
};

static struct sleeper *latest; /* first, since its caches are the warmest */
static cpu_set_t taken;
static bool binds;
static pid_t unbound_thread; /* or 0. Relaxed: it publishes nothing else. */

void sleepers_reset(uint32_t threads)
{
    latest = NULL;
    unbound_thread = 0;
    CPU_ZERO(&taken);
    binds = threads > 1 && threads >= thread_cpu_count();
}

void sleepers_note_unbound_thread(void)
{
    __atomic_store_n(&unbound_thread, (pid_t)syscall(SYS_gettid), __ATOMIC_RELAXED);
}

static bool has_mask(pid_t thread, const cpu_set_t *mask)
{
    cpu_set_t now;
    return !sched_getaffinity(thread, sizeof now, &now) && CPU_EQUAL(&now, mask);
}

/* The present one if that is free, so that the thread need not move. */
static int take_cpu(const cpu_set_t *allowed)
{
    unsigned here = (unsigned)sched_getcpu();
    for (unsigned step = 0; step < CPU_SETSIZE; step++) {
        unsigned cpu = (here + step) % CPU_SETSIZE;
        if (CPU_ISSET(cpu, allowed) && !CPU_ISSET(cpu, &taken)) {
            CPU_SET(cpu, &taken);
            return (int)cpu;
        }
    }
    return ANY_CPU;
}

static void await_ticket(struct sleeper *self)
{
    while (sem_wait(&self->ticket) && errno == EINTR)
        continue;
}

static void await_ticket_on_cpu(struct sleeper *self)
{
    cpu_set_t before, bound;
    CPU_ZERO(&bound);
    CPU_SET(self->cpu, &bound);
    /* The mask may also be changed from outside at any time, as by `taskset -a -p`. */
    bool is_bound = !sched_getaffinity(0, sizeof before, &before) && CPU_ISSET(self->cpu, &before) &&
                    !sched_setaffinity(0, sizeof bound, &bound);
    await_ticket(self);
    /* If the whole process was confined to this very CPU, only another thread's mask shows it. */
    pid_t other = __atomic_load_n(&unbound_thread, __ATOMIC_RELAXED);
    if (is_bound && has_mask(0, &bound) && !(other && has_mask(other, &bound)))
        sched_setaffinity(0, sizeof before, &before);
}

void sleepers_join(void)
{
    struct sleeper self = {.cpu = binds ? take_cpu(thread_cpus()) : ANY_CPU, .next = latest};
    sem_init(&self.ticket, 0, 0);
    latest = &self;
    runtime_unlock();
    (self.cpu == ANY_CPU ? await_ticket : await_ticket_on_cpu)(&self);
    sem_destroy(&self.ticket);
    runtime_lock();
}

static void post_ticket(void *ticket)
{
    sem_post(ticket);
}

bool sleepers_wake_one(void)
{
    if (!latest)
        return false;
    struct sleeper **link = latest->next && latest->cpu == sched_getcpu() ? &latest->next : &latest;
    struct sleeper *chosen = *link;
    *link = chosen->next;
    if (chosen->cpu != ANY_CPU)
        CPU_CLR(chosen->cpu, &taken);
    call_after_unlock(post_ticket, &chosen->ticket);
    return true;
}
