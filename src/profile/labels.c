#include "profile/labels.h"

#include <string.h>

// Returns the row's id. Unless it `may_add`, that is NO_ID if the row is new.
static row_id intern(struct profile *profile, struct index *index, struct label_row row,
                     bool may_add)
{
    SCOPED(free_pointer)
    char *identity = string_format("%d %zu %s%s", row.next, strlen(row.key), row.key, row.value);
    row_id known = index_find(index, identity, strlen(identity));
    if (known != INDEX_ABSENT || !may_add)
        return known == INDEX_ABSENT ? NO_ID : known;
    VECTOR_PUSH(&profile->labels,
                (struct label_row){pool_string(&profile->pool, row.key),
                                   pool_string(&profile->pool, row.value), row.next});
    return index_add(index, identity, strlen(identity), NULL);
}

// A set is a list in order of key, so the labels before the new one are put in front of it again.
row_id labels_with(struct profile *profile, struct index *index, row_id set, const char *key,
                   const char *value)
{
    SCOPED(vector_deinit) VECTOR(struct label_row) earlier = {0};
    for (; set != NO_ID && strcmp(profile->labels.items[set].key, key) <= 0;
         set = profile->labels.items[set].next)
        if (strcmp(profile->labels.items[set].key, key) < 0)
            VECTOR_PUSH(&earlier, profile->labels.items[set]);

    row_id result = intern(profile, index, (struct label_row){key, value, set},
                           profile->labels.count < PROFILE_MOST_LABELS);
    if (result == NO_ID)
        result = intern(profile, index, (struct label_row){key, LABEL_OTHER, set}, true);
    while (earlier.count > 0) {
        struct label_row row = earlier.items[--earlier.count];
        row.next = result;
        result = intern(profile, index, row, true);
    }
    return result;
}

const char *labels_find(const struct profile *profile, row_id set, const char *key)
{
    for (; set != NO_ID; set = profile->labels.items[set].next)
        if (strcmp(profile->labels.items[set].key, key) == 0)
            return profile->labels.items[set].value;
    return NULL;
}
