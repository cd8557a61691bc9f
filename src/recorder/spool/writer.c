#include "recorder/spool/writer.h"

#include "base/memory.h"
#include "recorder/spool/format.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <zlib.h>

enum { STORED_SHARE_OF_ROOM = 64 };

struct spool_writer {
    int descriptor;
    int failure;
    z_stream packer;
    size_t used;
    uint64_t written, most_stored; // Before compression.
    unsigned char block[SPOOL_MOST_BLOCK_BYTES];
    unsigned char packed[2 * SPOOL_MOST_BLOCK_BYTES];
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

static uint64_t room_for(int descriptor)
{
    struct statvfs disk = {0};
    struct rlimit limit = {0};
    fstatvfs(descriptor, &disk);
    getrlimit(RLIMIT_FSIZE, &limit);
    return LESSER((uint64_t)disk.f_bavail * disk.f_frsize, limit.rlim_cur);
}

struct spool_writer *spool_writer_create(int descriptor)
{
    struct spool_writer *writer = memory_zeroed(1, sizeof *writer);
    writer->descriptor = descriptor;
    writer->most_stored = LESSER(room_for(descriptor) / STORED_SHARE_OF_ROOM, SPOOL_STORED_BYTES);
    if (deflateInit(&writer->packer, Z_NO_COMPRESSION) != Z_OK)
        writer->failure = ENOMEM;
    struct spool_header header = {SPOOL_MAGIC, spool_layout()};
    write_all(writer, &header, sizeof header);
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
    if (size > 0)
        memcpy(writer->block + writer->used, bytes, size);
    writer->used += size;
}

void spool_append(struct spool_writer *writer, const struct record *record)
{
    const struct record_shape *shape = &record_shapes[record->type];
    struct spool_record head = {record->type, record->frame_count, record->image, record->thread};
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
    writer->written += block.bytes;
    if (writer->written > writer->most_stored)
        deflateParams(packer, Z_BEST_SPEED, Z_DEFAULT_STRATEGY);
    packer->next_in = writer->block;
    packer->avail_in = block.bytes;
    packer->next_out = writer->packed + sizeof block;
    packer->avail_out = sizeof writer->packed - sizeof block;
    deflate(packer, Z_FINISH);
    block.packed_bytes = packer->total_out;
    memcpy(writer->packed, &block, sizeof block);
    write_all(writer, writer->packed, sizeof block + block.packed_bytes);
}

int spool_flush(struct spool_writer *writer)
{
    if (writer->used > 0 && !writer->failure)
        write_block(writer);
    writer->used = 0;
    return writer->failure;
}
