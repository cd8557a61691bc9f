#include "profile/file/read.h"

#include "profile/check.h"
#include "profile/file/checksum.h"
#include "profile/file/open.h"
#include "profile/file/packing.h"

#include <math.h>

struct table_reader {
    struct profile *profile;
    const struct stored_table *table;
    uint64_t digest;
};

static bool take_field(struct profile *profile, const struct stored_column *column,
                       sqlite3_value *value, void *row)
{
    int type = sqlite3_value_type(value);
    void *field = stored_field(column, row);
    if (column->type == STORED_REAL) {
        *(double *)field = type == SQLITE_NULL ? NAN : sqlite3_value_double(value);
        return type != SQLITE_TEXT && type != SQLITE_BLOB;
    }
    if (stored_is_string(column)) {
        const void *bytes = sqlite3_value_blob(value);
        if (type != SQLITE_NULL)
            *(char **)field = pool_copy(&profile->pool, bytes, (size_t)sqlite3_value_bytes(value));
        return type != SQLITE_NULL || column->type == STORED_BYTES;
    }
    bool no_row = type == SQLITE_NULL && column->target != STORED_NOTHING;
    int64_t number = no_row ? NO_ID : sqlite3_value_int64(value);
    stored_set_integer(column, row, number);
    return (no_row || type == SQLITE_INTEGER) && number >= column->least && number <= column->most;
}

// Gives the name of a column that is wrong, or NULL.
static const char *take_values(struct table_reader *reader, sqlite3_value **values)
{
    const struct stored_table *table = reader->table;
    if (packing_is_used(table)) {
        const unsigned char *bytes = sqlite3_value_blob(values[0]);
        size_t size = (size_t)sqlite3_value_bytes(values[0]);
        reader->digest = checksum_add_bytes(reader->digest, bytes, size);
        return bytes && packing_decode(table, bytes, size, reader->profile) ? NULL : "packed";
    }
    void *row = stored_rows_add(reader->profile, table);
    for (int at = 0; at < table->column_count; at++)
        if (!take_field(reader->profile, &table->columns[at], values[at], row))
            return table->columns[at].name;
    reader->digest = checksum_add_row(reader->digest, table, row);
    return NULL;
}

// An aggregate function, since SQLite hands it rows much faster than it steps through them.
static void take_row(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    struct table_reader *reader = sqlite3_user_data(context);
    size_t id = stored_rows_of(reader->profile, reader->table).count;
    const char *wrong =
        sqlite3_value_int64(values[0]) == (int64_t)id ? take_values(reader, values + 1) : "id";
    if (!wrong)
        return;
    SCOPED(free_pointer)
    char *message =
        string_format("`%s` is wrong in row %zu of its %s", wrong, id, reader->table->name);
    sqlite3_result_error(context, message, -1);
}

static void finish_rows(sqlite3_context *context)
{
    sqlite3_result_null(context);
}

static struct error *read_table(sqlite3 *database, struct table_reader *reader)
{
    const struct stored_table *table = reader->table;
    sqlite3_str *columns = sqlite3_str_new(database);
    if (packing_is_used(table))
        sqlite3_str_appendall(columns, ", packed");
    else
        for (int at = 0; at < table->column_count; at++)
            sqlite3_str_appendf(columns, ", `%s`", table->columns[at].name);
    struct error *error =
        database_execute(database, "SELECT take_row(id%s) FROM raw_%s NOT INDEXED",
                         sqlite3_str_value(columns), table->name);
    sqlite3_free(sqlite3_str_finish(columns));
    TRY(error);

    int64_t found = (int64_t)reader->digest, expected = found;
    TRY(database_integer(database, &expected, "SELECT checksum FROM raw_checksums WHERE name = %Q",
                         table->name));
    return found == expected ? NULL : error_format("its %s fail their checksum", table->name);
}

// `wanted` has a bit for each table.
static struct error *read_tables(const char *path, const struct migrations *migrations,
                                 uint64_t wanted, struct profile **ret)
{
    SCOPED(profile_release) struct profile *profile = profile_create();
    struct table_reader reader = {0};
    SCOPED(database_close) sqlite3 *database = NULL;
    TRY(profile_open(path, migrations, &database));
    sqlite3_create_function(database, "take_row", -1, SQLITE_UTF8 | SQLITE_DIRECTONLY, &reader,
                            NULL, take_row, finish_rows);
    for (int id = 0; id < STORED_TABLE_COUNT; id++) {
        reader = (struct table_reader){profile, stored_tables[id], 0};
        if (wanted >> id & 1)
            TRY(profile_damaged(read_table(database, &reader), path));
    }
    if (profile->runs.count == 0)
        return profile_damaged(error_format("it holds no run"), path);
    if (wanted >> STORED_processes & 1)
        TRY(profile_damaged(profile_check(profile), path));
    profile->readers = readers_of_file(path);
    *ret = profile;
    profile = NULL;
    return NULL;
}

struct error *profile_read_file(const char *path, const struct migrations *migrations,
                                enum profile_parts parts, struct profile **ret)
{
    uint64_t unwanted = parts & PROFILE_INSTRUCTIONS ? 0 : 1ULL << STORED_instructions;
    return read_tables(path, migrations, ~unwanted, ret);
}

struct error *profile_read_runs(const char *path, struct profile **ret)
{
    return read_tables(path, &profile_migrations, 1ULL << STORED_runs, ret);
}
