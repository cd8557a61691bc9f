#include "profile/file/write.h"

#include "profile/file/checksum.h"
#include "profile/file/migrate.h"
#include "profile/file/packing.h"
#include "profile/schema/names.h"
#include "profile/sql/views.h"

#include <string.h>

enum { ROWS_IN_A_PACK = 1 << 14 };

static const char *sql_type(const struct stored_column *column)
{
    if (stored_is_string(column))
        return column->type == STORED_TEXT ? "TEXT" : "BLOB";
    return column->type == STORED_REAL ? "REAL" : "INTEGER";
}

// The comments stand inside the statement, where SQLite keeps them for `.schema` to show.
static struct error *create_table(sqlite3 *database, const struct stored_table *table, bool packed)
{
    sqlite3_str *sql = sqlite3_str_new(database);
    sqlite3_str_appendf(sql, "CREATE TABLE raw_%s ( -- %s\n  id INTEGER PRIMARY KEY,\n",
                        table->name, table->meaning);
    if (packed)
        sqlite3_str_appendall(
            sql, "  packed BLOB -- Many rows of these columns; `ompscope query` unpacks them.\n");
    for (int at = 0; at < table->column_count; at++) {
        const struct stored_column *column = &table->columns[at];
        sqlite3_str_appendf(sql, "  %s\"%w\" %s", packed ? "-- " : "", column->name,
                            sql_type(column));
        if (column->target != STORED_NOTHING)
            sqlite3_str_appendf(sql, " REFERENCES raw_%s", stored_tables[column->target]->name);
        sqlite3_str_appendf(sql, "%s%s%s\n", at + 1 < table->column_count ? "," : "",
                            column->meaning[0] ? " -- " : "", column->meaning);
    }
    struct error *error = database_execute(database, "%s)", sqlite3_str_value(sql));
    sqlite3_free(sqlite3_str_finish(sql));
    return error;
}

static void bind_field(sqlite3_stmt *insert, int parameter, const struct stored_column *column,
                       const void *row)
{
    if (column->type == STORED_REAL) {
        sqlite3_bind_double(insert, parameter, *(const double *)stored_field(column, row));
    } else if (stored_is_string(column)) {
        const char *text = *(const char **)stored_field(column, row);
        if (column->type == STORED_TEXT)
            sqlite3_bind_text(insert, parameter, text ? text : "", -1, SQLITE_STATIC);
        else
            sqlite3_bind_blob64(insert, parameter, text, text ? strlen(text) : 0, SQLITE_STATIC);
    } else if (column->target != STORED_NOTHING && stored_integer(column, row) == NO_ID) {
        sqlite3_bind_null(insert, parameter);
    } else {
        sqlite3_bind_int64(insert, parameter, stored_integer(column, row));
    }
}

static struct error *insert_rows(sqlite3 *database, const struct stored_table *table,
                                 struct stored_rows rows, uint64_t *digest)
{
    char parameters[2 * STORED_MOST_COLUMNS + 1] = "", *end = parameters;
    for (int at = 0; at < table->column_count; at++)
        end = stpcpy(end, ",?");
    SCOPED(database_finalize) sqlite3_stmt *insert = NULL;
    TRY(database_prepare(database, &insert, "INSERT INTO raw_%s VALUES (?%s)", table->name,
                         parameters));
    for (size_t row = 0; row < rows.count; row++) {
        *digest = checksum_add_row(*digest, table, rows.items + row * table->row_size);
        sqlite3_bind_int64(insert, 1, (int64_t)row);
        for (int at = 0; at < table->column_count; at++)
            bind_field(insert, at + 2, &table->columns[at], rows.items + row * table->row_size);
        TRY(database_run(insert));
    }
    return NULL;
}

static struct error *insert_packs(sqlite3 *database, const struct stored_table *table,
                                  struct stored_rows rows, uint64_t *digest)
{
    SCOPED(database_finalize) sqlite3_stmt *insert = NULL;
    TRY(database_prepare(database, &insert, "INSERT INTO raw_%s VALUES (?, ?)", table->name));
    for (size_t first = 0; first < rows.count; first += ROWS_IN_A_PACK) {
        SCOPED(vector_deinit) packed_bytes bytes = {0};
        packing_encode(table, rows.items + first * table->row_size,
                       LESSER(rows.count - first, ROWS_IN_A_PACK), &bytes);
        *digest = checksum_add_bytes(*digest, bytes.items, bytes.count);
        sqlite3_bind_int64(insert, 1, (int64_t)first);
        sqlite3_bind_blob64(insert, 2, bytes.items, bytes.count, SQLITE_STATIC);
        TRY(database_run(insert));
    }
    return NULL;
}

static struct error *write_table(sqlite3 *database, const struct profile *profile,
                                 const struct stored_table *table, enum write_purpose purpose)
{
    bool packed = purpose == WRITE_FOR_FILE && packing_is_used(table);
    uint64_t digest = 0;
    TRY(create_table(database, table, packed));
    TRY((packed ? insert_packs : insert_rows)(database, table, stored_rows_of(profile, table),
                                              &digest));
    return database_execute(database, "INSERT INTO raw_checksums VALUES (%Q, %lld)", table->name,
                            (long long)digest);
}

static struct error *insert_name(void *insert, const char *list, int number, const char *name)
{
    sqlite3_bind_text(insert, 1, list, -1, SQLITE_STATIC);
    sqlite3_bind_int(insert, 2, number);
    sqlite3_bind_text(insert, 3, name, -1, SQLITE_STATIC);
    return database_run(insert);
}

static struct error *write_names(sqlite3 *database)
{
    TRY(database_execute(database,
                         "CREATE TABLE raw_names ( -- The words for numbers that stand for kinds.\n"
                         "  list TEXT, number INTEGER, name TEXT, PRIMARY KEY (list, number)\n"
                         ") WITHOUT ROWID"));
    SCOPED(database_finalize) sqlite3_stmt *insert = NULL;
    TRY(database_prepare(database, &insert, "INSERT INTO raw_names VALUES (?, ?, ?)"));
    return stored_names_each(insert_name, insert);
}

struct error *profile_write_database(const struct profile *profile, enum write_purpose purpose,
                                     sqlite3 *database)
{
    // A file is given its name only once it is whole, so there is nothing to roll back.
    TRY(database_execute(database,
                         "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN;"
                         "PRAGMA application_id = %d; PRAGMA user_version = %d",
                         PROFILE_APPLICATION_ID, profile_migrations.newest_version));
    TRY(database_execute(
        database, "CREATE TABLE raw_checksums ( -- After editing a table, delete its row here.\n"
                  "  name TEXT, checksum INTEGER\n)"));
    for (int id = 0; id < STORED_TABLE_COUNT; id++)
        TRY(write_table(database, profile, stored_tables[id], purpose));
    TRY(write_names(database));
    TRY(sql_create_views(database, purpose == WRITE_FOR_QUERIES));

    return database_execute(database, "COMMIT");
}

struct error *profile_write(const struct profile *profile, const char *path)
{
    SCOPED(database_close) sqlite3 *database = NULL;
    struct error *error = database_open_file(path, true, &database);
    if (!error)
        error = profile_write_database(profile, WRITE_FOR_FILE, database);
    return error_add_context(error, "cannot write %s", path);
}
