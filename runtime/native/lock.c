#include "runtime/native/lock.h"

#include <string.h>

enum { MAX_DEFERRED = 64 };

struct call {
    void (*function)(void *);
    void *argument;
};

static pthread_mutex_t lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static struct call deferred[MAX_DEFERRED];
static unsigned deferred_count;

void runtime_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void make_calls(const struct call *calls, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        calls[i].function(calls[i].argument);
}

void runtime_unlock(void)
{
    struct call calls[MAX_DEFERRED];
    unsigned count = deferred_count;
    if (count)
        memcpy(calls, deferred, count * sizeof *calls);
    deferred_count = 0;
    pthread_mutex_unlock(&lock);
    make_calls(calls, count);
}

void call_after_unlock(void (*function)(void *), void *argument)
{
    if (deferred_count < MAX_DEFERRED)
        deferred[deferred_count++] = (struct call){function, argument};
    else
        function(argument);
}

void runtime_wait(pthread_cond_t *condition, uint64_t deadline_ns)
{
    make_calls(deferred, deferred_count);
    deferred_count = 0;
    struct timespec end = {(time_t)(deadline_ns / 1000000000), (long)(deadline_ns % 1000000000)};
    if (deadline_ns)
        pthread_cond_timedwait(condition, &lock, &end);
    else
        pthread_cond_wait(condition, &lock);
}
