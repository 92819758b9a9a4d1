/* The pool's threads that sleep, and on which CPUs they wake. All of it needs the lock.
 *
 * Linux often wakes a thread on the CPU of the thread that woke it: whenever the others run anything
 * at all, and in a virtual machine even if they are idle. It then waits out a time slice, which is
 * longer than most launches. So each thread is bound to a CPU of its own, but only while it sleeps.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Forgets all threads. A pool that is smaller than the set of CPUs leaves their choice to Linux. */
void sleepers_reset(uint32_t threads);
/* The calling thread lasts, and is never bound: its mask is what the process is allowed. */
void sleepers_note_unbound_thread(void);
/* Releases the lock until the calling thread is woken. */
void sleepers_join(void);
/* If it can, it wakes one on another CPU than the caller's. False if none sleeps. */
bool sleepers_wake_one(void);
