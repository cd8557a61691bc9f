#include "base/pool.h"

#include "base/sanitizer.h"

#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum { SMALLEST_BLOCK = 64, LARGEST_SHARED_BLOCK = 1 << 16 };

// Sizes count units of `max_align_t`.
struct pool_block {
    struct pool_block *older;
    size_t used, size;
    max_align_t units[];
};

void pool_deinit(struct pool *pool)
{
    while (pool->newest) {
        struct pool_block *block = pool->newest;
        pool->newest = block->older;
        free(block);
    }
}

void *pool_zeroed(struct pool *pool, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes))
        bytes = SIZE_MAX;
    size_t guard = SANITIZER_GUARD_BYTES / sizeof(max_align_t);
    size_t units = guard + bytes / sizeof(max_align_t) + 1;
    struct pool_block *block = pool->newest;
    if (!block || block->size - block->used < units) {
        size_t usual = block ? LESSER(block->size * 2, LARGEST_SHARED_BLOCK) : SMALLEST_BLOCK;
        size_t room = GREATER(units, usual);
        block = memory_zeroed(room + sizeof *block / sizeof(max_align_t) + 1, sizeof(max_align_t));
        block->older = pool->newest;
        block->size = room;
        pool->newest = block;
        sanitizer_forbid(block->units, room * sizeof(max_align_t));
    }
    void *memory = &block->units[block->used + guard];
    sanitizer_allow(memory, bytes);
    block->used += units;
    return memory;
}

void *pool_copy(struct pool *pool, const void *bytes, size_t size)
{
    void *copy = pool_zeroed(pool, size + 1, 1);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *pool_string(struct pool *pool, const char *text)
{
    return text ? pool_copy(pool, text, strlen(text)) : NULL;
}

char *pool_format(struct pool *pool, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    SCOPED(free_pointer) char *text = string_vformat(format, arguments);
    va_end(arguments);
    return pool_copy(pool, text, strlen(text));
}
