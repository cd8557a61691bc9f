#include "profile/file/read.h"

#include "profile/check.h"
#include "profile/file/format_1.h"
#include "profile/file/open.h"
#include "profile/file/packing.h"
#include "profile/sample_causes.h"

#include <math.h>
#include <string.h>

enum { MOST_KINDS = UINT8_MAX + 1 };

struct file_reader {
    sqlite3 *database;
    int version;
    struct profile *profile;
    // For each list, what the file's numbers are in this release; NO_ID where they mean nothing.
    int16_t kinds[LIST_COUNT][MOST_KINDS];
    bool has_other_schema;
};

struct table_reader {
    struct file_reader *file;
    const struct stored_table *table;
    const void *blank_row; // Holds the fallbacks.
    // For each of the file's columns, the schema's; NULL if it has none of that name.
    const struct stored_column *columns[SCAN_MOST_COLUMNS];
    int column_count;
    const struct stored_column *first_keyed; // While keyed columns are read.
};

static struct error *open_table(struct file_reader *file, const char *name, struct table_scan *scan)
{
    TRY((file->version == 1 ? format_1_scan_init : scan_init)(scan, file->database, name));
    if (scan->column_count > 0)
        return NULL;
    file->has_other_schema = true;
    TRY(scan_init(scan, file->database, pool_format(&scan->pool, "%s" PACKED_SUFFIX, name)));
    return scan->column_count > 0 ? packing_describe(scan) : NULL;
}

static struct error *visit_rows(const struct file_reader *file, struct table_scan *scan,
                                row_visitor *visit, void *context)
{
    TRY((scan->is_packed ? packing_scan_rows : scan_rows)(scan, visit, context));
    if (file->version == 1)
        return NULL;
    int64_t expected = scan->checksum;
    TRY(database_integer(file->database, &expected,
                         "SELECT checksum FROM raw_checksums WHERE name = %Q", scan->table));
    return expected == scan->checksum ? NULL
                                      : error_format("its %s fail their checksum", scan->table);
}

// For the tables that are not in the schema, which all have three columns.
static struct error *visit_triples(struct file_reader *file, const char *name, row_visitor *visit,
                                   void *context)
{
    SCOPED(scan_deinit) struct table_scan scan = {0};
    TRY(open_table(file, name, &scan));
    if (scan.column_count != 0 && scan.column_count != 3)
        return error_format("its %s have the wrong columns", name);
    return visit_rows(file, &scan, visit, context);
}

static bool is_word(const struct scanned_value *value, const char *word)
{
    return value->type == SQLITE_TEXT && (size_t)value->size == strlen(word) &&
           (value->size == 0 || memcmp(value->bytes, word, (size_t)value->size) == 0);
}

static bool is_below(const struct scanned_value *value, size_t bound)
{
    return value->type == SQLITE_INTEGER && (uint64_t)value->integer < bound;
}

static int number_of_word(struct file_reader *file, const struct stored_list *list,
                          const struct scanned_value *word)
{
    for (int number = 0; number < list->count; number++)
        if (is_word(word, list->words[number]))
            return number;
    file->has_other_schema = true;
    return list->catch_all;
}

// The values are a list's name, a number and its word.
static struct error *take_name(void *context, const struct scanned_value *values)
{
    struct file_reader *file = context;
    for (int id = 0; id < LIST_COUNT; id++)
        if (is_word(&values[0], stored_lists[id].name) && is_below(&values[1], MOST_KINDS))
            file->kinds[id][values[1].integer] =
                (int16_t)number_of_word(file, &stored_lists[id], &values[2]);
    return NULL;
}

static bool take_integer(const struct file_reader *file, const struct stored_column *column,
                         const struct scanned_value *value, void *row)
{
    int64_t number = NO_ID;
    if (value->type == SQLITE_INTEGER && !column->list)
        number = value->integer;
    else if (column->list && is_below(value, MOST_KINDS))
        number = file->kinds[column->list - stored_lists][value->integer];
    else if (value->type != SQLITE_NULL || column->target == STORED_NOTHING)
        return false;
    stored_set_integer(column, row, number);
    return number >= column->least && number <= column->most;
}

// Returns whether the value suits the column.
static inline bool take_field(const struct file_reader *file, const struct stored_column *column,
                              const struct scanned_value *value, void *row)
{
    void *field = stored_field(column, row);
    bool is_string = value->type == SQLITE_TEXT || value->type == SQLITE_BLOB;
    if (column->type == STORED_REAL) {
        *(double *)field = value->type == SQLITE_FLOAT     ? value->real
                           : value->type == SQLITE_INTEGER ? (double)value->integer
                                                           : NAN;
        return !is_string;
    }
    if (!stored_is_string(column))
        return take_integer(file, column, value, row);
    *(char **)field =
        is_string ? pool_copy(&file->profile->pool, value->bytes, (size_t)value->size) : NULL;
    return is_string || (value->type == SQLITE_NULL && column->type == STORED_BYTES);
}

static struct error *wrong_value(const struct table_reader *reader, const char *column, size_t row)
{
    return error_format("`%s` is wrong in row %zu of its %s", column, row, reader->table->name);
}

