/* A queue's CUDA stream. To run a command is only to issue it there, after which the next one of
 * the queue may follow at once. A thread that waits, or else a polling thread, sees it end. */
#pragma once

#include "runtime/commands/native/command.h"
#include "runtime/devices/cuda/native/card.h"

/* python: begin */
/* Both return a CUresult. A stream is given back when its queue has no commands left. */
int stream_take(struct card *card, struct queue *queue);
void stream_give_back(struct queue *queue);
/* python: end */

/* A CUDA event that tells when a command has ended, and if it is timed, one for its start. */
struct mark {
    void *start, *end;
    bool is_timed;
    uint64_t issued_ns;
    struct mark *next_spare;
};

struct card_stream {
    struct card *card;
    void *handle;
    struct command *oldest, *newest; /* of those that are issued and have not ended */
    uint32_t unmarked;               /* since the last mark */
    struct mark *spare_marks[2];     /* by `is_timed` */
    struct mark *reference;          /* the latest timed one that has ended, at `reference_ns` */
    uint64_t reference_ns;
    bool is_polled; /* one thread at a time ends its commands */
    bool is_listed;
    bool is_reversed; /* its latest reversible launch was */
    struct card_stream *next_spare, *next_listed;
};

/* For a class's `plan`. `may_block` is for a call of libcuda that waits for the card. */
struct work stream_plan(struct command *command, bool wants_time, bool may_block);
/* For its `run`. `issue` is called with the card's context current, and returns a CUresult. */
bool stream_issue(struct command *command, int (*issue)(struct command *, void *stream));
/* Its `issued`. */
void stream_adopt(struct command *command);
/* A queue class's `await`. */
bool stream_await(struct command *target);
/* Under the lock, after a fork. CUDA does not work in a child, so what was issued fails there. */
void streams_reset_in_child(void);
