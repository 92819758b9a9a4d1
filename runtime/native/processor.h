/* What our C needs of the processor that the language does not offer.
 *
 * A float_state holds the floating-point controls and the flags of exceptions. DEFAULT_FLOAT_MODE
 * rounds to nearest and traps on nothing, and FLUSH_DENORMALS covers results and operands.
 */
#pragma once

#if defined __x86_64__

#include <xmmintrin.h>

typedef unsigned float_state; /* MXCSR */
enum { DEFAULT_FLOAT_MODE = 0x1F80, FLUSH_DENORMALS = 0x8040 };

#define float_mode() _mm_getcsr()
#define set_float_mode(mode) _mm_setcsr(mode)
#define pause_in_spin() _mm_pause()

#elif defined __aarch64__

typedef unsigned long float_state; /* FPCR, with FPSR in the upper half */
enum { DEFAULT_FLOAT_MODE = 0, FLUSH_DENORMALS = 1 << 24 };

static inline float_state float_mode(void)
{
    float_state controls, flags;
    __asm__ volatile("mrs %0, fpcr; mrs %1, fpsr" : "=r"(controls), "=r"(flags) : : "memory");
    return controls | flags << 32;
}

/* Writing either register can drain the pipeline, so only one that changes is written. */
static inline void set_float_mode(float_state mode)
{
    float_state changes = mode ^ float_mode();
    if (changes & 0xFFFFFFFF)
        __asm__ volatile("msr fpcr, %0" : : "r"(mode & 0xFFFFFFFF) : "memory");
    if (changes >> 32)
        __asm__ volatile("msr fpsr, %0" : : "r"(mode >> 32) : "memory");
}

/* Most cores take no time over `yield`, so the barrier is what spaces the reads. */
static inline void pause_in_spin(void)
{
    __asm__ volatile("yield; isb" : : : "memory");
}

#else
#error "lanecl runs on x86-64 and AArch64"
#endif
