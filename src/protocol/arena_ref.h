// References within a process's arena, which each side maps at a different address.
#pragma once

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

// A byte offset from the start of the arena; 0 is none.
typedef uint32_t arena_ref;

struct arena {
    char *base;
    size_t size;
};

// NULL for none, and for a record that would be misaligned or out of bounds: the program can
// overwrite its arena, so the recorder trusts nothing in it.
static inline void *arena_bytes(const struct arena *arena, arena_ref ref, size_t size,
                                size_t alignment)
{
    if (ref == 0 || ref % alignment != 0 || size > arena->size || ref > arena->size - size)
        return NULL;
    return arena->base + ref;
}

#define ARENA_AT(arena, type, ref) ((type *)arena_bytes(arena, ref, sizeof(type), _Alignof(type)))
