#include "report/export/protobuf.h"

enum { WIRE_VARINT = 0, WIRE_LENGTH = 2, WIRE_BITS = 3 };

void message_varint(struct message *message, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        VECTOR_PUSH(&message->bytes, (uint8_t)(value | 0x80));
    VECTOR_PUSH(&message->bytes, (uint8_t)value);
}

void message_number(struct message *message, int field, uint64_t value)
{
    message_varint(message, (uint64_t)field << WIRE_BITS | WIRE_VARINT);
    message_varint(message, value);
}

void message_bytes(struct message *message, int field, const void *bytes, size_t size)
{
    message_varint(message, (uint64_t)field << WIRE_BITS | WIRE_LENGTH);
    message_varint(message, size);
    for (size_t at = 0; at < size; at++)
        VECTOR_PUSH(&message->bytes, ((const uint8_t *)bytes)[at]);
}

void message_move(struct message *message, int field, struct message *part)
{
    message_bytes(message, field, part->bytes.items, part->bytes.count);
    vector_deinit(&part->bytes);
}
