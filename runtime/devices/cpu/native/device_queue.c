#include "runtime/devices/cpu/native/device_queue.h"

#include <stddef.h>

enum { KEPT_FRACTION = 1024 }; /* of the queue, by each thread */

static __thread struct {
    struct device_queue *queue;
    uint64_t bytes;
} kept;

bool device_queue_take(struct device_queue *queue, uint64_t bytes)
{
    if (kept.queue == queue && kept.bytes >= bytes) {
        kept.bytes -= bytes;
        return true;
    }
    uint64_t used = __atomic_load_n(&queue->used, __ATOMIC_RELAXED);
    do {
        if (used + bytes > queue->size)
            return false;
    } while (!__atomic_compare_exchange_n(&queue->used, &used, used + bytes, true, __ATOMIC_RELAXED,
                                          __ATOMIC_RELAXED));
    return true;
}

void device_queue_give_back(struct device_queue *queue, uint64_t bytes)
{
    __atomic_sub_fetch(&queue->used, bytes, __ATOMIC_RELAXED);
}

void device_queue_keep(struct device_queue *queue, uint64_t bytes)
{
    if (kept.queue != queue)
        device_queue_flush();
    kept.queue = queue;
    kept.bytes += bytes;
    if (kept.bytes > queue->size / KEPT_FRACTION)
        device_queue_flush();
}

void device_queue_flush(void)
{
    if (kept.bytes)
        device_queue_give_back(kept.queue, kept.bytes);
    kept.queue = NULL;
    kept.bytes = 0;
}
