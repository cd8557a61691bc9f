// Writing a profile and reading it back, and every way in which its file can be bad.
#include "scratch.h"
#include "synthetic.h"

#include "profile/file/database.h"
#include "profile/file/packing.h"
#include "profile/schema/schema.h"
#include "profile/sql/sql.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#define PATH "a b?c#%41.ompscope"

static struct profile *write_example(void)
{
    struct profile *profile = synthetic_profile((struct synthetic_shape){3, 100, 4, -1, 0});
    profile->files.items[0].text = "caf\xe9\r\n'; DROP TABLE raw_runs; --";
    profile->files.items[1].text = "";
    profile->loads.items[0].bias = INT64_MIN;
    profile->cpus.items[0].steal_s = -0.0;
    *VECTOR_ADD(&profile->instructions) = (struct instruction_row){0, 16, 1, 0, 0, "ret", -1, ""};
    unlink(PATH);
    expect_success(profile_write(profile, PATH));
    return profile;
}

static struct error *try_reading(const char *path)
{
    SCOPED(profile_release) struct profile *profile = NULL;
    return profile_read(path, PROFILE_ALL, &profile);
}

static void edit(const char *sql)
{
    SCOPED(database_close) sqlite3 *database = NULL;
    expect_success(database_open_file(PATH, true, &database));
    expect_success(database_execute(database, "%s", sql));
}

static off_t size_of(const char *path)
{
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    return status.st_size;
}

UNIT_TEST(a_profile_reads_back_as_it_was_written)
{
    SCOPED(profile_release) struct profile *written = write_example();
    SCOPED(profile_release) struct profile *whole = NULL;
    SCOPED(profile_release) struct profile *basic = NULL;
    expect_success(profile_read(PATH, PROFILE_ALL, &whole));
    expect_same_profile(written, whole);
    expect_success(profile_read(PATH, PROFILE_BASIC, &basic));
    written->instructions.count = 0;
    expect_same_profile(written, basic);
}

UNIT_TEST(packed_tables_read_back_and_answer_queries)
{
    struct synthetic_shape shape = {4, PACKING_LEAST_ROWS + 1, 4, -1, 0};
    SCOPED(profile_release) struct profile *written = synthetic_profile(shape);
    SCOPED(profile_release) struct profile *read = NULL;
    SCOPED(sql_result_deinit) struct sql_result result = {};
    expect_success(profile_write(written, PATH));
    expect_success(profile_read(PATH, PROFILE_ALL, &read));
    expect_same_profile(written, read);
    expect_success(sql_run(read, "SELECT count(*) FROM raw_stacks", &result));
    assert_int_equal(result.values.items[0].number, written->stacks.count);

    edit("DELETE FROM raw_stacks_packed WHERE id > 0");
    expect_failure(try_reading(PATH), "is corrupt");
}

static size_t size_of_type(enum stored_type type)
{
    return type <= STORED_UINT8 ? 1 : type == STORED_INT32 ? 4 : 8;
}

// A field that was added to a row but not to its table would be lost without a word.
UNIT_TEST(the_columns_leave_no_room_for_another_field)
{
    for (int id = 0; id < STORED_TABLE_COUNT; id++) {
        const struct stored_table *table = stored_tables[id];
        size_t end = 0, alignment = 1;
        assert_in_range(table->column_count, 1, STORED_MOST_COLUMNS);
        for (int at = 0; at < table->column_count; at++) {
            size_t size = size_of_type(table->columns[at].type);
            assert_int_equal(table->columns[at].offset, (end + size - 1) / size * size);
            end = table->columns[at].offset + size;
            alignment = GREATER(alignment, size);
        }
        assert_int_equal(table->row_size, (end + alignment - 1) / alignment * alignment);
    }
}

UNIT_TEST(what_is_no_profile_is_named_as_such)
{
    expect_failure(try_reading("missing"), "does not exist");
    SCOPED(close_descriptor) int file = creat("text", 0600);
    expect_failure(try_reading("text"), "is empty");
    assert_int_equal(write(file, "hello\n", 6), 6);
    expect_failure(try_reading("text"), "is not an ompscope profile");
    assert_int_equal(mkfifo("pipe", 0600), 0);
    expect_failure(try_reading("pipe"), "not a regular file");
    edit("CREATE TABLE bookmarks (url)");
    expect_failure(try_reading(PATH), "another program's SQLite database");
}

UNIT_TEST(a_truncated_file_is_refused_at_any_length)
{
    profile_destroy(write_example());
    for (off_t size = size_of(PATH) - 1; size > 0; size = size * 2 / 3) {
        assert_int_equal(truncate(PATH, size), 0);
        expect_failure(try_reading(PATH), "is truncated");
    }
}

