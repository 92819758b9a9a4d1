/* Event callbacks. They run without Python, whose lock their one thread would win too seldom to
 * keep up with an application of many. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* python: begin */
/* Holds a reference to `event` until the call has returned. False if memory ran out. */
bool callback_add(uintptr_t event, int32_t status, uintptr_t function, uintptr_t data);
/* Runs them as they fall due. It never returns. */
void callbacks_serve(void);
/* python: end */
