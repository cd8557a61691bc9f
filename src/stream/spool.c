#include "stream/spool.h"

#include "base/memory.h"
#include "model/checkpoint.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <zlib.h>

// Replays a spool, which may be cut short or damaged anywhere.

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

struct block_reader {
    FILE *file;
    unsigned char *packed, *bytes;
    struct block_cursor cursor; // In the last block that was read.
    bool damaged;
};

// False at the end, and at a block that is not whole.
static bool read_block(struct block_reader *reader)
{
    struct spool_block block;
    if (fread(&block, sizeof block, 1, reader->file) != 1)
        return false;
    reader->damaged =
        block.packed_bytes == 0 || block.packed_bytes > compressBound(SPOOL_MOST_BLOCK_BYTES);
    if (reader->damaged || fread(reader->packed, block.packed_bytes, 1, reader->file) != 1)
        return false;
    uLongf size = SPOOL_MOST_BLOCK_BYTES;
    reader->damaged =
        uncompress(reader->bytes, &size, reader->packed, block.packed_bytes) != Z_OK ||
        size != block.bytes;
    reader->cursor = (struct block_cursor){(const char *)reader->bytes, size};
    return !reader->damaged;
}

static bool read_checkpoint(void *context, void *bytes, size_t size)
{
    struct block_reader *reader = context;
    for (size_t done = 0, part; done < size; done += part) {
        if (reader->cursor.left == 0 && !read_block(reader))
            return false;
        part = LESSER(size - done, reader->cursor.left);
        take(&reader->cursor, (char *)bytes + done, part);
    }
    return true;
}

struct error *spool_replay(FILE *file, struct model *model, record_consumer *consume, void *context,
                           bool *ret_damaged)
{
    struct spool_header header;
    if (!read_header(file, &header))
        return error_format("it is not a spool; `ompscope record` leaves one named "
                            "NAME.ompscope.spool when it is cut short");
    if (header.layout != spool_layout())
        return error_format("another version of ompscope wrote it; recover it with that version");
    SCOPED(free_pointer)
    unsigned char *packed = memory_resize(NULL, compressBound(SPOOL_MOST_BLOCK_BYTES), 1);
    SCOPED(free_pointer) unsigned char *bytes = memory_resize(NULL, SPOOL_MOST_BLOCK_BYTES, 1);
    struct block_reader reader = {.file = file, .packed = packed, .bytes = bytes};
    if (header.start == SPOOL_FROM_CHECKPOINT &&
        !checkpoint_restore(model, read_checkpoint, &reader))
        return error_format("its checkpoint is damaged or cut short, or another version of "
                            "ompscope wrote it; recover the original with that version");
    while (!reader.damaged && read_block(&reader))
        reader.damaged = !spool_replay_block(bytes, reader.cursor.left, consume, context);
    *ret_damaged = reader.damaged || ferror(file);
    return NULL;
}

// Appends records to a spool.

enum {
    // The disk is the program's first: a spool takes at most one part in this many of the space
    // that would be free without it.
    ROOM_SHARE = 10,
    // Asking for the free space can be slow on a shared file system, so it is done only each time
    // that the spool has grown by this much.
    ROOM_CHECK_BYTES = 64 << 10,
};

struct spool_writer {
    int descriptor;
    int failure;
    z_stream packer;
    size_t used;
    uint64_t file_bytes;
    unsigned char block[SPOOL_MOST_BLOCK_BYTES];
    unsigned char packed[SPOOL_MOST_BLOCK_BYTES / 4 * 5]; // Deflate adds an eighth at worst.
};

static void write_all(struct spool_writer *writer, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size && !writer->failure;) {
        ssize_t written = write(writer->descriptor, (const char *)bytes + done, size - done);
        if (written > 0)
            done += (size_t)written;
        else if (written == 0 || errno != EINTR)
            writer->failure = written == 0 ? ENOSPC : errno;
    }
}

static bool may_grow(const struct spool_writer *writer, size_t added)
{
    uint64_t bytes = writer->file_bytes + added;
    struct statvfs disk;
    // Some file systems, such as object stores, report no size.
    if (bytes / ROOM_CHECK_BYTES == writer->file_bytes / ROOM_CHECK_BYTES ||
        fstatvfs(writer->descriptor, &disk) != 0 || disk.f_blocks == 0)
        return true;
    return bytes <= (writer->file_bytes + (uint64_t)disk.f_bavail * disk.f_frsize) / ROOM_SHARE;
}

