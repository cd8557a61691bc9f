#include "base/vector.h"

#include "base/memory.h"
#include "base/sanitizer.h"

#include <string.h>

#ifdef SANITIZED
// By default ASan guards as few as 16 bytes before an allocation, and row -1 starts beyond those.
const char *__asan_default_options(void)
{
    return "redzone=512";
}
#endif

void *vector_reserve(void *items, size_t count, size_t *capacity, size_t item_size, size_t more)
{
    if (count + more <= *capacity)
        return items;
    *capacity = count + more;
    items = memory_resize(items, *capacity, item_size);
    // A sanitized build then reports an index that is past the count but within the capacity.
    sanitizer_forbid((char *)items + count * item_size, more * item_size);
    return items;
}

void *vector_make_room(void *items, size_t count, size_t *capacity, size_t item_size)
{
    if (count == *capacity)
        items = vector_reserve(items, count, capacity, item_size, GREATER(count, 8));
    sanitizer_allow((char *)items + count * item_size, item_size);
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
