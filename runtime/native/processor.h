/* What our C needs of the processor that the language does not offer. This is x86's. */
#pragma once

#include <xmmintrin.h>

enum {
    DEFAULT_FLOAT_MODE = 0x1F80, /* rounds to nearest, and traps on nothing */
    FLUSH_DENORMALS = 0x8040     /* results and operands */
};

#define float_mode() _mm_getcsr()
#define set_float_mode(mode) _mm_setcsr(mode)
#define pause_in_spin() _mm_pause()
