/* cl_khr_kernel_clock. Every scope reads the system's monotonic clock, in nanoseconds. */
#include "families.h"

#define CLOCK_MONOTONIC 1

int clock_gettime(int clock, private long *seconds_and_nanoseconds);

static __attribute__((noinline)) ulong now(void) {
    long time[2];
    clock_gettime(CLOCK_MONOTONIC, time);
    return time[0] * 1000000000 + time[1];
}

#define CLOCK(SCOPE)                                                                               \
    OVERLOAD ulong clock_read_##SCOPE(void) { return now(); }                                      \
    OVERLOAD uint2 clock_read_hilo_##SCOPE(void) { return as_uint2(now()); }
CLOCK(device) CLOCK(work_group) CLOCK(sub_group)
