/* Opens the rejoins at which work-items wait for others of their sub-group that wait for them.
 *
 * A kernel that has such rejoins reports every few rounds: see compiler/backends/cpu/standstill.py.
 * One is opened only after all threads that run commands have reported nothing but waiting for some
 * time, since any of them might otherwise end the wait.
 */
#pragma once

#include "runtime/tuning/native/code.h"

/* A thread's, at SCRATCH_STANDSTILL in its scratch memory. */
struct standstill {
    uint64_t (*report)(struct standstill *self, uint64_t news);
    struct code *code;
    struct variant *variant;
    uint64_t reported_ns, idle_ns, held_ns;
    uint64_t census; /* the last in which it was counted */
};

/* Returns the variant's open rejoins. */
uint64_t standstill_report(struct standstill *self, uint64_t news);
