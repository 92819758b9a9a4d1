#include "runtime/devices/cuda/native/stream.h"

#include "runtime/native/clock.h"
#include "runtime/native/lock.h"
#include "runtime/scheduler/native/scheduler.h"
#include "runtime/scheduler/native/thread.h"
#include <stdlib.h>

enum {
    MOST_UNMARKED = 64,  /* so that commands end even if the stream is never idle */
    SPIN_NS = 20000000,  /* beyond this, the polling thread's delay is lost in the wait */
    POLL_NS = 20000,     /* the kernel's timer slack comes on top */
    RARE_POLL_NS = 500000, /* while the application enqueues, since libcuda has a lock too */
    HELD_NS = 300000,      /* a row that has not filled by then is issued */
    FEW_COMMANDS = 4,
    LINGER_NS = 50000000 /* waking the polling thread would double a launch's cost */
};

/* All under the lock. Streams are never freed, and stay listed once they have been used. */
static struct card_stream *listed;
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;
static bool poller_runs, poller_sleeps;
static uint64_t adoptions;

bool stream_take(struct card *card, struct queue *queue)
{
    runtime_lock();
    struct card_stream *stream = card->spare_streams;
    if (stream)
        card->spare_streams = stream->next_spare;
    runtime_unlock();
    if (!stream && (stream = calloc(1, sizeof *stream))) {
        stream->card = card;
        batch_reset(&stream->batch);
    }
    return (queue->stream = stream);
}

void stream_give_back(struct queue *queue)
{
    struct card_stream *stream = queue->stream;
    runtime_lock();
    stream->next_spare = stream->card->spare_streams;
    stream->card->spare_streams = stream;
    runtime_unlock();
}

static void spare(struct card_stream *stream, struct mark *mark)
{
    if (mark) {
        mark->next_spare = stream->spare_marks[mark->is_timed];
        stream->spare_marks[mark->is_timed] = mark;
    }
}

/* Without a mark, a command is seen to end only with a later one, or when all have. */
static struct work plan(struct command *command, bool needs_mark, bool is_timed, bool may_block)
{
    struct card_stream *stream = command->queue->stream;
    if (is_timed || needs_mark || ++stream->unmarked == MOST_UNMARKED) {
        struct mark *mark = stream->spare_marks[is_timed];
        if (mark)
            stream->spare_marks[is_timed] = mark->next_spare;
        else
            mark = calloc(1, sizeof *mark);
        if (mark)
            mark->is_timed = is_timed, mark->last_position = command->position;
        command->mark = mark;
        stream->unmarked = 0;
    }
    return (struct work){.count = 1,
                         .row = 1,
                         .cost_ns = may_block ? COST_UNKNOWN : 0,
                         .cost_is_certain = !may_block,
                         .may_wait = may_block};
}

struct work stream_plan(struct command *command, bool wants_time, bool may_block)
{
    struct card_stream *stream = command->queue->stream;
    batch_end_streak(&stream->batch);
    return plan(command, command->flags || !command->queue->in_order,
                wants_time || command->event.profiled, may_block);
}

struct work stream_plan_short(struct command *command, bool wants_time, enum admission *admission)
{
    struct card_stream *stream = command->queue->stream;
    *admission = ISSUE_ALONE;
    if (command->event.profiled || command->flags & COMMAND_HAS_EPILOGUE ||
        !command->queue->in_order || !__atomic_load_n(&stream->handle, __ATOMIC_ACQUIRE))
        return stream_plan(command, wants_time, false);
    bool row_has_mark = stream->unmarked < stream->batch.planned; /* one serves all of a row */
    *admission = batch_admit(&stream->batch, command);
    if (*admission >= HOLD)
        return plan(command, command->flags && !row_has_mark, false, false);
    return plan(command, command->flags, wants_time || *admission == ISSUE_TIMED, false);
}

static void issue_batch(struct card_stream *stream)
{
    batch_issue(&stream->batch, stream->card, __atomic_load_n(&stream->handle, __ATOMIC_ACQUIRE));
}

