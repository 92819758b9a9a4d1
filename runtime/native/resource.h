/* The count by which C keeps a Python object alive: see runtime/objects/resource.py. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* python: begin */
struct resource {
    /* acq_rel: whoever drops the last sees all that the other holders did. Python reads it
     * unordered only to word an error, or to skip a queue that is on its way out. */
    uint64_t pins;
};

/* Only Python pins a resource that may have no pins. */
void resource_pin(struct resource *resource);
/* True if that was the last pin. */
bool resource_unpin(struct resource *resource);
/* It acquires, so the caller may destroy a resource that has none. */
bool resource_has_pins(const struct resource *resource);
/* python: end */

/* Fails if the resource has no pins, as Python may then be destroying it. */
bool resource_try_pin(struct resource *resource);
/* Unpins, and tells Python if that was the last pin. */
void resource_drop(struct resource *resource);