UNIT_TEST(unsound_contents_are_refused)
{
    static const char *const cases[][2] = {
        {"PRAGMA user_version = 1000", "newer ompscope"},
        {"PRAGMA user_version = 0", "no format version"},
        {"UPDATE raw_ledger SET held_s = held_s + 1e-9", "ledger fail their checksum"},
        {"DELETE FROM raw_ledger_by_state WHERE id = 1", "fail their checksum"},
        {"UPDATE raw_names SET name = 'wark' WHERE name = 'work'", "fail their checksum"},
        {"ALTER TABLE raw_cpus DROP COLUMN busy_s", "cpus fail their checksum"},
        {"DELETE FROM raw_checksums; UPDATE raw_ledger SET site = 5", "`site` is out of range"},
        {"DELETE FROM raw_checksums; UPDATE raw_frames SET inlined_into = id",
         "`inlined_into` is out of range"},
        {"DELETE FROM raw_checksums; UPDATE raw_sites SET region = 1", "is in no region"},
        {"DELETE FROM raw_checksums; UPDATE raw_ledger_by_state SET value = 1e999",
         "`work_s` is out of range"},
        {"DELETE FROM raw_checksums; DELETE FROM raw_runs", "holds no run"},
        {"UPDATE raw_sites SET kind = 99", "`kind` is wrong"},
        {"UPDATE raw_threads SET name = NULL", "`name` is wrong"},
        {"UPDATE raw_ledger_by_counter SET id = id + 1000", "belongs to no row"},
        {"DELETE FROM raw_frames WHERE id = 3", "`id` is wrong"},
        {"DROP TABLE raw_cpus", "has lost a table"},
        // This view would never end if it were run.
        {"DROP TABLE raw_checksums; CREATE VIEW raw_checksums AS WITH RECURSIVE "
         "r(name, checksum) AS (SELECT 1, 1 UNION ALL SELECT * FROM r) SELECT * FROM r",
         "is corrupt"},
        {"ALTER TABLE raw_runs ADD COLUMN extra AS (1 + 1)", "generated column"},
    };
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        profile_destroy(write_example());
        edit(cases[at][0]);
        expect_failure(try_reading(PATH), cases[at][1]);
    }
}

UNIT_TEST(a_damaged_byte_is_noticed_or_harmless)
{
    SCOPED(profile_release) struct profile *written = write_example();
    SCOPED(close_descriptor) int file = open(PATH, O_RDWR);
    uint64_t seed = 1;
    int refused = 0;
    for (int round = 0; round < 400; round++) {
        off_t at = (off_t)random_below(&seed, (uint64_t)size_of(PATH));
        unsigned char byte, damaged;
        assert_int_equal(pread(file, &byte, 1, at), 1);
        damaged = byte ^ (1 + random_below(&seed, 255));
        assert_int_equal(pwrite(file, &damaged, 1, at), 1);
        SCOPED(profile_release) struct profile *read = NULL;
        struct error *error = profile_read(PATH, PROFILE_ALL, &read);
        if (!error)
            expect_same_profile(written, read);
        refused += error != NULL;
        error_destroy(error);
        assert_int_equal(pwrite(file, &byte, 1, at), 1);
    }
    assert_true(refused > 20);
}

static void expect_file_to_hold(const struct profile *expected)
{
    SCOPED(profile_release) struct profile *read = NULL;
    expect_success(profile_read(PATH, PROFILE_ALL, &read));
    expect_same_profile(expected, read);
    assert_null(read->file);
}

UNIT_TEST(what_an_older_file_lacks_is_empty_or_has_its_fallback)
{
    SCOPED(profile_release) struct profile *written = write_example();
    edit("DELETE FROM raw_checksums; PRAGMA legacy_alter_table = ON; DROP TABLE raw_placements;"
         "ALTER TABLE raw_cpus DROP COLUMN busy_s; ALTER TABLE raw_sites DROP COLUMN location;"
         "ALTER TABLE raw_functions DROP COLUMN symbol");
    written->placements.count = 0;
    VECTOR_EACH (cpu, &written->cpus)
        cpu->busy_s = 0;
    VECTOR_EACH (site, &written->sites)
        site->location = NO_ID;
    VECTOR_EACH (function, &written->functions)
        function->symbol = "";
    expect_file_to_hold(written);
}

UNIT_TEST(a_later_state_counts_as_other_and_other_additions_are_passed_over)
{
    SCOPED(profile_release) struct profile *written = write_example();
    edit(
        "DELETE FROM raw_checksums; CREATE TABLE raw_later (id); ALTER TABLE raw_cpus ADD later;"
        "INSERT INTO raw_ledger_by_state VALUES (0, 'network', 2), (0, 'other', 3), (0, 'spin', 4);"
        "INSERT INTO raw_ledger_by_counter VALUES (0, 'launches', 7);"
        "UPDATE raw_names SET number = number + 100 WHERE list = 'state';"
        "INSERT INTO raw_names VALUES ('state', 0, 'network');"
        "UPDATE raw_samples SET state = state + 100;"
        "UPDATE raw_snapshots SET state = state + 100 WHERE id > 0");
    written->ledger.items[0].time_s[STATE_OTHER] = 2 + 3 + 4;
    written->snapshots.items[0].state = STATE_OTHER;
    expect_file_to_hold(written);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_profile_reads_back_as_it_was_written),
        SCRATCH_TEST(packed_tables_read_back_and_answer_queries),
        cmocka_unit_test(the_columns_leave_no_room_for_another_field),
        SCRATCH_TEST(what_is_no_profile_is_named_as_such),
        SCRATCH_TEST(a_truncated_file_is_refused_at_any_length),
        SCRATCH_TEST(unsound_contents_are_refused),
        SCRATCH_TEST(a_damaged_byte_is_noticed_or_harmless),
        SCRATCH_TEST(what_an_older_file_lacks_is_empty_or_has_its_fallback),
        SCRATCH_TEST(a_later_state_counts_as_other_and_other_additions_are_passed_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
