/* The one lock that guards the command graph, the pool, the variant tables and the allocators. */
#pragma once

#include <pthread.h>
#include <stdint.h>

void runtime_lock(void);
void runtime_unlock(void);

/* These two need the lock. The first keeps a system call out of the time for which it is held;
 * such calls are made in their order. */
void call_after_unlock(void (*function)(void *), void *argument);
/* Like pthread_cond_timedwait, on CLOCK_MONOTONIC. A deadline of 0 is none. */
void runtime_wait(pthread_cond_t *condition, uint64_t deadline_ns);
