/* The runtime's part in a fork. liblanecl.so holds the one pthread_atfork that leads here. */
#pragma once

#include <pthread.h>

struct fork_hooks {
    void (*before)(void), (*in_parent)(void), (*in_child)(void);
};

extern const struct fork_hooks runtime_fork_hooks;

/* Held around dlopen and dlclose: glibc leaves a lock of theirs taken in a forked child. */
extern pthread_mutex_t loading_lock;
