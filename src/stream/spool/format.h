// The layout of a spool: a header, then blocks of records, each compressed on its own by zlib.
// A block is whole or absent, and zlib's checksum tells which. Numbers are in the machine's order.
#pragma once

#include "base/hash.h"
#include "protocol/records.h"

#define SPOOL_MAGIC "ompscope spool\n"

enum {
    SPOOL_FULL_BLOCK_BYTES = 1 << 20, // A block is written once it is this large.
    SPOOL_MOST_STRING_BYTES = 1 << 18,
    SPOOL_MOST_BLOCK_BYTES = 2 << 20,
};

struct spool_header {
    char magic[sizeof SPOOL_MAGIC];
    uint64_t layout;
};

struct spool_block {
    uint32_t packed_bytes, bytes;
};

// Followed by the body, the frames, and the strings with their zero bytes.
struct spool_record {
    uint16_t type, frame_count;
    uint32_t process, thread;
};

// Differs between builds whose records differ.
static inline uint64_t spool_layout(void)
{
    uint64_t layout = SESSION_MAGIC;
    for (int type = 0; type < RECORD_TYPE_COUNT; type++)
        layout = hash_mix(layout + record_shapes[type].body_bytes * 8U +
                          record_shapes[type].string_count);
    return layout;
}
