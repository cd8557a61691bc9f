#include "profile/file/migrate.h"

#include <stddef.h>

const struct migrations profile_migrations = {.newest_version = 1, .steps = NULL};

static struct error *copy_to_memory(sqlite3 *source, sqlite3 **ret)
{
    TRY(database_open_memory(ret));
    sqlite3_backup *backup = sqlite3_backup_init(*ret, "main", source, "main");
    if (!backup)
        return database_error(*ret);
    sqlite3_backup_step(backup, -1);
    if (sqlite3_backup_finish(backup))
        return database_error(*ret);
    sqlite3_db_config(*ret, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    return database_execute(*ret, "PRAGMA ignore_check_constraints = ON");
}

struct error *migrate_database(const struct migrations *migrations, int version, sqlite3 **database)
{
    if (version == migrations->newest_version)
        return NULL;
    SCOPED(database_close) sqlite3 *original = *database;
    TRY(copy_to_memory(original, database));
    for (; version < migrations->newest_version; version++)
        TRY(error_add_context(database_execute(*database, "%s", migrations->steps[version - 1]),
                              "converting it from format %d", version));
    return NULL;
}
