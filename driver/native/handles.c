#include "driver/native/handles.h"

#include <stdlib.h>
#include <string.h>

struct slab handle_slab = {.record_bytes = sizeof(struct handle)};

uintptr_t handle_create(enum handle_kind kind, void *native, uintptr_t context)
{
    struct handle *record = slab_allocate(&handle_slab);
    if (record)
        *record = (struct handle){.kind = kind, .native = native, .context = context};
    if (record && lanecl_platform) /* There is none if a tool imports the driver. */
        record->for_loader = *(const struct icd_object *)lanecl_platform;
    return (uintptr_t)record;
}

void handle_destroy(uintptr_t handle)
{
    struct handle *record = (struct handle *)handle;
    record->kind = HANDLE_FREE;
    for (struct answer *each = record->answers, *next; each; each = next) {
        next = each->next;
        free(each);
    }
    slab_free(&handle_slab, record);
}

const struct answer *handle_answer(uintptr_t handle, uintptr_t device, uint32_t name)
{
    const struct handle *record = (const struct handle *)handle;
    const struct answer *each = __atomic_load_n(&record->answers, __ATOMIC_ACQUIRE);
    while (each && (each->name != name || each->device != device))
        each = each->next;
    return each;
}

void handle_remember(uintptr_t handle, uintptr_t device, uint32_t name, const char *data,
                     size_t size)
{
    struct answer **first = &((struct handle *)handle)->answers;
    struct answer *made = handle_answer(handle, device, name) ? NULL : malloc(sizeof *made + size);
    if (!made)
        return;
    *made = (struct answer){__atomic_load_n(first, __ATOMIC_RELAXED), device, name, size};
    memcpy(made->data, data, size);
    while (!__atomic_compare_exchange_n(first, &made->next, made, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
        continue;
}

void *handle_native(uintptr_t handle, enum handle_kind kind)
{
    return native_of(handle, kind);
}

uintptr_t handle_context(uintptr_t handle)
{
    const struct handle *record = (const struct handle *)handle;
    return slab_holds(&handle_slab, handle, sizeof *record) ? record->context : 0;
}

uint32_t handle_references(uintptr_t handle)
{
    return __atomic_load_n(&((struct handle *)handle)->references, __ATOMIC_RELAXED);
}

uint32_t handle_retain(uintptr_t handle)
{
    return __atomic_fetch_add(&((struct handle *)handle)->references, 1, __ATOMIC_RELAXED);
}

/* Changes the count only if it is above `least`. Returns what it was. */
static uint32_t change_if_above(uintptr_t handle, uint32_t least, int32_t change)
{
    uint32_t count = handle_references(handle);
    while (count > least &&
           !__atomic_compare_exchange_n(&((struct handle *)handle)->references, &count,
                                        count + change, true, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED))
        continue;
    return count;
}

uint32_t handle_release(uintptr_t handle)
{
    return change_if_above(handle, 0, -1);
}

bool handle_change_if_held(uintptr_t handle, int32_t change)
{
    uint32_t least = change < 0 ? -change : 0;
    return change_if_above(handle, least, change) > least;
}
