#include "unwind/cursor.h"

static uint64_t read_leb(struct cursor *cursor, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned bits = 0; bits < 64;) {
        uint8_t byte = cursor_byte(cursor);
        value |= (uint64_t)(byte & 0x7f) << bits;
        bits += 7;
        if (!(byte & 0x80))
            return is_signed && bits < 64 ? sign_extend(value, bits) : value;
    }
    cursor_fail(cursor);
    return 0;
}

uint64_t cursor_uleb(struct cursor *cursor)
{
    return read_leb(cursor, false);
}

uint64_t cursor_sleb(struct cursor *cursor)
{
    return read_leb(cursor, true);
}

static uint64_t read_format(struct cursor *cursor, uint8_t format)
{
    switch (format) {
    case POINTER_NATIVE:
    case POINTER_U64:
    case POINTER_S64:
        return cursor_unsigned(cursor, 8);
    case POINTER_ULEB:
        return cursor_uleb(cursor);
    case POINTER_SLEB:
        return cursor_sleb(cursor);
    case POINTER_U16:
        return cursor_unsigned(cursor, 2);
    case POINTER_S16:
        return cursor_signed(cursor, 2);
    case POINTER_U32:
        return cursor_unsigned(cursor, 4);
    case POINTER_S32:
        return cursor_signed(cursor, 4);
    default:
        cursor_fail(cursor);
        return 0;
    }
}

uint64_t cursor_pointer(struct cursor *cursor, uint8_t encoding)
{
    uint8_t relation = encoding & ~POINTER_FORMAT;
    if (relation != 0 && relation != POINTER_FROM_HERE)
        cursor_fail(cursor);
    uint64_t base = relation ? cursor_address(cursor) : 0;
    return base + read_format(cursor, encoding & POINTER_FORMAT);
}
