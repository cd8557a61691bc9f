// A hash table that numbers distinct keys 0, 1, 2 and so on in order of arrival, so that a vector
// beside it can hold their values (keyed.h joins the two). The index owns a copy of each key, and
// never removes one. Keys are compared bytewise, so zero a struct's padding. A zeroed index is
// empty.
#pragma once

#include "base/pool.h"
#include "base/vector.h"

#include <stdbool.h>
#include <stdint.h>

enum { INDEX_ABSENT = -1 };

struct index_key {
    const void *bytes; // The index's own copy, followed by a zero byte.
    uint32_t size, hash;
};

struct index {
    VECTOR(struct index_key) keys;
    int32_t *slots;
    size_t slot_count;
    struct pool copies;
};

void index_deinit(struct index *index);
int32_t index_find(const struct index *index, const void *key, size_t size);
// `added`, if given, tells whether the key is new.
int32_t index_add(struct index *index, const void *key, size_t size, bool *added);
int32_t index_add_string(struct index *index, const char *key, bool *added);
