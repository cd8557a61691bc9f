#include "base/memory.h"
#include "stream/spool.h"
#include "support/unit.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

enum { RECORDS = 600, RECORDS_IN_A_BLOCK = 50, LONG_BYTES = 24 << 20 };

static void make_record(uint64_t number, code_ref *frames, struct record *record)
{
    static const char *const texts[] = {"", "relax", "caf\xe9 \n\"x\""};
    uint64_t seed = hash_mix(number);
    *record = (struct record){.type = random_below(&seed, RECORD_TYPE_COUNT),
                              .process = (uint32_t)number,
                              .thread = (uint32_t)random_below(&seed, UINT32_MAX),
                              .frames = frames,
                              .frame_count = random_below(&seed, 9) * (STACK_MOST_FRAMES / 8)};
    for (uint32_t at = 0; at < record->frame_count; at++)
        frames[at] = hash_mix(seed + at % 7);
    const struct record_shape *shape = &record_shapes[record->type];
    for (size_t at = 0; at < shape->body_bytes; at++)
        ((uint8_t *)record_body(record))[at] = (uint8_t)random_below(&seed, 256);
    for (int at = 0; at < shape->string_count; at++)
        record->strings[at] = texts[random_below(&seed, COUNT_OF(texts))];
    record_normalize(record);
}

static void expect_next(void *context, const struct record *record)
{
    size_t *seen = context;
    code_ref frames[STACK_MOST_FRAMES];
    struct record wanted;
    make_record((*seen)++, frames, &wanted);
    assert_int_equal(record->type, wanted.type);
    assert_int_equal(record->process, wanted.process);
    assert_int_equal(record->thread, wanted.thread);
    assert_int_equal(record->frame_count, wanted.frame_count);
    assert_int_equal(memcmp(record->frames, frames, wanted.frame_count * sizeof *frames), 0);
    const struct record_shape *shape = &record_shapes[wanted.type];
    assert_memory_equal(record_body(record), record_body(&wanted), shape->body_bytes);
    for (int at = 0; at < shape->string_count; at++)
        assert_string_equal(record->strings[at], wanted.strings[at]);
}

static char *write_records(size_t count, size_t records_in_a_block, size_t *ret_size)
{
    SCOPED(close_file) FILE *file = tmpfile();
    int descriptor = fileno(file);
    struct spool_writer *writer = spool_writer_create(descriptor, SPOOL_FROM_NOTHING);
    for (size_t number = 0; number < count; number++) {
        code_ref frames[STACK_MOST_FRAMES];
        struct record record;
        make_record(number, frames, &record);
        spool_append(writer, &record);
        if ((number + 1) % records_in_a_block == 0)
            assert_int_equal(spool_flush(writer), 0);
    }
    spool_writer_destroy(writer);
    *ret_size = (size_t)lseek(descriptor, 0, SEEK_END);
    char *bytes = memory_zeroed(*ret_size, 1);
    assert_int_equal(pread(descriptor, bytes, *ret_size, 0), *ret_size);
    return bytes;
}

static char *write_spool(size_t records_in_a_block, size_t *ret_size)
{
    return write_records(RECORDS, records_in_a_block, ret_size);
}

// Gives how many records came back, all of them right.
static size_t replay(char *bytes, size_t size, bool *damaged)
{
    SCOPED(close_file) FILE *file = fmemopen(bytes, size, "r");
    size_t seen = 0;
    *damaged = false;
    error_destroy(spool_replay(file, NULL, expect_next, &seen, damaged));
    return seen;
}

UNIT_TEST(every_record_comes_back_though_it_takes_several_blocks)
{
    size_t size;
    bool damaged;
    SCOPED(free_pointer) char *bytes = write_spool(RECORDS, &size);
    assert_int_equal(replay(bytes, size, &damaged), RECORDS);
    assert_false(damaged);
}

UNIT_TEST(a_long_spool_is_compressed_and_comes_back_whole)
{
    const size_t count = LONG_BYTES / (STACK_MOST_FRAMES / 2 * sizeof(code_ref));
    size_t size;
    bool damaged;
    SCOPED(free_pointer) char *bytes = write_records(count, count, &size);
    assert_in_range(size, 1, LONG_BYTES / 10);
    assert_int_equal(replay(bytes, size, &damaged), count);
    assert_false(damaged);
}

UNIT_TEST(a_cut_loses_whole_blocks_and_is_no_damage)
{
    size_t size, before = 0;
    bool damaged;
    SCOPED(free_pointer) char *bytes = write_spool(RECORDS_IN_A_BLOCK, &size);
    for (size_t cut = 1; cut < size; cut += size / 40) {
        size_t seen = replay(bytes, cut, &damaged);
        assert_false(damaged);
        assert_int_equal(seen % RECORDS_IN_A_BLOCK, 0);
        assert_in_range(seen, before, RECORDS - RECORDS_IN_A_BLOCK);
        before = seen;
    }
    assert_true(before > RECORDS / 2);
}

UNIT_TEST(a_changed_byte_never_yields_a_wrong_record)
{
    size_t size;
    bool damaged;
    uint64_t seed = 1;
    SCOPED(free_pointer) char *bytes = write_spool(RECORDS_IN_A_BLOCK, &size);
    for (int round = 0; round < 40; round++) {
        char *byte = &bytes[random_below(&seed, size)];
        *byte = (char)~*byte;
        assert_true(replay(bytes, size, &damaged) < RECORDS);
        *byte = (char)~*byte;
    }
}

UNIT_TEST(a_full_disk_is_reported_at_every_flush)
{
    SCOPED(close_descriptor) int descriptor = open("/dev/full", O_WRONLY);
    struct spool_writer *writer = spool_writer_create(descriptor, SPOOL_FROM_NOTHING);
    spool_append(writer, &(struct record){.type = RECORD_END});
    assert_int_equal(spool_flush(writer), ENOSPC);
    assert_int_equal(spool_flush(writer), ENOSPC);
    spool_writer_destroy(writer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_record_comes_back_though_it_takes_several_blocks),
        cmocka_unit_test(a_long_spool_is_compressed_and_comes_back_whole),
        cmocka_unit_test(a_cut_loses_whole_blocks_and_is_no_damage),
        cmocka_unit_test(a_changed_byte_never_yields_a_wrong_record),
        cmocka_unit_test(a_full_disk_is_reported_at_every_flush),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
