/* The pool's threads: how they rest, and how they are woken. All of it needs scheduler_lock. */
#pragma once

#include "runtime/native/command.h"

void pool_configure(uint32_t threads);
/* Sees to it that `count` threads will look for work, as far as there are any. */
void pool_wake(uint32_t count);
/* Sees to it that some thread will look for work shortly, but seldom at the price of a wake-up. */
void pool_check_soon(void);
/* Tells the threads that spin, ours or not, that there is work. */
void pool_announce(void);

/* Brackets the time in which a thread, ours or not, runs a command. */
void pool_begin_work(bool is_pool_thread);
void pool_end_work(bool is_pool_thread);

/* For a thread that waits for `command`. Both release the lock meanwhile. The first spins briefly
 * if a core is free, and returns whether anything happened. */
bool pool_spin_for(const struct command *command);
void pool_sleep_for(struct command *command);
bool pool_has_spinning_waiter(void);
