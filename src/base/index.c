#include "base/index.h"

#include "base/hash.h"

#include <assert.h>
#include <string.h>

static uint32_t hash_bytes(const unsigned char *bytes, size_t size)
{
    uint64_t hash = size;
    for (size_t at = 0; at < size; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, bytes + at, LESSER(sizeof word, size - at));
        hash = hash_mix(hash + word);
    }
    return (uint32_t)hash;
}

// Gives the slot that holds the key, or the empty one where it belongs. The search ends because at
// least half of the slots are empty.
static int32_t *slot_for(const struct index *index, struct index_key key)
{
    assert(index->keys.count < index->slot_count);
    for (size_t at = key.hash;; at++) {
        int32_t *slot = &index->slots[at & (index->slot_count - 1)];
        if (*slot == INDEX_ABSENT)
            return slot;
        const struct index_key *held = &index->keys.items[*slot];
        if (held->hash == key.hash && held->size == key.size &&
            (key.size == 0 || memcmp(held->bytes, key.bytes, key.size) == 0))
            return slot;
    }
}

static void grow(struct index *index)
{
    index->slot_count = GREATER(index->slot_count * 2, 16);
    index->slots = memory_resize(index->slots, index->slot_count, sizeof *index->slots);
    for (size_t at = 0; at < index->slot_count; at++)
        index->slots[at] = INDEX_ABSENT;
    for (size_t number = 0; number < index->keys.count; number++)
        *slot_for(index, index->keys.items[number]) = (int32_t)number;
}

void index_deinit(struct index *index)
{
    vector_deinit(&index->keys);
    pool_deinit(&index->copies);
    free(index->slots);
    *index = (struct index){0};
}

int32_t index_find(const struct index *index, const void *key, size_t size)
{
    if (!index->slots)
        return INDEX_ABSENT;
    return *slot_for(index, (struct index_key){key, (uint32_t)size, hash_bytes(key, size)});
}

int32_t index_add(struct index *index, const void *key, size_t size, bool *added)
{
    if (index->keys.count * 2 >= index->slot_count)
        grow(index);
    struct index_key entry = {key, (uint32_t)size, hash_bytes(key, size)};
    int32_t *slot = slot_for(index, entry);
    if (added)
        *added = *slot == INDEX_ABSENT;
    if (*slot == INDEX_ABSENT) {
        *slot = (int32_t)index->keys.count;
        entry.bytes = pool_copy(&index->copies, key, size);
        VECTOR_PUSH(&index->keys, entry);
    }
    return *slot;
}

int32_t index_add_string(struct index *index, const char *key, bool *added)
{
    return index_add(index, key, strlen(key), added);
}
