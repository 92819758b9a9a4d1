/* The pool's threads: how they rest, and how they are woken. All of it needs scheduler_lock. */
#pragma once

#include "runtime/native/command.h"

void pool_configure(uint32_t threads);
/* Sees to it that `count` threads will look for work, as far as there are any. */
void pool_wake(uint32_t count);
/* Adds `count` threads if some are in commands that may wait, and none has taken up new work for
 * `patience_ns`: what they wait for may be a command that has no thread. */
void pool_grow_if_stuck(uint32_t count, uint64_t patience_ns);
/* Has the monitor thread call scheduler_review, seldom at the price of a wake-up. */
void pool_review_again(bool soon);
/* Tells the threads that spin, ours or not, that there is work. */
void pool_announce(void);

/* Brackets the time in which a thread, ours or not, runs a command. */
void pool_begin_work(bool is_pool_thread, bool may_wait);
void pool_end_work(bool is_pool_thread, bool may_wait);

/* For a thread that waits for `command`. Both release the lock meanwhile. The first spins briefly
 * if a core is free, and returns whether anything happened. */
bool pool_spin_for(const struct command *command);
void pool_sleep_for(struct command *command);
bool pool_has_spinning_waiter(void);
