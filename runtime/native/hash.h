/* Hashes words, for tables in memory. The high bits of the result are the best. */
#pragma once

#include <stdint.h>

static inline uint64_t hash_with(uint64_t hash, uint64_t word)
{
    const uint64_t golden_ratio = UINT64_C(0x9E3779B97F4A7C15);
    return (hash ^ hash >> 32 ^ word) * golden_ratio;
}
