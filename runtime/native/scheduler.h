/* The thread pool, and waiting. One lock guards it, the command graph and the variant tables. */
#pragma once

#include "runtime/native/command.h"

/* python: begin */
/* Call it once, before the first command. Threads start when they are first needed. */
void scheduler_configure(uint32_t threads);
void scheduler_lock(void);
void scheduler_unlock(void);
/* Starts the small commands that were left for a waiting thread. */
void scheduler_flush(void);
/* These two run pending work on the calling thread. The first returns the final status. */
int32_t command_wait(struct command *command);
void queue_finish(struct queue *queue);
/* Runs a command outside any queue, waits for it and releases it. */
void command_run_now(struct command *command);
uint64_t clock_ns(void);
/* python: end */

/* Under the lock. A command that is `offered` has nothing to wait for but a thread. */
void scheduler_offer(struct command *command, struct work work);
/* Finds threads for what was offered. `caller_joins` if the caller is about to wait for it. */
void scheduler_summon(bool caller_joins);
