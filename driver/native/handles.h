/* The objects that the application's handles point at. */
#pragma once

#include "lanecl_api.h"
#include "runtime/native/slab.h"

/* python: begin */
enum handle_kind {
    HANDLE_FREE,
    HANDLE_DEVICE,
    HANDLE_CONTEXT,
    HANDLE_QUEUE,
    HANDLE_DEVICE_QUEUE,
    HANDLE_MEMORY,
    HANDLE_SAMPLER,
    HANDLE_PROGRAM,
    HANDLE_KERNEL,
    HANDLE_EVENT,
    HANDLE_COMMAND_BUFFER,
    HANDLE_MUTABLE_COMMAND
};

/* It starts with no references. 0 if memory ran out. */
uintptr_t handle_create(enum handle_kind kind, void *native, uintptr_t context);
void handle_destroy(uintptr_t handle);
/* NULL unless `handle` is a live one of that kind. Any value is safe to pass. */
void *handle_native(uintptr_t handle, enum handle_kind kind);
/* What it was created with, also once it is destroyed; 0 if it is not one of ours. */
uintptr_t handle_context(uintptr_t handle);
/* The application's references. Both changes return the count before; 0 stays 0 on release. */
uint32_t handle_references(uintptr_t handle);
uint32_t handle_retain(uintptr_t handle);
uint32_t handle_release(uintptr_t handle);
/* Keeps a query's answer that will never change, for the fast paths. `device` may be 0. */
void handle_remember(uintptr_t handle, uintptr_t device, uint32_t name, const char *data,
                     size_t size);
/* python: end */

struct answer {
    struct answer *next;
    uintptr_t device;
    uint32_t name;
    size_t size;
    char data[];
};

/* Adds to the application's references, unless it has none before or would have none after. */
bool handle_change_if_held(uintptr_t handle, int32_t change);
/* NULL unless it is remembered. `handle` must be live. */
const struct answer *handle_answer(uintptr_t handle, uintptr_t device, uint32_t name);

/* All but `references` and `answers` is written before the application has the handle, or after it
 * has given it up. So whatever passes the handle to another thread orders that too. */
struct handle {
    struct icd_object for_loader;
    enum handle_kind kind;
    uint32_t references; /* a release is acq_rel, so the last one sees all that others did */
    void *native;
    uintptr_t context;
    struct answer *answers; /* a list that only grows: release and acquire */
    void *slab_link;
};

extern struct slab handle_slab;

/* handle_native, for the fast paths. */
static inline void *native_of(uintptr_t handle, enum handle_kind kind)
{
    const struct handle *record = (const struct handle *)handle;
    bool valid = slab_holds(&handle_slab, handle, sizeof *record) && record->kind == kind;
    return valid ? record->native : NULL;
}
