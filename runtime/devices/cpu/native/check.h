/* Lets checked launches take turns at the shadow memory. */
#pragma once

#include <stdint.h>

/* python: begin */
/* How State starts in compiler/builtins/common/check/state.h. */
struct check_state {
    uint64_t epoch, epochs, group_epochs, read_distance, zero, nonce, shadow, shadow_bytes;
    uint32_t object_count, has_unknown_memory, finding_count, ran_out_of_epochs;
    uint16_t runs_alone, takes_turns;
    uint32_t block_count;
};
/* python: end */

/* Waits for the launch's turn, and gives it epochs later than any in the shadow memory. */
void check_begin(struct check_state *state);
void check_end(void);
