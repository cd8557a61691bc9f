#include "profile/profile.h"

#include "profile/schema/schema.h"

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
