#include "protocol/ring.h"

#include <string.h>

static char *buffer_of(const struct arena *arena, const struct arena_ring *ring, size_t capacity)
{
    return capacity ? arena_bytes(arena, ring->buffer, capacity, 1) : NULL;
}

static void put(char *buffer, size_t capacity, uint64_t position, const char *bytes, size_t size)
{
    if (size == 0)
        return;
    size_t at = position & (capacity - 1);
    size_t first = LESSER(size, capacity - at);
    memcpy(buffer + at, bytes, first);
    memcpy(buffer, bytes + first, size - first);
}

bool ring_write(const struct arena *arena, struct arena_ring *ring, const void *head,
                size_t head_size, const void *tail, size_t tail_size)
{
    size_t capacity = ring->bytes, size = head_size + tail_size;
    char *buffer = buffer_of(arena, ring, capacity);
    uint64_t written = atomic_load_explicit(&ring->written, memory_order_relaxed);
    uint64_t unread = written - atomic_load_explicit(&ring->read, memory_order_acquire);
    if (!buffer || size > capacity || unread > capacity - size) {
        atomic_fetch_add_explicit(&ring->dropped, 1, memory_order_relaxed);
        return false;
    }
    put(buffer, capacity, written, head, head_size);
    put(buffer, capacity, written + head_size, tail, tail_size);
    atomic_store_explicit(&ring->written, written + size, memory_order_release);
    return true;
}

bool ring_read(const struct arena *arena, struct arena_ring *ring, void *into, size_t size)
{
    size_t capacity = ring->bytes;
    const char *buffer = buffer_of(arena, ring, capacity);
    uint64_t read = atomic_load_explicit(&ring->read, memory_order_relaxed);
    uint64_t unread = atomic_load_explicit(&ring->written, memory_order_acquire) - read;
    if (!buffer || unread > capacity || size > unread)
        return false;
    size_t at = read & (capacity - 1);
    size_t first = LESSER(size, capacity - at);
    memcpy(into, buffer + at, first);
    memcpy((char *)into + first, buffer, size - first);
    atomic_store_explicit(&ring->read, read + size, memory_order_release);
    return true;
}
