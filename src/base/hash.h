// Integer mixing for hash tables and repeatable jitter. Safe in a signal handler.
#pragma once

#include <stdint.h>

static inline uint64_t hash_mix(uint64_t value)
{
    value = (value ^ value >> 32) * 0x9e3779b97f4a7c15;
    value = (value ^ value >> 29) * 0xbf58476d1ce4e5b9;
    return value ^ value >> 32;
}
