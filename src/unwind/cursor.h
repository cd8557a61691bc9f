// Reads DWARF's encodings from untrusted bytes. After a bad read, every read gives 0.
#pragma once

#include "base/macros.h"
#include "unwind/tables.h"

#include <string.h>

enum pointer_encoding {
    POINTER_NATIVE = 0x00,
    POINTER_ULEB = 0x01,
    POINTER_U16 = 0x02,
    POINTER_U32 = 0x03,
    POINTER_U64 = 0x04,
    POINTER_SLEB = 0x09,
    POINTER_S16 = 0x0a,
    POINTER_S32 = 0x0b,
    POINTER_S64 = 0x0c,
    POINTER_FORMAT = 0x0f,
    POINTER_FROM_HERE = 0x10,
    POINTER_FROM_INDEX = 0x30,
};

struct cursor {
    const struct unwind_bytes *source;
    size_t at, end; // Offsets in `source`, with `at` never past `end`.
    bool failed;
};

static inline void cursor_fail(struct cursor *cursor)
{
    cursor->failed = true;
    cursor->at = cursor->end;
}

static inline void cursor_skip(struct cursor *cursor, uint64_t size)
{
    if (size > cursor->end - cursor->at)
        cursor_fail(cursor);
    else
        cursor->at += size;
}

static inline struct cursor cursor_at(const struct unwind_bytes *source, uint64_t address)
{
    struct cursor cursor = {.source = source, .end = source->size};
    cursor_skip(&cursor, address - source->address);
    return cursor;
}

static inline uint64_t cursor_address(const struct cursor *cursor)
{
    return cursor->source->address + cursor->at;
}

static inline bool cursor_has_more(const struct cursor *cursor)
{
    return cursor->at < cursor->end;
}

// Splits off the next `size` bytes.
static inline struct cursor cursor_take(struct cursor *cursor, uint64_t size)
{
    struct cursor part = *cursor;
    cursor_skip(cursor, size);
    part.end = cursor->at;
    if (cursor->failed)
        cursor_fail(&part);
    return part;
}

static inline uint64_t cursor_unsigned(struct cursor *cursor, size_t size)
{
    uint64_t value = 0;
    if (UNLIKELY(size > cursor->end - cursor->at)) {
        cursor_fail(cursor);
        return 0;
    }
    memcpy(&value, cursor->source->bytes + cursor->at, size);
    cursor->at += size;
    return value;
}

static inline uint8_t cursor_byte(struct cursor *cursor)
{
    return (uint8_t)cursor_unsigned(cursor, 1);
}

// Signed values are returned in two's complement, so that arithmetic on them cannot overflow.
static inline uint64_t sign_extend(uint64_t value, unsigned bits)
{
    uint64_t sign = 1ULL << (bits - 1);
    return (value ^ sign) - sign;
}

static inline uint64_t cursor_signed(struct cursor *cursor, size_t size)
{
    return sign_extend(cursor_unsigned(cursor, size), 8 * size);
}

uint64_t cursor_uleb(struct cursor *cursor);
uint64_t cursor_sleb(struct cursor *cursor);
// Absolute pointers, and those relative to their own place.
uint64_t cursor_pointer(struct cursor *cursor, uint8_t encoding);
