#include "runtime/native/lock.h"

#include <string.h>

enum { MAX_DEFERRED = 64 };

static pthread_mutex_t lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static void (*deferred[MAX_DEFERRED])(void);
static unsigned deferred_count;

void runtime_lock(void)
{
    pthread_mutex_lock(&lock);
}

void runtime_unlock(void)
{
    void (*functions[MAX_DEFERRED])(void);
    unsigned count = deferred_count;
    if (count)
        memcpy(functions, deferred, count * sizeof *functions);
    deferred_count = 0;
    pthread_mutex_unlock(&lock);
    while (count)
        functions[--count]();
}

void call_after_unlock(void (*function)(void))
{
    if (deferred_count < MAX_DEFERRED)
        deferred[deferred_count++] = function;
    else
        function();
}

void runtime_wait(pthread_cond_t *condition, uint64_t deadline_ns)
{
    while (deferred_count)
        deferred[--deferred_count]();
    struct timespec end = {(time_t)(deadline_ns / 1000000000), (long)(deadline_ns % 1000000000)};
    if (deadline_ns)
        pthread_cond_timedwait(condition, &lock, &end);
    else
        pthread_cond_wait(condition, &lock);
}
