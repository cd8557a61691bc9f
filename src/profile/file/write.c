#include "profile/file/write.h"

#include "profile/file/packing.h"
#include "profile/sql/views.h"

#include <string.h>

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
    sqlite3_str_appendf(sql, "CREATE TABLE raw_%s%s ( -- %s\n    id INTEGER PRIMARY KEY\n",
                        table->name, packed ? PACKED_SUFFIX : "", table->meaning);
    if (packed)
        sqlite3_str_appendall(
            sql,
            "  , packed BLOB -- Many rows of the columns below; `ompscope query` unpacks them.\n");
    for (int at = 0; at < table->column_count; at++) {
        const struct stored_column *column = &table->columns[at];
        if (column->keyed_by)
            continue;
        sqlite3_str_appendf(sql, "  , \"%w\" %s", column->name, sql_type(column));
        if (column->target != STORED_NOTHING)
            sqlite3_str_appendf(sql, " REFERENCES raw_%s", stored_tables[column->target]->name);
        sqlite3_str_appendf(sql, "%s%s\n", column->meaning[0] ? " -- " : "", column->meaning);
    }
    struct error *error = database_execute(database, "%s)", sqlite3_str_value(sql));
    sqlite3_free(sqlite3_str_finish(sql));
    return error;
}

static struct error *create_keyed_table(sqlite3 *database, const struct stored_table *table,
                                        const struct stored_column *first)
{
    const struct stored_list *list = first->keyed_by;
    sqlite3_str *words = sqlite3_str_new(database);
    for (int at = 0; at < list->count; at++)
        sqlite3_str_appendf(words, "      -- %s: %s\n", list->words[at], first[at].meaning);
    struct error *error =
        database_execute(database,
                         "CREATE TABLE raw_" KEYED_TABLE " ( -- What has no row here is 0.\n"
                         "    id INTEGER REFERENCES raw_%s\n  , %s TEXT\n%s  , value %s\n"
                         "  , PRIMARY KEY (id, %s)\n) WITHOUT ROWID",
                         table->name, list->name, table->name, list->name, sqlite3_str_value(words),
                         sql_type(first), list->name);
    sqlite3_free(sqlite3_str_finish(words));
    return error;
}

static struct error *write_names(sqlite3 *database)
{
    TRY(database_execute(database,
                         "CREATE TABLE raw_names ( -- The words for numbers that stand for kinds.\n"
                         "  list TEXT, number INTEGER, name TEXT, PRIMARY KEY (list, number)\n"
                         ") WITHOUT ROWID"));
    SCOPED(database_finalize) sqlite3_stmt *insert = NULL;
    TRY(database_prepare(database, &insert, "INSERT INTO raw_names VALUES (?, ?, ?)"));
    for (const struct stored_list *list = stored_lists; list < stored_lists + LIST_COUNT; list++) {
        for (int number = 0; number < list->count; number++) {
            sqlite3_bind_text(insert, 1, list->name, -1, SQLITE_STATIC);
            sqlite3_bind_int(insert, 2, number);
            sqlite3_bind_text(insert, 3, list->words[number], -1, SQLITE_STATIC);
            TRY(database_run(insert));
        }
    }
    return NULL;
}

struct error *write_empty_tables(sqlite3 *database)
{
    for (int id = 0; id < STORED_TABLE_COUNT; id++) {
        const struct stored_table *table = stored_tables[id];
        TRY(create_table(database, table, false));
        for (const struct stored_column *first = NULL; (first = stored_next_keyed(table, first));)
            TRY(create_keyed_table(database, table, first));
    }
    return write_names(database);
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
                                 struct stored_rows rows)
{
    char parameters[2 * STORED_MOST_COLUMNS + 1] = "", *end = parameters;
    for (int at = 0; at < table->column_count; at++)
        end = stpcpy(end, table->columns[at].keyed_by ? "" : ",?");
    SCOPED(database_finalize) sqlite3_stmt *insert = NULL;
    TRY(database_prepare(database, &insert, "INSERT INTO raw_%s VALUES (?%s)", table->name,
                         parameters));
    for (size_t id = 0; id < rows.count; id++) {
        sqlite3_bind_int64(insert, 1, (int64_t)id);
        for (int at = 0, parameter = 2; at < table->column_count; at++)
            if (!table->columns[at].keyed_by)
                bind_field(insert, parameter++, &table->columns[at],
                           rows.items + id * table->row_size);
        TRY(database_run(insert));
    }
    return NULL;
}

