/* Deals a command's pieces out to threads, with no lock and no common counter.
 *
 * Each thread starts with an equal, contiguous share in a cache line of its own. It takes
 * from the front; one that runs dry moves the back half of another share into its own.
 *
 * If pieces may wait for each other, all start in the first thread's share, and are taken one at a
 * time. So the lowest unfinished piece is always running, and any other that has not started can
 * go to a new thread.
 */
#pragma once

#include "runtime/commands/native/command.h"

/* Deals the pieces from `first` on to `threads` of the `most_threads`.
 * NULL if memory ran out; free() it. */
struct shares *shares_create(struct work work, uint64_t first, uint32_t threads,
                             uint32_t most_threads);
/* Under the lock: `wish` modulo the dealt shares if that is free, or else another share. */
uint32_t shares_assign(struct shares *shares, uint32_t wish);
/* False when nothing is left but what other threads have in hand. */
bool shares_next(struct shares *shares, uint32_t index, uint64_t *first, uint64_t *end);
