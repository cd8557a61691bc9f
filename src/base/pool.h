// A bump allocator for strings and arrays that live as long as their owner. An allocation never
// moves and is never freed on its own; `pool_deinit` releases all of them. A zeroed pool is empty.
#pragma once

#include "base/memory.h"

struct pool {
    struct pool_block *newest;
};

void pool_deinit(struct pool *pool);
void *pool_zeroed(struct pool *pool, size_t count, size_t size) ALLOCATES;
// The copy is followed by a zero byte.
void *pool_copy(struct pool *pool, const void *bytes, size_t size) ALLOCATES;
char *pool_string(struct pool *pool, const char *text); // Passes NULL through.
char *pool_format(struct pool *pool, const char *format, ...) PRINTF_LIKE(2) ALLOCATES;
