/* Queues of tokens from C to the threads that wait on them. C never calls Python. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* python: begin */
enum channel {
    CHANNEL_UNPINNED,  /* a struct resource that no command needs any more */
    CHANNEL_WATCHERS,  /* the token of a watcher whose status was reached */
    CHANNEL_EPILOGUES, /* a struct command that has run, and waits for command_conclude */
    CHANNEL_TUNING,    /* a struct code that is hot, or one of whose trials is over */
    CHANNEL_CHILDREN,  /* a struct node that waits for node_resume */
    CHANNEL_COUNT
};

/* False if memory ran out. */
bool channel_post(enum channel channel, uintptr_t token);
uintptr_t channel_receive(enum channel channel);
/* Waits a few milliseconds at most, until few of the tokens posted so far are left. */
void channel_let_catch_up(enum channel channel);

/* A thread that is started between these two never gets the application's signals. */
void signals_block(void);
void signals_restore(void);
/* python: end */

void channels_lock(void);
void channels_unlock(void);
void channels_reset_in_child(void);