struct spool_writer *spool_writer_create(int descriptor, enum spool_start start)
{
    struct spool_writer *writer = memory_zeroed(1, sizeof *writer);
    writer->descriptor = descriptor;
    if (deflateInit(&writer->packer, Z_BEST_SPEED) != Z_OK)
        writer->failure = ENOMEM;
    struct spool_header header = {SPOOL_MAGIC, spool_layout(), start};
    write_all(writer, &header, sizeof header);
    writer->file_bytes = sizeof header;
    return writer;
}

void spool_writer_destroy(struct spool_writer *writer)
{
    if (writer)
        deflateEnd(&writer->packer);
    free(writer);
}

static void put(struct spool_writer *writer, const void *bytes, size_t size)
{
    assert(size <= sizeof writer->block - writer->used);
    if (size > 0)
        memcpy(writer->block + writer->used, bytes, size);
    writer->used += size;
}

bool spool_write_checkpoint(void *context, void *bytes, size_t size)
{
    struct spool_writer *writer = context;
    for (size_t done = 0, part; done < size; done += part) {
        part = LESSER(size - done, SPOOL_FULL_BLOCK_BYTES - writer->used);
        put(writer, (char *)bytes + done, part);
        if (writer->used == SPOOL_FULL_BLOCK_BYTES)
            spool_flush(writer);
    }
    return !writer->failure;
}

void spool_append(struct spool_writer *writer, const struct record *record)
{
    assert(record->type < RECORD_TYPE_COUNT && record->frame_count <= STACK_MOST_FRAMES);
    const struct record_shape *shape = &record_shapes[record->type];
    struct spool_record head = {record->type, record->frame_count, record->process, record->thread};
    put(writer, &head, sizeof head);
    put(writer, record_body(record), shape->body_bytes);
    put(writer, record->frames, record->frame_count * sizeof(code_ref));
    for (int at = 0; at < shape->string_count; at++) {
        put(writer, record->strings[at], strnlen(record->strings[at], SPOOL_MOST_STRING_BYTES));
        put(writer, "", 1);
    }
    if (writer->used >= SPOOL_FULL_BLOCK_BYTES)
        spool_flush(writer);
}

static void write_block(struct spool_writer *writer)
{
    z_stream *packer = &writer->packer;
    struct spool_block block = {.bytes = writer->used};
    deflateReset(packer);
    packer->next_in = writer->block;
    packer->avail_in = block.bytes;
    packer->next_out = writer->packed + sizeof block;
    packer->avail_out = sizeof writer->packed - sizeof block;
    deflate(packer, Z_FINISH);
    block.packed_bytes = packer->total_out;
    memcpy(writer->packed, &block, sizeof block);
    size_t size = sizeof block + block.packed_bytes;
    if (!may_grow(writer, size))
        writer->failure = SPOOL_ROOM_USED;
    write_all(writer, writer->packed, size);
    writer->file_bytes += size;
}

int spool_flush(struct spool_writer *writer)
{
    if (writer->used > 0 && !writer->failure)
        write_block(writer);
    writer->used = 0;
    return writer->failure;
}

int spool_descriptor(const struct spool_writer *writer)
{
    return writer->descriptor;
}

uint64_t spool_size(const struct spool_writer *writer)
{
    return writer->file_bytes;
}

bool spool_copy_blocks(struct spool_writer *writer, uint64_t offset, int to)
{
    for (off_t at = (off_t)offset; (uint64_t)at < writer->file_bytes;)
        if (sendfile(to, writer->descriptor, &at, writer->file_bytes - (uint64_t)at) <= 0)
            return false;
    return true;
}

void spool_move_to(struct spool_writer *writer, int descriptor)
{
    if (dup3(descriptor, writer->descriptor, O_CLOEXEC) < 0)
        writer->failure = errno;
    writer->file_bytes = (uint64_t)lseek(descriptor, 0, SEEK_END);
    close(descriptor);
}
