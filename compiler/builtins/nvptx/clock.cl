/* cl_khr_kernel_clock: the card's nanoseconds, or the cycles of a group's own processor. */
#include "card.h"

ulong nanoseconds(void) INTRINSIC("read.ptx.sreg.globaltimer");
ulong cycles(void) INTRINSIC("read.ptx.sreg.clock64");

#define CLOCK(SCOPE, now)                                                                          \
    OVERLOAD ulong clock_read_##SCOPE(void) { return now(); }                                      \
    OVERLOAD uint2 clock_read_hilo_##SCOPE(void) { return as_uint2(now()); }
CLOCK(device, nanoseconds) CLOCK(work_group, cycles) CLOCK(sub_group, cycles)
