/* What each generated python_clFoo does around its call into Python. */
#pragma once
#include "runtime/native/processor.h"
#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>

struct host_state {
    float_state float_mode;
    int error_number;
};

static inline struct host_state save_host_state(void) {
    struct host_state state = {float_mode(), errno};
    /* The host may trap on floating-point exceptions, or round another way. */
    set_float_mode(DEFAULT_FLOAT_MODE);
    return state;
}

static inline void restore_host_state(const struct host_state *state) {
    set_float_mode(state->float_mode);
    errno = state->error_number;
}

/* Holds until the end of the enclosing block. */
#define ENTER_PYTHON \
    struct host_state host __attribute__((cleanup(restore_host_state), unused)) = save_host_state()

#ifdef _CFFI_
static int bind_entry_point(const char *name);

/* A function's module of the driver is imported on its first call, to keep the start short. */
static inline bool is_bound(atomic_bool *bound, const char *name) {
    /* Acquire and release, so that other threads see what binding has written. */
    if (atomic_load_explicit(bound, memory_order_acquire)) return true;
    if (!bind_entry_point(name)) return false;
    atomic_store_explicit(bound, true, memory_order_release);
    return true;
}
#endif
