/* The card's instructions, and what the back end says of a variant. */
#pragma once

#include "families.h"
#include "primitives.h"

#define INTRINSIC(name) __asm__("llvm.nvvm." name)
#define WARP_SIZE 32u
/* As the threads that an instruction waits for. Those that have ended or never began do not count. */
#define WHOLE_WARP 0xffffffffu

/* Each is a constant by the time that LLVM optimises. */
PURE_PRIMITIVE uint __nvptx_sub_group_size(void);
PURE_PRIMITIVE uint __nvptx_may_flush(void);        /* denormal floats */
PURE_PRIMITIVE uint __nvptx_rounds_correctly(void); /* in a float's division and square root */

uint active_threads(void) INTRINSIC("activemask");
void meet_in_warp(uint threads) INTRINSIC("bar.warp.sync");
uint vote(uint threads, bool value) INTRINSIC("vote.ballot.sync");
uint shuffle_from(uint threads, uint value, uint lane, uint bounds) INTRINSIC("shfl.sync.idx.i32");

/* Within 1 or 2 ulp. Those that flush are one instruction. */
PURE_PRIMITIVE float flushed_rcp(float) INTRINSIC("rcp.approx.ftz.f");
PURE_PRIMITIVE float flushed_sqrt(float) INTRINSIC("sqrt.approx.ftz.f");
PURE_PRIMITIVE float flushed_rsqrt(float) INTRINSIC("rsqrt.approx.ftz.f");
PURE_PRIMITIVE float flushed_exp2(float) INTRINSIC("ex2.approx.ftz.f32");
PURE_PRIMITIVE float approximate_sqrt(float) INTRINSIC("sqrt.approx.f");
PURE_PRIMITIVE float approximate_rsqrt(float) INTRINSIC("rsqrt.approx.f");
PURE_PRIMITIVE float approximate_exp2(float) INTRINSIC("ex2.approx.f32");
PURE_PRIMITIVE double double_rsqrt(double) INTRINSIC("rsqrt.approx.d");
/* Within about 2^-21, absolutely. */
PURE_PRIMITIVE float flushed_log2(float) INTRINSIC("lg2.approx.ftz.f");
PURE_PRIMITIVE float flushed_sin(float) INTRINSIC("sin.approx.ftz.f");
PURE_PRIMITIVE float flushed_cos(float) INTRINSIC("cos.approx.ftz.f");

PURE_PRIMITIVE uint lane_register(void) INTRINSIC("read.ptx.sreg.laneid");

/* A warp is divided into sub-groups of `size` threads. These work within this thread's. */
static inline uint first_of(uint size) { return size == WARP_SIZE ? 0 : lane_register() & -size; }
static inline uint lane_in(uint size) { return lane_register() & (size - 1); }
static inline uint threads_of(uint size) {
    return WHOLE_WARP >> (WARP_SIZE - size) << first_of(size);
}

static inline uint vote_among(uint threads, uint size, bool value) {
    return (vote(threads, value) & threads_of(size)) >> first_of(size);
}

static inline uint shuffle32_among(uint threads, uint size, uint value, uint lane) {
    return shuffle_from(threads, value, lane, (WARP_SIZE - size) << 8 | (WARP_SIZE - 1));
}

static inline ulong shuffle64_among(uint threads, uint size, ulong value, uint lane) {
    uint low = shuffle32_among(threads, size, value, lane);
    return (ulong)shuffle32_among(threads, size, value >> 32, lane) << 32 | low;
}
