#include "runtime/devices/cpu/native/check.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#define EPOCH_LIMIT (UINT64_C(1) << 35)

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static uint64_t next_epoch = 1; /* 0 marks a cell that was never used */

static void free_turn(void)
{
    pthread_mutex_init(&turn, NULL);
}

static void survive_fork(void)
{
    pthread_atfork(NULL, NULL, free_turn);
}

void check_begin(struct check_state *state)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, survive_fork);
    pthread_mutex_lock(&turn);
    if (next_epoch + state->epochs >= EPOCH_LIMIT) {
        /* It has a mapping to itself, but need not start at a page of 16 or 64 KiB. */
        size_t before = (size_t)state->shadow % getpagesize();
        madvise((char *)state->shadow - before, before + state->shadow_bytes, MADV_DONTNEED);
        next_epoch = 1;
    }
    state->epoch = next_epoch;
    next_epoch += state->epochs;
}

void check_end(void)
{
    pthread_mutex_unlock(&turn);
}
