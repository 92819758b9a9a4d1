/* The room in a queue on the device, which children take up until they have run. */
#pragma once

#include "runtime/native/resource.h"

/* python: begin */
struct device_queue {
    struct resource resource;
    uint64_t size;
    uint64_t used; /* relaxed, as it guards no data */
};
/* python: end */

/* False if the queue is full. */
bool device_queue_take(struct device_queue *queue, uint64_t bytes);
void device_queue_give_back(struct device_queue *queue, uint64_t bytes);
/* The same, but a little stays with this thread for its next take, until device_queue_flush. So
 * threads that run small children do not all write to one counter. */
void device_queue_keep(struct device_queue *queue, uint64_t bytes);
void device_queue_flush(void);
