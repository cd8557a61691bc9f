#include "record/launch/environment.h"

#include <stdbool.h>
#include <string.h>

static bool same_name(const char *entry, const char *other)
{
    size_t length = strcspn(other, "=");
    return strncmp(entry, other, length) == 0 && entry[length] == '=';
}

static void change(struct environment *environment, const char *entry)
{
    size_t kept = 0;
    VECTOR_EACH (old, &environment->entries)
        if (*old && !same_name(*old, entry))
            environment->entries.items[kept++] = *old;
    environment->entries.count = kept;
    if (strchr(entry, '='))
        VECTOR_PUSH(&environment->entries, pool_string(&environment->pool, entry));
    VECTOR_PUSH(&environment->entries, NULL);
}

void environment_init(struct environment *environment, const char *const *changes)
{
    *environment = (struct environment){0};
    for (char **entry = environ; entry && *entry; entry++)
        VECTOR_PUSH(&environment->entries, pool_string(&environment->pool, *entry));
    VECTOR_PUSH(&environment->entries, NULL);
    for (; changes && *changes; changes++)
        change(environment, *changes);
}

void environment_deinit(struct environment *environment)
{
    vector_deinit(&environment->entries);
    pool_deinit(&environment->pool);
}

const char *environment_get(const struct environment *environment, const char *name)
{
    for (char **entry = environment->entries.items; *entry; entry++)
        if (same_name(*entry, name))
            return *entry + strlen(name) + 1;
    return NULL;
}

void environment_set(struct environment *environment, const char *name, const char *value)
{
    SCOPED(free_pointer) char *entry = string_format("%s=%s", name, value);
    change(environment, entry);
}
