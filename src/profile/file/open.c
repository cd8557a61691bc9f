#include "profile/file/open.h"

#include "base/memory.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#define HOW_TO_RECORD "make one with `ompscope record -- PROGRAM`"
#define HOW_TO_REPLACE "copy it again from where it was recorded, or record again"

// The start of every SQLite file; its numbers are big-endian.
struct file_header {
    char magic[16];
    uint16_t page_size; // 1 stands for 65,536.
    char unused[10];
    uint32_t page_count;
    char more_unused[28];
    uint32_t user_version, vacuum_mode, application_id;
};

static const char sqlite_magic[16] = "SQLite format 3";

struct error *profile_damaged(struct error *cause, const char *path)
{
    if (!cause || cause->errno_value)
        return error_add_context(cause, "cannot read %s", path);
    struct error *error = error_format("%s is corrupt (%s); " HOW_TO_REPLACE, path, cause->message);
    error_destroy(cause);
    return error;
}

static struct error *read_header(const char *path, struct file_header *header, off_t *size)
{
    // Without O_NONBLOCK, opening a named pipe would wait for a writer.
    SCOPED(close_descriptor) int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0 && errno == ENOENT)
        return error_format("%s does not exist; check the name, or " HOW_TO_RECORD, path);
    struct stat status;
    if (file < 0 || fstat(file, &status) < 0)
        return error_from_errno(errno, "cannot open %s", path);
    if (!S_ISREG(status.st_mode))
        return error_format("%s is not a regular file; name a profile or a folder of them", path);
    if (read(file, header, sizeof *header) < 0)
        return error_from_errno(errno, "cannot read %s", path);
    *size = status.st_size;
    return NULL;
}

static struct error *identify(const char *path, int *version)
{
    struct file_header header = {0};
    off_t size = 0;
    TRY(read_header(path, &header, &size));
    if (size == 0)
        return error_format("%s is empty, so it is not an ompscope profile; " HOW_TO_RECORD, path);
    if (memcmp(header.magic, sqlite_magic, LESSER(sizeof sqlite_magic, (size_t)size)) != 0)
        return error_format("%s is not an ompscope profile; " HOW_TO_RECORD, path);
    bool has_header = size >= (off_t)sizeof header;
    if (has_header && be32toh(header.application_id) != PROFILE_APPLICATION_ID)
        return error_format(
            "%s is another program's SQLite database, not an ompscope profile; " HOW_TO_RECORD,
            path);
    off_t page_size = be16toh(header.page_size) == 1 ? 1 << 16 : be16toh(header.page_size);
    if (!has_header || size < page_size * be32toh(header.page_count))
        return error_format("%s is truncated after %lld bytes; " HOW_TO_REPLACE, path,
                            (long long)size);
    uint32_t stored = be32toh(header.user_version);
    if (stored > PROFILE_FORMAT)
        return error_format("%s has format version %u, from a newer ompscope; this one reads up to "
                            "version %d, so upgrade it",
                            path, stored, PROFILE_FORMAT);
    *version = (int)stored;
    return stored ? NULL : profile_damaged(error_format("it has no format version"), path);
}

// Views, triggers, virtual tables and generated columns would all run code that the file chose.
static struct error *open_inert(const char *path, sqlite3 **ret)
{
    TRY(database_open_file(path, false, ret));
    sqlite3_db_config(*ret, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
#if DATABASE_CAN_DISTRUST
    sqlite3_db_config(*ret, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_drop_modules(*ret, NULL);
#endif
    TRY(database_execute(*ret, "PRAGMA cell_size_check = ON; PRAGMA mmap_size = 0"));
    int64_t computed = 0;
    TRY(database_integer(*ret, &computed,
                         "SELECT 1 FROM sqlite_master WHERE name GLOB 'raw_*' AND "
                         "(sql LIKE 'CREATE VIEW%%' OR sql LIKE 'CREATE VIRTUAL%%')"));
    if (computed)
        return error_format("a table is a view or a virtual table");
    int64_t generated = 0;
    TRY(database_integer(*ret, &generated,
                         "SELECT 1 FROM sqlite_master AS t, pragma_table_xinfo(t.name) AS c "
                         "WHERE t.type = 'table' AND c.hidden"));
    return generated ? error_format("a table has a generated column") : NULL;
}

struct error *profile_open(const char *path, int *ret_version, sqlite3 **ret)
{
    TRY(identify(path, ret_version));
    return profile_damaged(open_inert(path, ret), path);
}
