#include "profile/file/scan.h"

#include <endian.h>
#include <string.h>
#include <zlib.h>

// zlib is several times faster on long inputs than on single values, so they are collected first.
enum { BATCH_WORDS = 1024 };

struct scan_pass {
    struct table_scan *scan;
    row_visitor *visit;
    void *context;
    struct error *error;
    size_t word_count;
    uint64_t words[BATCH_WORDS + SCAN_MOST_COLUMNS];
};

struct error *scan_init(struct table_scan *scan, sqlite3 *database, const char *table)
{
    scan->database = database;
    scan->table = pool_string(&scan->pool, table);
    SCOPED(database_finalize) sqlite3_stmt *columns = NULL;
    TRY(database_prepare(database, &columns, "PRAGMA table_info('raw_%q')", table));
    int status;
    while ((status = sqlite3_step(columns)) == SQLITE_ROW) {
        if (scan->column_count == SCAN_MOST_COLUMNS)
            return error_format("its %s have too many columns", table);
        const char *type = (const char *)sqlite3_column_text(columns, 2);
        scan->is_real[scan->column_count] = type && strcmp(type, "REAL") == 0;
        const char *name = pool_string(&scan->pool, (const char *)sqlite3_column_text(columns, 1));
        scan->stored_columns[scan->stored_count++] = scan->columns[scan->column_count++] = name;
    }
    return status == SQLITE_DONE ? NULL : database_error(database);
}

void scan_deinit(struct table_scan *scan)
{
    pool_deinit(&scan->pool);
}

static void add_to_checksum(struct table_scan *scan, const void *bytes, size_t size)
{
    // Given NULL, as for an empty blob, zlib would start afresh.
    if (size > 0)
        scan->checksum = (uint32_t)crc32_z(scan->checksum, bytes, size);
}

static void flush_words(struct scan_pass *pass)
{
    add_to_checksum(pass->scan, pass->words, pass->word_count * sizeof *pass->words);
    pass->word_count = 0;
}

// Each value counts as one word: a number's bits, a string's length, or INT64_MIN for NULL. A
// string's bytes come before its word.
static void take_value(struct scan_pass *pass, sqlite3_value *source, struct scanned_value *value)
{
    value->type = sqlite3_value_type(source);
    int64_t word = INT64_MIN;
    if (value->type == SQLITE_INTEGER) {
        word = value->integer = sqlite3_value_int64(source);
    } else if (value->type == SQLITE_FLOAT) {
        value->real = sqlite3_value_double(source);
        word = value->integer;
    } else if (value->type != SQLITE_NULL) {
        value->bytes = sqlite3_value_blob(source);
        word = value->size = sqlite3_value_bytes(source);
        flush_words(pass);
        add_to_checksum(pass->scan, value->bytes, (size_t)value->size);
    }
    pass->words[pass->word_count++] = htole64((uint64_t)word);
}

// An aggregate function, since SQLite hands it rows much faster than it steps through them.
static void take_row(sqlite3_context *context, int count, sqlite3_value **sources)
{
    struct scan_pass *pass = sqlite3_user_data(context);
    struct scanned_value values[SCAN_MOST_COLUMNS];
    for (int at = 0; at < count; at++)
        take_value(pass, sources[at], &values[at]);
    if (pass->word_count >= BATCH_WORDS)
        flush_words(pass);
    if (pass->visit && (pass->error = pass->visit(pass->context, values)))
        sqlite3_result_error_code(context, SQLITE_ABORT);
}

static void finish_rows(sqlite3_context *context)
{
    sqlite3_result_null(context);
}

struct error *scan_rows(struct table_scan *scan, row_visitor *visit, void *context)
{
    if (scan->column_count == 0)
        return NULL;
    struct scan_pass pass = {.scan = scan, .visit = visit, .context = context};
    sqlite3_create_function(scan->database, "take_row", -1, SQLITE_UTF8 | SQLITE_DIRECTONLY, &pass,
                            NULL, take_row, finish_rows);
    sqlite3_str *columns = sqlite3_str_new(scan->database);
    for (int at = 0; at < scan->stored_count; at++) {
        const char *name = scan->stored_columns[at];
        sqlite3_str_appendf(columns, "%s\"%w\"", at ? ", " : "", name);
        add_to_checksum(scan, name, strlen(name) + 1);
    }
    struct error *error =
        database_execute(scan->database, "SELECT take_row(%s) FROM \"raw_%w\" NOT INDEXED",
                         sqlite3_str_value(columns), scan->table);
    sqlite3_free(sqlite3_str_finish(columns));
    flush_words(&pass);
    if (!pass.error)
        return error;
    error_destroy(error);
    return pass.error;
}
