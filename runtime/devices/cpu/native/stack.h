/* Runs a function on a stack that the caller provides. */
#pragma once

#include <stddef.h>

void call_on_stack(void (*function)(void *), void *argument, char *stack, size_t size);
