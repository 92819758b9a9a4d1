#include "runtime/devices/cuda/native/batch.h"

#include "runtime/devices/cuda/native/mark.h"
#include "runtime/native/clock.h"
#include <string.h>

enum {
    LEADING_LAUNCHES = 4, /* they go at once, so that a few launches and a wait lose no time */
    LONGEST_GAP_NS = 15000, /* a slower application would leave the card idle while a row fills */
    TIMED_ROW_INTERVAL = 61 /* such a row goes one by one, so that tuning sees every kernel */
};

void batch_reset(struct batch *batch)
{
    batch->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    batch->held_from = UINT64_MAX;
    batch->count = 0;
    batch_end_streak(batch);
}

void batch_end_streak(struct batch *batch)
{
    batch->streak = batch->planned = 0;
}

enum admission batch_admit(struct batch *batch, const struct command *command)
{
    /* A command buffer's steps are all there, so nothing is waited for by holding them. */
    bool is_step = !command->event.owner;
    if (!batch->planned) {
        batch->opened_ns = clock_ns();
        if (batch->opened_ns - batch->latest_ns > LONGEST_GAP_NS)
            batch->streak = 0;
        if (batch->streak < LEADING_LAUNCHES && !is_step) {
            batch->streak++;
            return ISSUE_ALONE;
        }
        batch->rows++;
    }
    const struct command *later = command->later;
    bool is_last = ++batch->planned >= (is_step ? LONGEST_ROW : USUAL_ROW) ||
                   (later && later->class != command->class);
    if (is_last)
        batch->planned = 0;
    return batch->rows % TIMED_ROW_INTERVAL == 0 ? ISSUE_TIMED : is_last ? HOLD_AS_LAST : HOLD;
}

bool batch_holds(const struct batch *batch, uint64_t position)
{
    return __atomic_load_n(&batch->held_from, __ATOMIC_ACQUIRE) <= position;
}

bool batch_add(struct batch *batch, struct command *command, const struct grid *grid,
               const uint64_t *words, uint32_t word_count)
{
    pthread_mutex_lock(&batch->lock);
    if (!batch->count)
        __atomic_store_n(&batch->held_from, command->position, __ATOMIC_RELEASE);
    struct stored_grid *stored = &batch->row[batch->count];
    stored->grid = *grid;
    stored->word_count = word_count;
    memcpy(stored->words, words, word_count * sizeof *words);
    batch->commands[batch->count++] = command;
    bool has_room = batch->count < LONGEST_ROW;
    pthread_mutex_unlock(&batch->lock);
    return has_room;
}

static int issue_held(struct batch *batch, struct card *card, void *stream)
{
    int result = grids_start(&batch->graphs, card, batch->row, batch->count, stream);
    for (uint32_t i = 0; i < batch->count; i++) {
        struct mark *mark = batch->commands[i]->mark;
        if (mark) { /* Even after a failure, or it would tell of its earlier use. */
            mark->last_position = batch->commands[batch->count - 1]->position;
            int recorded = mark_record(&mark->end, false, stream);
            result = result ? result : recorded;
        }
    }
    return result;
}

void batch_issue(struct batch *batch, struct card *card, void *stream)
{
    if (!batch_holds(batch, UINT64_MAX - 1))
        return;
    pthread_mutex_lock(&batch->lock);
    int result = batch->count ? card_enter(card) : 0;
    if (batch->count && !result) {
        result = issue_held(batch, card, stream);
        card_leave();
    }
    if (result) {
        __atomic_store_n(&card->failure, result, __ATOMIC_RELAXED);
        for (uint32_t i = 0; i < batch->count; i++)
            batch->commands[i]->failure = STATUS_OUT_OF_RESOURCES;
    }
    batch->count = 0;
    __atomic_store_n(&batch->held_from, UINT64_MAX, __ATOMIC_RELEASE);
    pthread_mutex_unlock(&batch->lock);
}
