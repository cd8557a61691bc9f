// The spool is the log of a run's records on disk, from which `recover` rebuilds the profile after
// a crash. compaction.h keeps it small, and it is deleted once the profile is safe.
//
// It has a header and then blocks, each compressed on its own by zlib, whose checksum shows whether
// a block is whole. The first blocks may hold a checkpoint of the model, and the others hold the
// records since. A reader uses every block before the first that is not whole. Numbers are in the
// machine's byte order, and only the build that wrote a spool can read it.
#pragma once

#include "base/error.h"
#include "base/hash.h"
#include "protocol/records.h"

#include <stdio.h>

#define SPOOL_MAGIC "ompscope spool\n"

enum {
    SPOOL_FULL_BLOCK_BYTES = 1 << 20, // A block is written once it is this large.
    SPOOL_MOST_STRING_BYTES = 1 << 18,
    SPOOL_MOST_BLOCK_BYTES = 2 << 20,
};

enum spool_start { SPOOL_FROM_NOTHING, SPOOL_FROM_CHECKPOINT };

struct spool_header {
    char magic[sizeof SPOOL_MAGIC];
    uint64_t layout;
    uint64_t start; // enum spool_start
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
    uint64_t layout = SESSION_MAGIC + sizeof(struct spool_header);
    for (int type = 0; type < RECORD_TYPE_COUNT; type++)
        layout = hash_mix(layout + record_shapes[type].body_bytes * 8U +
                          record_shapes[type].string_count);
    return layout;
}

struct model;

typedef void record_consumer(void *context, const struct record *record);

// Whether the file starts as a spool does, of any version.
bool spool_detect(const char *path);
// Restores the spool's checkpoint, if it has one, into a new model. Then hands over every record
// before the first block that is not whole. `ret_damaged` tells whether that block was corrupt, as
// opposed to unfinished.
struct error *spool_replay(FILE *file, struct model *model, record_consumer *consume, void *context,
                           bool *ret_damaged);
// Hands over the records of one unpacked block. False if a record is malformed.
bool spool_replay_block(const void *bytes, size_t size, record_consumer *consume, void *context);

struct spool_writer;

// `descriptor` is an empty file, and stays the caller's.
struct spool_writer *spool_writer_create(int descriptor, enum spool_start start);
void spool_writer_destroy(struct spool_writer *writer); // Accepts NULL.

// A checkpoint_channel, with the writer as its context. Flush before the first record.
bool spool_write_checkpoint(void *writer, void *bytes, size_t size);
void spool_append(struct spool_writer *writer, const struct record *record);

enum { SPOOL_ROOM_USED = -1 }; // The spool has taken its share of the disk's free space.

// Gives 0, SPOOL_ROOM_USED, or the errno of the first write that failed. Nothing is written after
// a failure. Allocates nothing.
int spool_flush(struct spool_writer *writer);

int spool_descriptor(const struct spool_writer *writer);
uint64_t spool_size(const struct spool_writer *writer); // Of the file.
// Appends the spool's bytes from `offset` on to another file. False if that failed.
bool spool_copy_blocks(struct spool_writer *writer, uint64_t offset, int to);
// Goes on at the end of another file, whose descriptor is closed and takes the old one's number.
void spool_move_to(struct spool_writer *writer, int descriptor);
