/* Runs the commands that are ready, on the pool's threads and on threads that wait.
 * One lock guards the pool, the command graph and the variant tables. */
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

/* The rest needs the lock. */

enum summons {
    SUMMON_NOW,         /* a thread for everything */
    SUMMON_UNHURRIED,   /* small commands can wait a moment for a thread that is awake anyway */
    SUMMON_BUT_ONE_SEAT /* and so can the last seat of a short command */
};

/* The command has nothing to wait for but threads. */
void scheduler_offer(struct command *command, struct work work);
void scheduler_summon(enum summons summons);
/* For a command that the application has just enqueued, and that has not ended. */
void scheduler_dispatch(struct command *command);
/* Lends the calling pool thread to the oldest command that has a seat for it, if there is one. */
bool scheduler_serve(bool has_just_served);
/* The monitor's round: finds threads for the commands that have not started, or do not end. */
void scheduler_review(void);
/* After a fork: the parent runs the commands that were ready. */
void scheduler_forget_offers(void);
