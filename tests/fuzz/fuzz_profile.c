// Damages a valid profile as the input says, and gives the file to a view.
//
// Random bytes would never pass for an SQLite file, let alone match its checksums. So the input is
// a seed for a random profile and for the view's command line, and then a list of edits. Edits of
// values come before the checksums are computed; edits of the file's bytes remove the checksums.
// Seed: 01020304 11000501 13010203 19000b02 12020101 0e000603 14010401 15000507 0c000102
#include "cli/random_profile.h"
#include "cli/random_view.h"
#include "profile/check.h"
#include "profile/file/database.h"
#include "profile/schema/schema.h"

#include <math.h>
#include <string.h>

struct header {
    uint8_t profile_seed, command, view_seed, unused;
};

struct edit {
    uint8_t table; // From FIRST_FILE_EDIT up, `row` and `column` choose a byte of the file instead.
    uint8_t row, column, value;
};

enum { FIRST_FILE_EDIT = 254, ALL_ROWS = 160, MOST_EDITS = 64 };

static void set_value(struct pool *pool, const struct stored_column *column, void *row,
                      uint8_t value)
{
    static const double reals[] = {0, -1, NAN, INFINITY, 1e-300, 1e-9, 1e9, 1e300, -1e300, 0.5};
    if (stored_is_string(column))
        *(const char **)stored_field(column, row) = pool_copy(pool, &value, 1);
    else if (column->type == STORED_REAL)
        *(double *)stored_field(column, row) = reals[value % COUNT_OF(reals)];
    else if (value >= 128)
        stored_set_integer(column, row, value % 4 ? column->most : column->least);
    else
        stored_set_integer(column, row, value % 32 - 2);
}

// Sets a column in one row or in all. Unless it `may_spoil`, an edit that the reader would refuse
// is taken back, so that most inputs get as far as the view.
static void edit_table(struct profile *profile, struct edit edit, bool may_spoil)
{
    const struct stored_table *table = stored_tables[edit.table % STORED_TABLE_COUNT];
    const struct stored_column *column = &table->columns[edit.column % table->column_count];
    struct stored_rows rows = stored_rows_of(profile, table);
    if (rows.count == 0)
        return;
    const void *before = pool_copy(&profile->pool, rows.items, rows.count * table->row_size);
    for (size_t row = 0; row < rows.count; row++)
        if (edit.row >= ALL_ROWS || row == edit.row % rows.count)
            set_value(&profile->pool, column, rows.items + row * table->row_size, edit.value);
    struct error *flaw = may_spoil ? NULL : profile_check(profile);
    if (flaw)
        memcpy(rows.items, before, rows.count * table->row_size);
    error_destroy(flaw);
}

static void remove_checksums(void)
{
    SCOPED(database_close) sqlite3 *database = NULL;
    if (database_open_file(VIEWED_PROFILE, true, &database) ||
        database_execute(database, "PRAGMA synchronous = OFF; DELETE FROM raw_checksums"))
        abort();
}

// Most of a small file is zeros that fill its pages, so only the other bytes count.
static void edit_file(struct edit edit)
{
    SCOPED(close_file) FILE *file = fopen(VIEWED_PROFILE, "r+e");
    int wanted = edit.row << 8 | edit.column;
    for (int byte; (byte = getc(file)) != EOF;)
        if (byte != 0 && wanted-- == 0) {
            fseek(file, -1, SEEK_CUR);
            putc(edit.value, file);
            return;
        }
}

static const struct command *choose_view(unsigned number)
{
    for (size_t at = 0;; at = commands[at + 1] ? at + 1 : 0)
        if (command_is_view(commands[at]) && number-- == 0)
            return commands[at];
}

// This changes the current folder, so libFuzzer must be given absolute paths.
int LLVMFuzzerInitialize(const int *count, char ***arguments)
{
    (void)count, (void)arguments;
    random_view_enter_folder();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < sizeof(struct header))
        return 0;
    const struct header *header = (const struct header *)data;
    const struct edit *edits = (const struct edit *)(header + 1);
    size_t edit_count = LESSER((size - sizeof *header) / sizeof *edits, MOST_EDITS);

    SCOPED(profile_release) struct profile *profile = random_profile(header->profile_seed);
    bool edits_file = false;
    for (size_t at = 0; at < edit_count; at++)
        if (edits[at].table < FIRST_FILE_EDIT)
            edit_table(profile, edits[at], at + 1 == edit_count);
        else
            edits_file = true;
    remove(VIEWED_PROFILE);
    if (profile_write(profile, VIEWED_PROFILE))
        abort();
    if (edits_file)
        remove_checksums();
    for (size_t at = 0; at < edit_count; at++)
        if (edits[at].table >= FIRST_FILE_EDIT)
            edit_file(edits[at]);
    random_view_run(choose_view(header->command), header->view_seed);
    return 0;
}
