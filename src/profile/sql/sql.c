#include "profile/sql/sql.h"

#include "profile/file/write.h"
#include "profile/sql/views.h"

#include <math.h>
#include <string.h>

void sql_result_deinit(struct sql_result *result)
{
    vector_deinit(&result->columns);
    vector_deinit(&result->values);
    pool_deinit(&result->pool);
}

// What SQLite asked leave for while it prepared a statement.
struct sql_requests {
    bool refused;
    bool reads[STORED_TABLE_COUNT];
};

// The tables of keyed columns start with their table's name, so they count as that table.
static void note_table(struct sql_requests *requests, const char *name)
{
    for (int id = 0; id < STORED_TABLE_COUNT; id++) {
        SCOPED(free_pointer) char *own = string_format("raw_%s", stored_tables[id]->name);
        requests->reads[id] |= strncasecmp(name, own, strlen(own)) == 0;
    }
}

static int allow_reading(void *context, int action, const char *subject, const char *detail,
                         const char *database, const char *view)
{
    (void)database, (void)view;
    struct sql_requests *requests = context;
    if (action == SQLITE_READ)
        note_table(requests, subject);
    bool allowed = action == SQLITE_SELECT || action == SQLITE_READ || action == SQLITE_RECURSIVE ||
                   (action == SQLITE_FUNCTION && strcmp(detail, "load_extension") != 0) ||
                   (action == SQLITE_PRAGMA && strcasecmp(subject, "table_info") == 0) ||
                   // SQLite asks this when it first sets up a function that gives a table.
                   (action == SQLITE_UPDATE && strcmp(subject, "sqlite_master") == 0);
    requests->refused |= !allowed;
    return allowed ? SQLITE_OK : SQLITE_DENY;
}

static struct error *explain_failure(sqlite3 *database)
{
    struct error *error = database_error(database);
    const char *hint = NULL;
    SCOPED(database_finalize) sqlite3_stmt *list = NULL;
    if (strstr(error->message, "no such table")) {
        sqlite3_prepare_v2(database,
                           "SELECT 'the views are ' || group_concat(name, ', ') FROM sqlite_master "
                           "WHERE type = 'view'",
                           -1, &list, NULL);
        hint = sqlite3_step(list) == SQLITE_ROW ? (const char *)sqlite3_column_text(list, 0) : NULL;
    } else if (strstr(error->message, "no such column")) {
        hint = "the query 'PRAGMA table_info(VIEW)' lists a view's columns";
    }
    struct error *explained = error_format("the query failed: %s%s%s", error->message,
                                           hint ? "; " : "", hint ? hint : "");
    error_destroy(error);
    return explained;
}

static struct error *prepare_one(sqlite3 *database, const char *sql, const bool *refused,
                                 sqlite3_stmt **ret)
{
    const char *rest = NULL;
    int status = sqlite3_prepare_v2(database, sql, -1, ret, &rest);
    if (*refused || !sqlite3_stmt_readonly(*ret))
        return error_format(
            "a query may only read, and a profile is read-only; start it with SELECT or WITH");
    if (status)
        return explain_failure(database);
    if (!*ret)
        return error_format("the query is empty; try 'SELECT * FROM regions'");
    SCOPED(database_finalize) sqlite3_stmt *second = NULL;
    if (sqlite3_prepare_v2(database, rest, -1, &second, NULL) || second)
        return error_format("a query is one statement; run the others on their own");
    return NULL;
}

static struct sql_value read_value(sqlite3_stmt *query, int column, struct pool *pool)
{
    int type = sqlite3_column_type(query, column);
    struct sql_value value = {SQL_NULL, NAN, NULL};
    if (type == SQLITE_NULL)
        return value;
    value.type = type == SQLITE_INTEGER ? SQL_INTEGER : type == SQLITE_FLOAT ? SQL_REAL : SQL_TEXT;
    if (value.type != SQL_TEXT)
        value.number = sqlite3_column_double(query, column);
    value.text = pool_string(pool, (const char *)sqlite3_column_text(query, column));
    return value;
}

// A database with every table, but with the rows of only those that the statement reads.
static struct error *copy_to_memory(const struct profile *profile, const char *sql, sqlite3 **ret)
{
    TRY(database_open_memory(ret));
    TRY(write_empty_tables(*ret));
    TRY(sql_create_views(*ret, "main"));
    struct sql_requests requests = {0};
    sqlite3_stmt *trial = NULL;
    sqlite3_set_authorizer(*ret, allow_reading, &requests);
    sqlite3_prepare_v2(*ret, sql, -1, &trial, NULL);
    sqlite3_finalize(trial);
    sqlite3_set_authorizer(*ret, NULL, NULL);
    TRY(database_execute(*ret, "BEGIN"));
    for (int id = 0; id < STORED_TABLE_COUNT; id++)
        if (requests.reads[id])
            TRY(write_rows(*ret, profile, stored_tables[id]));
    return database_execute(*ret, "COMMIT");
}

// The file's own views may be out of date, or anything at all. Temporary ones take their names.
static struct error *open_in_place(const char *path, sqlite3 **ret)
{
    TRY(database_open_file(path, false, ret));
    TRY(database_execute(*ret, "PRAGMA temp_store = MEMORY"));
    return sql_create_views(*ret, "temp");
}

struct error *sql_run(const struct profile *profile, const char *sql, struct sql_result *result)
{
    struct sql_requests requests = {0};
    SCOPED(database_close) sqlite3 *database = NULL;
    TRY(profile->file ? open_in_place(profile->file, &database)
                      : copy_to_memory(profile, sql, &database));
    TRY(database_execute(database, "PRAGMA query_only = ON; PRAGMA temp_store = MEMORY"));
    sqlite3_set_authorizer(database, allow_reading, &requests);

    SCOPED(database_finalize) sqlite3_stmt *query = NULL;
    TRY(prepare_one(database, sql, &requests.refused, &query));
    int columns = sqlite3_column_count(query), status;
    for (int column = 0; column < columns; column++)
        VECTOR_PUSH(&result->columns,
                    pool_string(&result->pool, sqlite3_column_name(query, column)));
    while ((status = sqlite3_step(query)) == SQLITE_ROW)
        for (int column = 0; column < columns; column++)
            VECTOR_PUSH(&result->values, read_value(query, column, &result->pool));
    return status == SQLITE_DONE ? NULL : explain_failure(database);
}
