// Reads lists and strings from an arena that the program may have overwritten with anything.
#pragma once

#include "protocol/arena.h"

// Notices a list that has become a loop, by Brent's method. Start it zeroed.
struct list_guard {
    arena_ref landmark;
    uint32_t steps;
};

static inline bool list_guard_allows(struct list_guard *guard, arena_ref ref)
{
    if (ref == guard->landmark)
        return false;
    guard->steps++;
    if ((guard->steps & (guard->steps - 1)) == 0)
        guard->landmark = ref;
    return true;
}

static inline arena_ref arena_ref_of(const struct arena *arena, const void *record)
{
    return (arena_ref)((const char *)record - arena->base);
}

// Loops with `item` pointing at each record from `head` up to, but without, the one at `stop`.
#define ARENA_EACH(type, item, arena, head, stop)                                         \
    for (struct list_guard guard_##item = {0}, *once_##item = &guard_##item; once_##item; \
         once_##item = NULL)                                                              \
        for (type *item = ARENA_AT(arena, type, head);                                    \
             item && arena_ref_of(arena, item) != (stop) &&                               \
             list_guard_allows(&guard_##item, arena_ref_of(arena, item));                 \
             item = ARENA_AT(arena, type, item->next))

// These give a copy for the caller to free, which is empty if the reference is bad.
char *arena_string(const struct arena *arena, arena_ref ref);
// Arguments that each end in a zero byte, as a shell would take them.
char *arena_command(const struct arena *arena, arena_ref ref, size_t bytes);
