// Writing and reading an arena_ring. Safe in a signal handler.
#pragma once

#include "protocol/arena.h"

// Appends one record made of two parts, or counts it as dropped.
bool ring_write(const struct arena *arena, struct arena_ring *ring, const void *head,
                size_t head_size, const void *tail, size_t tail_size);
// Takes the next `size` bytes, if there are as many.
bool ring_read(const struct arena *arena, struct arena_ring *ring, void *into, size_t size);

static inline bool ring_is_half_full(const struct arena_ring *ring)
{
    return ring->written - ring->read > ring->bytes / 2;
}
