#include "base/vector.h"

#include "base/memory.h"

#include <string.h>

void *vector_make_room(void *items, size_t count, size_t *capacity, size_t item_size)
{
    if (count == *capacity) {
        *capacity = GREATER(*capacity * 2, 8);
        items = memory_resize(items, *capacity, item_size);
    }
    memset((char *)items + count * item_size, 0, item_size);
    return items;
}

void vector_deinit(void *vector)
{
    // Copied bytewise, since each vector has a type of its own.
    VECTOR(void) untyped;
    memcpy(&untyped, vector, sizeof untyped);
    free(untyped.items);
    memset(vector, 0, sizeof untyped);
}
