#include "stream/spool/reader.h"

#include "base/memory.h"
#include "stream/spool/format.h"

#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

struct block_cursor {
    const char *at;
    size_t left;
};

static bool take(struct block_cursor *cursor, void *into, size_t size)
{
    if (size > cursor->left)
        return false;
    memcpy(into, cursor->at, size);
    cursor->at += size;
    cursor->left -= size;
    return true;
}

static bool take_string(struct block_cursor *cursor, const char **ret)
{
    size_t length = strnlen(cursor->at, cursor->left);
    if (length == cursor->left)
        return false;
    *ret = cursor->at;
    cursor->at += length + 1;
    cursor->left -= length + 1;
    return true;
}

static bool take_record(struct block_cursor *cursor, code_ref *frames, struct record *record)
{
    struct spool_record head;
    if (!take(cursor, &head, sizeof head) || head.type >= RECORD_TYPE_COUNT ||
        head.frame_count > STACK_MOST_FRAMES)
        return false;
    *record = (struct record){.type = head.type,
                              .process = head.process,
                              .thread = head.thread,
                              .frames = frames,
                              .frame_count = head.frame_count};
    const struct record_shape *shape = &record_shapes[head.type];
    if (!take(cursor, record_body(record), shape->body_bytes) ||
        !take(cursor, frames, head.frame_count * sizeof(code_ref)))
        return false;
    for (int at = 0; at < shape->string_count; at++)
        if (!take_string(cursor, &record->strings[at]))
            return false;
    record_normalize(record);
    return true;
}

bool spool_replay_block(const void *bytes, size_t size, record_consumer *consume, void *context)
{
    struct block_cursor cursor = {bytes, size};
    code_ref frames[STACK_MOST_FRAMES];
    struct record record;
    while (cursor.left > 0) {
        if (!take_record(&cursor, frames, &record))
            return false;
        consume(context, &record);
    }
    return true;
}

static bool read_header(FILE *file, struct spool_header *header)
{
    return fread(header, sizeof *header, 1, file) == 1 &&
           memcmp(header->magic, SPOOL_MAGIC, sizeof header->magic) == 0;
}

bool spool_detect(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    SCOPED(close_file) FILE *file = fopen(path, "rbe");
    struct spool_header header;
    return file && read_header(file, &header);
}

// False if a block is corrupt.
static bool replay_blocks(FILE *file, record_consumer *consume, void *context)
{
    const size_t most_packed = compressBound(SPOOL_MOST_BLOCK_BYTES);
    SCOPED(free_pointer) unsigned char *packed = memory_resize(NULL, most_packed, 1);
    SCOPED(free_pointer) unsigned char *bytes = memory_resize(NULL, SPOOL_MOST_BLOCK_BYTES, 1);
    struct spool_block block;
    while (fread(&block, sizeof block, 1, file) == 1) {
        if (block.packed_bytes == 0 || block.packed_bytes > most_packed)
            return false;
        if (fread(packed, block.packed_bytes, 1, file) != 1)
            break;
        uLongf size = SPOOL_MOST_BLOCK_BYTES;
        if (uncompress(bytes, &size, packed, block.packed_bytes) != Z_OK || size != block.bytes ||
            !spool_replay_block(bytes, size, consume, context))
            return false;
    }
    return !ferror(file);
}

struct error *spool_replay(FILE *file, record_consumer *consume, void *context, bool *ret_damaged)
{
    struct spool_header header;
    if (!read_header(file, &header))
        return error_format("it is not a spool; `ompscope record` leaves one named "
                            "NAME.ompscope.spool when it is cut short");
    if (header.layout != spool_layout())
        return error_format("another version of ompscope wrote it; recover it with that version");
    *ret_damaged = !replay_blocks(file, consume, context);
    return NULL;
}
