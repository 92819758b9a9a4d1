/* Deals a command's pieces out to threads, with no lock and no common counter.
 *
 * Each seat starts with an equal, contiguous share in a cache line of its own. Its thread takes
 * from the front; one that runs dry moves the back half of another share into its own.
 *
 * If pieces may wait for each other, all start in the first thread's share, and are taken one at a
 * time. So the lowest unfinished piece is always running, and any other that has not started can
 * go to a new thread.
 */
#pragma once

#include "runtime/native/command.h"

/* Deals the pieces from `first` on to `seats` of the `most_seats`.
 * NULL if memory ran out; free() it. */
struct shares *shares_create(struct work work, uint64_t first, uint32_t seats,
                             uint32_t most_seats);
/* Under the lock: `wish` modulo the dealt seats if that is vacant, or else another seat. */
uint32_t shares_take_seat(struct shares *shares, uint32_t wish);
/* False when nothing is left but what other threads have in hand. */
bool shares_next(struct shares *shares, uint32_t seat, uint64_t *first, uint64_t *end);
