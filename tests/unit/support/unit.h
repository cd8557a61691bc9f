// cmocka, after the headers that it needs, and a seeded generator for property tests.
#pragma once

#include "base/hash.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define UNIT_TEST(name) static void name(void **unused_state __attribute__((unused)))

static inline uint64_t random_below(uint64_t *seed, uint64_t bound)
{
    return hash_mix(++*seed) % bound;
}
