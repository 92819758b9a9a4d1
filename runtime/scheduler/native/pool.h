/* The pool's threads and their monitor: how they rest, and how they are woken.
 * It knows nothing of commands. All of it needs the lock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { SPIN_NS = 50000 }; /* how long a thread looks out for more work before it sleeps */

struct pool_client {
    /* Gives the calling pool thread something to do. False if there was nothing. */
    bool (*serve)(bool has_just_served);
    /* Called by the monitor thread, after pool_review_again. */
    void (*review)(void);
};

void pool_configure(uint32_t threads, struct pool_client client);
uint32_t pool_size(void);
/* Forgets all threads, as a forked child must. */
void pool_reset(void);
/* Sees to it that `count` threads will look for work, as far as there are any. */
void pool_wake(uint32_t count);
/* The same for one thread, which may be one more than there are cores. */
void pool_wake_spare(void);
/* Adds `count` threads if some are in commands that may wait, and none has taken up new work for
 * `patience_ns`: what they wait for may be a command that has no thread. */
void pool_grow_if_stuck(uint32_t count, uint64_t patience_ns);
/* Has the monitor thread call `review`, seldom at the price of a wake-up. */
void pool_review_again(bool soon);
/* Tells the threads that spin, ours or not, that there is work. A recall also reaches those that
 * spin elsewhere, and watch pool_recalls, which needs no lock. */
void pool_announce(bool is_recall);
uint32_t pool_recalls(void);
/* Whether the calling pool thread, by spinning, takes no core from a thread that needs it. */
bool pool_may_spin(bool has_work);

/* Brackets the time in which a thread, ours or not, runs a command. */
void pool_begin_work(bool is_pool_thread, bool may_wait);
void pool_end_work(bool is_pool_thread, bool may_wait);
uint32_t pool_working(void);

/* For an application's thread: if a core is free, releases the lock and spins briefly until the
 * status is 0 or less. True if work was announced meanwhile. */
bool pool_spin_for(const int32_t *status);
bool pool_has_spinning_waiter(void);
