#include "profile/profile.h"

#include "profile/file/read.h"
#include "profile/folder.h"
#include "profile/schema/schema.h"

#include <sys/stat.h>

struct profile *profile_create(void)
{
    return memory_zeroed(1, sizeof(struct profile));
}

void profile_destroy(struct profile *profile)
{
    if (!profile)
        return;
#define RELEASE(name) vector_deinit(&profile->name);
    PROFILE_TABLES(RELEASE)
    pool_deinit(&profile->pool);
    free(profile);
}

void profile_release(struct profile **profile)
{
    profile_destroy(*profile);
}

struct error *profile_read(const char *path, enum profile_parts parts, struct profile **ret)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return folder_read(path, parts, NULL, ret);
    return profile_read_file(path, &profile_migrations, parts, ret);
}
