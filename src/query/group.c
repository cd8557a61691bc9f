#include "query/group.h"

#include "base/memory.h"

#include <assert.h>
#include <string.h>

static bool find_keys(const struct fact *fact, const struct grouping *levels, size_t count,
                      int32_t *ret)
{
    for (size_t level = 0; level < count; level++) {
        int32_t value = fact->at[levels[level].dimension];
        ret[level] = value != NO_ID && levels[level].map ? levels[level].map[value] : value;
        if (ret[level] == NO_ID)
            return false;
    }
    return true;
}

int32_t *group_numbers(const fact_list *facts, const struct grouping *levels, size_t count,
                       struct index *keys)
{
    assert(count <= GROUPINGS_MOST);
    int32_t *numbers = memory_zeroed(facts->count, sizeof *numbers);
    // Neighbouring facts mostly fall into one group, which saves looking it up.
    int32_t key[GROUPINGS_MOST] = {0}, last_key[GROUPINGS_MOST] = {0}, last = NO_ID;
    for (size_t id = 0; id < facts->count; id++) {
        numbers[id] = NO_ID;
        if (!find_keys(&facts->items[id], levels, count, key))
            continue;
        if (last == NO_ID || memcmp(key, last_key, sizeof key) != 0) {
            last = index_add(keys, key, count * sizeof *key, NULL);
            memcpy(last_key, key, sizeof key);
        }
        numbers[id] = last;
    }
    return numbers;
}

void group_facts(const fact_list *facts, const struct grouping *levels, size_t count,
                 group_list *ret)
{
    SCOPED(index_deinit) struct index keys = {0};
    SCOPED(free_pointer) int32_t *numbers = group_numbers(facts, levels, count, &keys);
    VECTOR_EACH (key, &keys.keys)
        memcpy(VECTOR_ADD(ret)->keys, key->bytes, key->size);
    for (size_t id = 0; id < facts->count; id++)
        if (numbers[id] != NO_ID)
            account_add_fact(&ret->items[numbers[id]].account, &facts->items[id]);
}
