/* Runs the commands that are ready, on the pool's threads and on threads that wait. */
#pragma once

#include "runtime/commands/native/command.h"

/* python: begin */
/* Call it once, before the first command. Threads start when they are first needed. */
void scheduler_configure(uint32_t threads);
/* Ends a user event or an epilogue. False if it has ended already. */
bool command_conclude(struct command *command, int32_t status);
/* Starts the small commands that were left for a waiting thread. */
void scheduler_flush(void);
/* The same, and those that the queue's device holds back. */
void queue_flush(struct queue *queue);
/* These two run pending work on the calling thread. The first returns the final status. */
int32_t command_wait(struct command *command);
void queue_finish(struct queue *queue);
/* Runs a command outside any queue, waits for it and releases it. */
void command_run_now(struct command *command);
/* The same in a queue of the runtime's own. Returns the final status. */
int32_t queue_run_now(struct queue *queue, struct command *command);
/* python: end */

/* False if memory ran out, and then nothing has changed. The caller keeps its reference. */
bool queue_submit(struct queue *queue, struct command *command, uint32_t count,
                  struct command *const *prerequisites, bool will_wait);
/* Under the lock, after commands have ended outside the scheduler. */
void scheduler_take_ready(void);
/* Under the lock, after a fork. The commands that were ready or running fail in the child. */
void scheduler_reset_in_child(void);