// The first value is the row's id.
static struct error *take_row(void *context, const struct scanned_value *values)
{
    const struct table_reader *reader = context;
    size_t id = stored_rows_of(reader->file->profile, reader->table).count;
    if (values[0].type != SQLITE_INTEGER || values[0].integer != (int64_t)id)
        return wrong_value(reader, "id", id);
    void *row = memcpy(stored_rows_add(reader->file->profile, reader->table), reader->blank_row,
                       reader->table->row_size);
    for (int at = 1; at < reader->column_count; at++)
        if (reader->columns[at] && !take_field(reader->file, reader->columns[at], &values[at], row))
            return wrong_value(reader, reader->columns[at]->name, id);
    return NULL;
}

// The values are a row's id, a word and a number. Several unknown words may end up in the list's
// catch-all, so real numbers are added to what is there.
static struct error *take_keyed_value(void *context, const struct scanned_value *values)
{
    const struct table_reader *reader = context;
    struct stored_rows rows = stored_rows_of(reader->file->profile, reader->table);
    const struct stored_list *list = reader->first_keyed->keyed_by;
    if (!is_below(&values[0], rows.count))
        return error_format("a %s belongs to no row of its %s", list->name, reader->table->name);
    int number = number_of_word(reader->file, list, &values[1]);
    if (number == NO_ID)
        return NULL;
    const struct stored_column *column = reader->first_keyed + number;
    void *row = rows.items + (size_t)values[0].integer * reader->table->row_size;
    double *real = column->type == STORED_REAL ? stored_field(column, row) : NULL;
    double before = real ? *real : 0;
    if (!take_field(reader->file, column, &values[2], row))
        return wrong_value(reader, column->name, (size_t)values[0].integer);
    if (real)
        *real += before;
    return NULL;
}

static void match_columns(struct table_reader *reader, const struct table_scan *scan)
{
    const struct stored_table *table = reader->table;
    reader->column_count = scan->column_count;
    for (const struct stored_column *column = table->columns;
         column < table->columns + table->column_count; column++) {
        int at = 1;
        while (at < scan->column_count && strcmp(scan->columns[at], column->name) != 0)
            at++;
        if (at < scan->column_count)
            reader->columns[at] = column;
        else
            reader->file->has_other_schema |= !column->keyed_by;
    }
}

static struct error *read_table(struct file_reader *file, const struct stored_table *table)
{
    SCOPED(scan_deinit) struct table_scan scan = {0};
    TRY(open_table(file, table->name, &scan));
    SCOPED(free_pointer) void *blank_row = stored_blank_row(table);
    struct table_reader reader = {.file = file, .table = table, .blank_row = blank_row};
    match_columns(&reader, &scan);
    stored_rows_reserve(file->profile, table, scan.most_rows);
    TRY(visit_rows(file, &scan, take_row, &reader));
    while ((reader.first_keyed = stored_next_keyed(table, reader.first_keyed))) {
        const char *name =
            pool_format(&scan.pool, KEYED_TABLE, table->name, reader.first_keyed->keyed_by->name);
        TRY(visit_triples(file, name, take_keyed_value, &reader));
    }
    return NULL;
}

// A table that is missing reads as empty, so one that was lost must be told from one that was never
// written. Each table that was written has a checksum.
static struct error *check_no_table_is_lost(sqlite3 *database)
{
    int64_t lost = 0;
    TRY(database_integer(database, &lost,
                         "SELECT 1 FROM raw_checksums WHERE 'raw_' || name NOT IN "
                         "(SELECT name FROM sqlite_master WHERE type = 'table')"));
    return lost ? error_format("it has lost a table") : NULL;
}

static struct error *read_tables(struct file_reader *file, enum profile_parts parts, bool runs_only)
{
    TRY(check_no_table_is_lost(file->database));
    memset(file->kinds, NO_ID, sizeof file->kinds);
    TRY(visit_triples(file, "names", take_name, file));
    for (int id = 0; id < STORED_TABLE_COUNT; id++)
        if (runs_only ? id == STORED_runs
                      : id != STORED_instructions || parts & PROFILE_INSTRUCTIONS)
            TRY(read_table(file, stored_tables[id]));
    if (file->profile->runs.count == 0)
        return error_format("it holds no run");
    return runs_only ? NULL : profile_check(file->profile);
}

static struct error *read_file(const char *path, enum profile_parts parts, bool runs_only,
                               struct profile **ret)
{
    SCOPED(profile_release) struct profile *profile = profile_create();
    SCOPED(database_close) sqlite3 *database = NULL;
    int version = 0;
    TRY(profile_open(path, &version, &database));
    struct file_reader file = {.database = database, .version = version, .profile = profile};
    // Format 1 has no labels, but it has the stacks and instructions that they are read from.
    bool needs_labels = version == 1 && !runs_only;
    TRY(profile_damaged(
        read_tables(&file, needs_labels ? parts | PROFILE_INSTRUCTIONS : parts, runs_only), path));
    SCOPED(index_deinit) struct index labels = {0};
    if (needs_labels)
        samples_label_causes(profile, &labels);
    profile->readers = readers_of_file(path);
    if (!file.has_other_schema)
        profile->file = pool_string(&profile->pool, path);
    *ret = profile;
    profile = NULL;
    return NULL;
}

struct error *profile_read_file(const char *path, enum profile_parts parts, struct profile **ret)
{
    return read_file(path, parts, false, ret);
}

struct error *profile_read_runs(const char *path, struct profile **ret)
{
    return read_file(path, PROFILE_BASIC, true, ret);
}