static bool is_zero(const struct stored_column *column, const void *row)
{
    return column->type == STORED_REAL ? *(const double *)stored_field(column, row) == 0
                                       : stored_integer(column, row) == 0;
}

static struct error *insert_keyed_values(sqlite3 *database, const struct stored_table *table,
                                         const struct stored_column *first, struct stored_rows rows)
{
    const struct stored_list *list = first->keyed_by;
    SCOPED(database_finalize) sqlite3_stmt *insert = NULL;
    TRY(database_prepare(database, &insert, "INSERT INTO raw_" KEYED_TABLE " VALUES (?, ?, ?)",
                         table->name, list->name));
    for (size_t id = 0; id < rows.count; id++) {
        const char *row = rows.items + id * table->row_size;
        for (int at = 0; at < list->count; at++) {
            if (is_zero(&first[at], row))
                continue;
            sqlite3_bind_int64(insert, 1, (int64_t)id);
            sqlite3_bind_text(insert, 2, list->words[at], -1, SQLITE_STATIC);
            bind_field(insert, 3, &first[at], row);
            TRY(database_run(insert));
        }
    }
    return NULL;
}

struct error *write_rows(sqlite3 *database, const struct profile *profile,
                         const struct stored_table *table)
{
    struct stored_rows rows = stored_rows_of(profile, table);
    TRY(insert_rows(database, table, rows));
    for (const struct stored_column *first = NULL; (first = stored_next_keyed(table, first));)
        TRY(insert_keyed_values(database, table, first, rows));
    return NULL;
}

// The plain table goes, so that another client fails to find its rows and does not take it for
// empty.
static struct error *write_packed_rows(sqlite3 *database, const struct stored_table *table,
                                       struct stored_rows rows)
{
    TRY(database_execute(database, "DROP TABLE raw_%s", table->name));
    TRY(create_table(database, table, true));
    return packing_write(database, table, rows);
}

// The checksums come from reading the tables back, so they cover just what a reader will see.
static struct error *write_checksums(sqlite3 *database, const struct profile *profile)
{
    TRY(database_execute(
        database, "CREATE TABLE raw_checksums ( -- After editing a table, delete its row here.\n"
                  "  name TEXT, checksum INTEGER\n)"));
    SCOPED(pool_deinit) struct pool pool = {0};
    SCOPED(vector_deinit) VECTOR(const char *) names = {0};
    VECTOR_PUSH(&names, "names");
    for (int id = 0; id < STORED_TABLE_COUNT; id++) {
        const struct stored_table *table = stored_tables[id];
        bool packed = packing_suits(table, stored_rows_of(profile, table).count);
        VECTOR_PUSH(&names, pool_format(&pool, "%s%s", table->name, packed ? PACKED_SUFFIX : ""));
        for (const struct stored_column *first = NULL; (first = stored_next_keyed(table, first));)
            VECTOR_PUSH(&names,
                        pool_format(&pool, KEYED_TABLE, table->name, first->keyed_by->name));
    }
    VECTOR_EACH (name, &names) {
        SCOPED(scan_deinit) struct table_scan scan = {0};
        TRY(scan_init(&scan, database, *name));
        TRY(scan_rows(&scan, NULL, NULL));
        TRY(database_execute(database, "INSERT INTO raw_checksums VALUES (%Q, %u)", *name,
                             scan.checksum));
    }
    return NULL;
}

static struct error *write_file(const struct profile *profile, const char *path)
{
    SCOPED(database_close) sqlite3 *database = NULL;
    TRY(database_open_file(path, true, &database));
    // A file is given its name only once it is whole, so there is nothing to roll back.
    TRY(database_execute(database,
                         "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN;"
                         "PRAGMA application_id = %d; PRAGMA user_version = %d",
                         PROFILE_APPLICATION_ID, PROFILE_FORMAT));
    TRY(write_empty_tables(database));
    for (int id = 0; id < STORED_TABLE_COUNT; id++) {
        const struct stored_table *table = stored_tables[id];
        struct stored_rows rows = stored_rows_of(profile, table);
        TRY(packing_suits(table, rows.count) ? write_packed_rows(database, table, rows)
                                             : write_rows(database, profile, table));
    }
    TRY(write_checksums(database, profile));
    TRY(sql_create_views(database, "main"));
    return database_execute(database, "COMMIT");
}

struct error *profile_write(const struct profile *profile, const char *path)
{
    return error_add_context(write_file(profile, path), "cannot write %s", path);
}
