/* How platform.so starts the driver in _native.so. */
#pragma once
#include "icd/native/copies.h"
#include "lanecl_api.h"
#include "runtime/native/fork.h"

struct start_request {
    const char *folder; /* the driver's, see icd/home.py */
    const char *site;   /* the folder that holds the package */
    uintptr_t platform;
    copy_loader *load_copy;
};

/* Returns the driver's functions, or NULL and the reason. It is called once. */
typedef const struct dispatch *start_function(const struct start_request *, struct fork_hooks *,
                                              const char **problem);
