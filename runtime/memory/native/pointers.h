/* The memory that kernels reach by pointers, by address: what a launch's pointer leads into. */
#pragma once

#include "runtime/native/resource.h"

/* python: begin */
/* The ranges of one context do not overlap. False if memory ran out. */
bool pointers_add(uintptr_t context, uintptr_t address, uint64_t size, struct resource *owner,
                  bool is_block);
void pointers_remove(uintptr_t context, uintptr_t address);
/* The start of the range that holds `address`, or 0. */
uintptr_t pointers_base(uintptr_t context, uintptr_t address);
/* python: end */

/* As pointers_pin. It takes the lock only in a process that has such memory. */
struct resource *pointers_lock_and_pin(uintptr_t context, uintptr_t address);

/* The rest needs the lock. */

/* As pointers_add and pointers_remove. */
bool pointers_insert(uintptr_t context, uintptr_t address, uint64_t size, struct resource *owner,
                     bool is_block);
void pointers_erase(uintptr_t context, uintptr_t address);
/* The owner of the range that holds `address`, if that is a block; or NULL. */
struct block *pointers_block(uintptr_t context, uintptr_t address);
/* The owner of the range that holds `address`, pinned; or NULL. */
struct resource *pointers_pin(uintptr_t context, uintptr_t address);
