// Writes the two kinds of protocol buffer field that pprof's format needs.
#pragma once

#include "base/vector.h"

#include <stdint.h>

// A zeroed message is empty.
struct message {
    VECTOR(uint8_t) bytes;
};

// A bare number, as in a packed list.
void message_varint(struct message *message, uint64_t value);
void message_number(struct message *message, int field, uint64_t value);
void message_bytes(struct message *message, int field, const void *bytes, size_t size);
// Adds `part` as a field, and leaves it empty.
void message_move(struct message *message, int field, struct message *part);
