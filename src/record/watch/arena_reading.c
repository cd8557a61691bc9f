#include "record/watch/arena_reading.h"

#include "base/memory.h"
#include "host/command_line.h"

enum { MOST_STRING_BYTES = 1 << 16 };

char *arena_string(const struct arena *arena, arena_ref ref)
{
    const char *text = arena_bytes(arena, ref, 1, 1);
    if (!text)
        return string_copy("");
    return string_format("%.*s", (int)LESSER(arena->size - ref, MOST_STRING_BYTES), text);
}

char *arena_command(const struct arena *arena, arena_ref ref, size_t bytes)
{
    bytes = LESSER(bytes, MOST_STRING_BYTES);
    const char *words = arena_bytes(arena, ref, bytes, 1);
    return command_line_from_bytes(words ? words : "", words ? bytes : 0);
}
