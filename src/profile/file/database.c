#include "profile/file/database.h"

#include "base/memory.h"

#include <ctype.h>
#include <string.h>

void database_close(sqlite3 **database)
{
    sqlite3_close_v2(*database);
}

void database_finalize(sqlite3_stmt **statement)
{
    sqlite3_finalize(*statement);
}

struct error *database_error(sqlite3 *database)
{
    int code = sqlite3_errcode(database), cause = sqlite3_system_errno(database);
    if ((code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && cause)
        return error_from_errno(cause, "%s", sqlite3_errmsg(database));
    return error_format("%s", sqlite3_errmsg(database));
}

// SQLite gives NULL for a text that it had no memory for, and would take that for an empty one.
static char *checked(char *text)
{
    if (!text)
        memory_exhausted();
    return text;
}

static struct error *open_uri(const char *uri, int flags, sqlite3 **ret)
{
    if (sqlite3_open_v2(uri, ret, flags | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL))
        return database_error(*ret);
#if DATABASE_CAN_DISTRUST
    sqlite3_db_config(*ret, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
#endif
    sqlite3_db_config(*ret, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    return NULL;
}

struct error *database_open_file(const char *path, bool writable, sqlite3 **ret)
{
    sqlite3_str *uri = sqlite3_str_new(NULL);
    sqlite3_str_appendall(uri, path[0] == '/' ? "file:" : "file:./");
    for (const unsigned char *byte = (const unsigned char *)path; *byte; byte++)
        sqlite3_str_appendf(uri, isalnum(*byte) ? "%c" : "%%%02x", *byte);
    sqlite3_str_appendall(uri, writable ? "?nolock=1" : "?immutable=1");
    struct error *error =
        open_uri(checked(sqlite3_str_value(uri)),
                 writable ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY, ret);
    sqlite3_free(sqlite3_str_finish(uri));
    return error;
}

struct error *database_open_memory(sqlite3 **ret)
{
    return open_uri(":memory:", SQLITE_OPEN_READWRITE, ret);
}

static void free_sql(char **sql)
{
    sqlite3_free(*sql);
}

// Declares `sql` from the function's last named parameter, `format`, and those after it.
#define FORMAT_SQL()                                                           \
    va_list arguments;                                                         \
    va_start(arguments, format);                                               \
    SCOPED(free_sql) char *sql = checked(sqlite3_vmprintf(format, arguments)); \
    va_end(arguments)

struct error *database_execute(sqlite3 *database, const char *format, ...)
{
    FORMAT_SQL();
    return sqlite3_exec(database, sql, NULL, NULL, NULL) ? database_error(database) : NULL;
}

struct error *database_prepare(sqlite3 *database, sqlite3_stmt **ret, const char *format, ...)
{
    FORMAT_SQL();
    return sqlite3_prepare_v2(database, sql, -1, ret, NULL) ? database_error(database) : NULL;
}

struct error *database_integer(sqlite3 *database, int64_t *ret, const char *format, ...)
{
    FORMAT_SQL();
    SCOPED(database_finalize) sqlite3_stmt *query = NULL;
    TRY(database_prepare(database, &query, "%s", sql));
    int status = sqlite3_step(query);
    if (status == SQLITE_ROW)
        *ret = sqlite3_column_int64(query, 0);
    return status == SQLITE_ROW || status == SQLITE_DONE ? NULL : database_error(database);
}

struct error *database_run(sqlite3_stmt *statement)
{
    sqlite3_step(statement);
    return sqlite3_reset(statement) ? database_error(sqlite3_db_handle(statement)) : NULL;
}
