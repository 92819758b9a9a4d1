/* Deals a command's pieces out to threads, with no lock and no common counter.
 *
 * Each seat starts with an equal, contiguous share in a cache line of its own. Its thread takes
 * from the front; one that runs dry moves the back half of another share into its own.
 */
#pragma once

#include "runtime/native/command.h"

/* For the pieces from `first` on. NULL if memory ran out; free() it. */
struct shares *shares_create(struct work work, uint64_t first, uint32_t seats);
/* Under the lock: `wish` modulo the seats if that is vacant, or else another seat. */
uint32_t shares_take_seat(struct shares *shares, uint32_t wish);
/* False when nothing is left but what other threads have in hand. */
bool shares_next(struct shares *shares, uint32_t seat, uint64_t *first, uint64_t *end);
