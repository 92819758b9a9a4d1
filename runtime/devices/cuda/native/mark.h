/* A CUDA event that tells when a command has ended, and if it is timed, one for its start. */
#pragma once

#include "runtime/devices/cuda/native/card.h"

struct mark {
    void *start, *end;
    bool is_timed;
    uint64_t issued_ns;
    uint64_t last_position; /* in the queue, of the commands that it stands behind */
    struct mark *next_spare;
};

static inline int mark_record(void **event, bool is_timed, void *stream)
{
    int result = *event ? 0 : cuda.create_event(event, is_timed ? 0 : CUDA_EVENT_DISABLE_TIMING);
    return result ? result : cuda.record_event(*event, stream);
}
