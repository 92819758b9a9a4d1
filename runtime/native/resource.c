#include "runtime/native/resource.h"

#include "runtime/native/channel.h"

void resource_pin(struct resource *resource)
{
    __atomic_add_fetch(&resource->pins, 1, __ATOMIC_ACQ_REL);
}

bool resource_unpin(struct resource *resource)
{
    return __atomic_sub_fetch(&resource->pins, 1, __ATOMIC_ACQ_REL) == 0;
}

bool resource_has_pins(const struct resource *resource)
{
    return __atomic_load_n(&resource->pins, __ATOMIC_ACQUIRE);
}

bool resource_try_pin(struct resource *resource)
{
    uint64_t pins = __atomic_load_n(&resource->pins, __ATOMIC_RELAXED);
    while (pins && !__atomic_compare_exchange_n(&resource->pins, &pins, pins + 1, true,
                                                __ATOMIC_ACQ_REL, __ATOMIC_RELAXED))
        continue;
    return pins;
}

void resource_drop(struct resource *resource)
{
    if (resource_unpin(resource))
        channel_post(CHANNEL_UNPINNED, (uintptr_t)resource);
}