/* A queue is made without waiting for the card's context, so its stream comes later. */
static int open_stream(struct card_stream *stream)
{
    int result = 0;
    if (!__atomic_load_n(&stream->handle, __ATOMIC_ACQUIRE)) {
        void *handle;
        pthread_mutex_lock(&stream->batch.lock);
        if (!stream->handle && !(result = cuda.create_stream(&handle, CUDA_STREAM_NON_BLOCKING)))
            __atomic_store_n(&stream->handle, handle, __ATOMIC_RELEASE);
        pthread_mutex_unlock(&stream->batch.lock);
    }
    return result;
}

bool stream_issue(struct command *command, int (*issue)(struct command *, void *stream))
{
    struct card_stream *stream = command->queue->stream;
    struct mark *mark = command->mark;
    issue_batch(stream);
    int result = card_enter(stream->card);
    if (!result) {
        result = open_stream(stream);
        if (mark && mark->is_timed && !result) {
            mark->issued_ns = clock_ns();
            result = mark_record(&mark->start, true, stream->handle);
        }
        result = result ? result : issue(command, stream->handle);
        if (mark && !result)
            result = mark_record(&mark->end, mark->is_timed, stream->handle);
        card_leave();
    }
    if (result) {
        __atomic_store_n(&stream->card->failure, result, __ATOMIC_RELAXED);
        runtime_lock();
        spare(stream, mark);
        runtime_unlock();
    }
    return !result;
}

void stream_hold(struct command *command, const struct grid *grid, const uint64_t *words,
                 uint32_t word_count, bool is_last)
{
    struct card_stream *stream = command->queue->stream;
    if (!batch_add(&stream->batch, command, grid, words, word_count) || is_last)
        issue_batch(stream);
}

/* Under the lock, which it releases if anything is held. */
static void flush(struct card_stream *stream)
{
    batch_end_streak(&stream->batch);
    if (batch_holds(&stream->batch, stream->oldest ? stream->newest->position : 0)) {
        runtime_unlock();
        issue_batch(stream);
        runtime_lock();
    }
}

void stream_flush(struct queue *queue)
{
    flush(queue->stream);
}

struct span {
    uint64_t start_ns, length_ns;
};

static uint64_t ns_between(void *earlier, void *later)
{
    float ms;
    return cuda.elapsed_ms(&ms, earlier, later) || ms < 0 ? 0 : (uint64_t)(ms * 1e6);
}

/* The card only tells differences. A command started when it was issued, unless the timed one
 * before it had yet to end. */
static struct span measure(const struct card_stream *stream, const struct mark *mark)
{
    struct span span = {mark->issued_ns, ns_between(mark->start, mark->end)};
    if (stream->reference && stream->reference_ns > mark->issued_ns)
        span.start_ns = stream->reference_ns + ns_between(stream->reference->end, mark->start);
    uint64_t latest = clock_ns() - span.length_ns;
    span.start_ns = span.start_ns < latest ? span.start_ns : latest;
    return span;
}

static void end_oldest(struct card_stream *stream, int result, struct span span)
{
    struct command *command = stream->oldest;
    struct mark *mark = command->mark;
    stream->oldest = command->next_issued;
    if (result) {
        __atomic_store_n(&stream->card->failure, result, __ATOMIC_RELAXED);
        command->failure = STATUS_OUT_OF_RESOURCES;
    } else if (mark && mark->is_timed) {
        uint64_t *times = command->event.times;
        if (span.start_ns < times[MOMENT_SUBMITTED])
            span.start_ns = times[MOMENT_SUBMITTED];
        times[MOMENT_STARTED] = span.start_ns;
        times[MOMENT_ENDED] = stream->reference_ns = span.start_ns + span.length_ns;
        if (command->class->account)
            command->class->account(command, span.length_ns);
        struct mark *outdated = stream->reference;
        stream->reference = mark;
        mark = outdated;
    }
    spare(stream, mark);
    command_finish(command);
    if (stream->oldest)
        command_start(stream->oldest);
}

/* Whether the card has passed `last`. To ask an event over and over is quicker than to ask the
 * stream, unless the call that issued `last` has done the waiting. */
