#include "record/watch/changes.h"

#include "base/hash.h"

#include <string.h>

void changes_deinit(struct sent_digests *changes)
{
    index_deinit(&changes->keys);
    vector_deinit(&changes->digests);
    *changes = (struct sent_digests){0};
}

bool changes_note(struct sent_digests *changes, arena_ref key, const void *bytes, size_t size)
{
    uint64_t digest = 0, word;
    for (size_t at = 0; at + sizeof word <= size; at += sizeof word) {
        memcpy(&word, (const char *)bytes + at, sizeof word);
        digest += hash_mix(word + at * 0x9e3779b97f4a7c15);
    }
    bool added = false;
    int32_t number = index_add(&changes->keys, &key, sizeof key, &added);
    uint64_t *last = added ? VECTOR_ADD(&changes->digests) : &changes->digests.items[number];
    bool changed = added || *last != digest;
    *last = digest;
    return changed;
}
