#include "base/index.h"

#include "base/hash.h"

#include <assert.h>
#include <string.h>

static uint32_t hash_bytes(const unsigned char *bytes, size_t size)
{
    uint64_t hash = size, word;
    size_t at = 0;
    // A copy of a fixed size is a single load, and most keys are a few whole words.
    for (; at + sizeof word <= size; at += sizeof word) {
        memcpy(&word, bytes + at, sizeof word);
        hash = hash_mix(hash + word);
    }
    for (word = 0; at < size; at++)
        word = word << 8 | bytes[at];
    return (uint32_t)(size % sizeof word ? hash_mix(hash + word) : hash);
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
    // The keys are distinct, so each takes the first empty slot without looking at the others.
    size_t mask = index->slot_count - 1;
    for (size_t number = 0; number < index->keys.count; number++) {
        size_t at = index->keys.items[number].hash & mask;
        while (index->slots[at] != INDEX_ABSENT)
            at = (at + 1) & mask;
        index->slots[at] = (int32_t)number;
    }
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
