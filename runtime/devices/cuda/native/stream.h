/* A queue's CUDA stream. To run a command is only to issue it there, after which the next one of
 * the queue may follow at once. A thread that waits, or else a polling thread, sees it end. */
#pragma once

#include "runtime/commands/native/command.h"
#include "runtime/devices/cuda/native/batch.h"
#include "runtime/devices/cuda/native/mark.h"

/* python: begin */
/* False if memory ran out. A stream is given back when its queue has no commands left. */
bool stream_take(struct card *card, struct queue *queue);
void stream_give_back(struct queue *queue);
/* python: end */

struct card_stream {
    struct card *card;
    void *handle; /* NULL until a command is issued; release and acquire */
    struct command *oldest, *newest; /* of those that are issued and have not ended */
    void *tail;                      /* an event behind them all, for the thread that polls */
    uint32_t unmarked;               /* since the last mark */
    struct mark *spare_marks[2];     /* by `is_timed` */
    struct mark *reference;          /* the latest timed one that has ended, at `reference_ns` */
    uint64_t reference_ns;
    bool is_polled; /* one thread at a time ends its commands */
    bool is_listed;
    bool is_reversed; /* its latest reversible launch was */
    struct card_stream *next_spare, *next_listed;
    struct batch batch;
};

/* For a class's `plan`. `may_block` is for a call of libcuda that waits for the card. */
struct work stream_plan(struct command *command, bool wants_time, bool may_block);
/* The same for a launch that is short enough to be held in the batch. */
struct work stream_plan_short(struct command *command, bool wants_time, enum admission *admission);
/* For its `run`. `issue` is called with the card's context current, and returns a CUresult. */
bool stream_issue(struct command *command, int (*issue)(struct command *, void *stream));
/* In its place, for a launch that is to be held. */
void stream_hold(struct command *command, const struct grid *grid, const uint64_t *words,
                 uint32_t word_count, bool is_last);
/* Its `issued`. */
void stream_adopt(struct command *command);
/* A queue class's `await` and `flush`. */
bool stream_await(struct command *target);
void stream_flush(struct queue *queue);
/* Under the lock, after a fork. CUDA does not work in a child, so what was issued fails there. */
void streams_reset_in_child(void);