static int ask(struct card_stream *stream, const struct command *last, uint64_t deadline)
{
    if (!last->mark && (!deadline || last->job.work.may_wait))
        return cuda.query_stream(stream->handle);
    int result = last->mark ? 0 : mark_record(&stream->tail, false, stream->handle);
    if (!result)
        do
            result = cuda.query_event(last->mark ? last->mark->end : stream->tail);
        while (result == CUDA_ERROR_NOT_READY && clock_ns() < deadline);
    return result;
}

/* Ends the commands up to the first mark, if the card passes it by the deadline, which may be 0.
 * Releases the lock to ask. */
static bool poll_stream(struct card_stream *stream, uint64_t deadline)
{
    struct command *last = stream->oldest;
    bool may_ask = last && !stream->is_polled;
    while (may_ask && !last->mark && last->next_issued)
        last = last->next_issued;
    may_ask = may_ask && !batch_holds(&stream->batch, last->position);
    stream->is_polled |= may_ask;
    runtime_unlock();

    struct span span = {0};
    int result = may_ask ? card_enter(stream->card) : CUDA_ERROR_NOT_READY;
    if (!result) {
        const struct mark *mark = last->mark;
        result = ask(stream, last, deadline);
        if (!result && mark && mark->is_timed)
            span = measure(stream, mark);
        card_leave();
    }

    runtime_lock();
    stream->is_polled &= !may_ask;
    if (result == CUDA_ERROR_NOT_READY)
        return false;
    uint64_t covered = last->mark ? last->mark->last_position : 0;
    while (stream->oldest != last)
        end_oldest(stream, result, span);
    uint64_t position = last->position;
    do
        end_oldest(stream, result, span);
    while (position++ < covered && stream->oldest && stream->oldest->position <= covered);
    scheduler_take_ready();
    return true;
}

bool stream_await(struct command *target)
{
    struct card_stream *stream = target->queue->stream;
    uint64_t deadline = clock_ns() + SPIN_NS;
    for (struct card_stream *each = listed; each; each = each->next_listed)
        if (each == stream || (!target->is_issued && each->oldest)) /* It may wait for any. */
            flush(each);
    while (stream->oldest && clock_ns() < deadline)
        if (poll_stream(stream, target->is_issued ? deadline : 0) || command_status(target) <= STATUS_COMPLETE)
            return true;
    return command_status(target) <= STATUS_COMPLETE;
}

static void *poll_all(void *unused)
{
    runtime_lock();
    for (uint64_t seen = 0, busy_ns = 0;;) {
        bool is_busy = seen != adoptions;
        uint64_t pause_ns = adoptions - seen > FEW_COMMANDS ? RARE_POLL_NS : POLL_NS;
        seen = adoptions;
        for (struct card_stream *each = listed; each; each = each->next_listed) {
            if (each->oldest && clock_ns() - each->batch.opened_ns > HELD_NS)
                flush(each);
            while (each->oldest && poll_stream(each, 0)) {}
            is_busy |= each->oldest != NULL;
        }
        uint64_t now = clock_ns();
        busy_ns = is_busy || seen != adoptions ? now : busy_ns;
        poller_sleeps = now - busy_ns > LINGER_NS;
        runtime_wait(&has_work, poller_sleeps ? 0 : now + pause_ns);
    }
    return unused;
}

void stream_adopt(struct command *command)
{
    struct card_stream *stream = command->queue->stream;
    *(stream->oldest ? &stream->newest->next_issued : &stream->oldest) = command;
    stream->newest = command;
    command_start(stream->oldest);
    stream->batch.latest_ns = clock_ns();
    adoptions++;
    if (!stream->is_listed) {
        stream->is_listed = true;
        stream->next_listed = listed;
        listed = stream;
    }
    poller_runs = poller_runs || thread_start(poll_all, NULL);
    if (poller_sleeps)
        pthread_cond_signal(&has_work);
    poller_sleeps = false;
}

void streams_reset_in_child(void)
{
    cards_reset_in_child();
    poller_runs = poller_sleeps = false;
    has_work = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    for (struct card_stream *each = listed; each; each = each->next_listed) {
        each->is_polled = false;
        batch_reset(&each->batch);
        while (each->oldest)
            end_oldest(each, CUDA_ERROR_NOT_INITIALIZED, (struct span){0});
    }
}
