/* The clocks of events and of timed launches. */
#pragma once

#include <stdint.h>

/* python: begin */
uint64_t clock_ns(void);
/* python: end */

/* The time for which the calling thread has run. It costs a system call. */
uint64_t thread_cpu_ns(void);
