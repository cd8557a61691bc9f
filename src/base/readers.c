#include "base/readers.h"

#include "base/memory.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>

// Where a file has an access control list, the group's bits of its mode are only an upper bound,
// which applies to every user and group in the list.
static const char ACL_ATTRIBUTE[] = "system.posix_acl_access";

static struct readers readers_by_mode(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return (struct readers){.widest = READERS_OWNER};
    bool is_folder = S_ISDIR(status.st_mode);
    bool group = status.st_mode & (is_folder ? S_IXGRP : S_IRGRP);
    bool others = status.st_mode & (is_folder ? S_IXOTH : S_IROTH);
    if (group && others)
        return (struct readers){.widest = READERS_ALL};
    if (group && getxattr(path, ACL_ATTRIBUTE, NULL, 0) <= 0)
        return (struct readers){READERS_GROUP, status.st_gid};
    return (struct readers){.widest = READERS_OWNER};
}

struct readers readers_of_file(const char *path)
{
    SCOPED(free_pointer) char *real = realpath(path, NULL);
    if (!real)
        return (struct readers){.widest = READERS_OWNER};
    struct readers readers = {0};
    for (; *real; *strrchr(real, '/') = '\0')
        readers = readers_in_both(readers, readers_by_mode(real));
    return readers;
}

struct readers readers_in_both(struct readers first, struct readers second)
{
    if (first.widest == READERS_GROUP && second.widest == READERS_GROUP &&
        first.group != second.group)
        return (struct readers){.widest = READERS_OWNER};
    return first.widest > second.widest ? first : second;
}

mode_t readers_limit_mode(struct readers readers, int descriptor, mode_t mode)
{
    if (readers.widest == READERS_ALL)
        return mode;
    struct stat status;
    bool same_group = readers.widest == READERS_GROUP && fstat(descriptor, &status) == 0 &&
                      status.st_gid == readers.group &&
                      fgetxattr(descriptor, ACL_ATTRIBUTE, NULL, 0) <= 0;
    return mode & ~(mode_t)(same_group ? S_IRWXO : S_IRWXO | S_IRWXG);
}

mode_t readers_new_mode(struct readers readers, int descriptor)
{
    mode_t mask = umask(0);
    umask(mask);
    return readers_limit_mode(readers, descriptor, DEFFILEMODE & ~mask);
}
