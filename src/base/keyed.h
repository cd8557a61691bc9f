// Maps from a few integers to items. A KEYED(type) is a vector with an index beside it: item N
// belongs to key N, so the VECTOR macros visit the items in order of arrival. Add items only
// through KEYED_AT or UPSERT, which keep the two in step. A zeroed map is empty.
#pragma once

#include "base/index.h"

// The `key, size` arguments of an index function.
#define KEY(...) (const uint64_t[]){__VA_ARGS__}, sizeof((const uint64_t[]){__VA_ARGS__})

// The address of the item with this key; a new one is zeroed. Items move when one is added.
#define UPSERT(index, vector, ...)                                      \
    __extension__({                                                     \
        size_t upserted_ = (size_t)index_add(index, __VA_ARGS__, NULL); \
        if (upserted_ == (vector)->count)                               \
            (void)VECTOR_ADD(vector);                                   \
        &(vector)->items[upserted_];                                    \
    })

#define KEYED(type)             \
    struct {                    \
        struct index index;     \
        type *items;            \
        size_t count, capacity; \
    }

#define KEYED_AT(keyed, ...) UPSERT(&(keyed)->index, keyed, KEY(__VA_ARGS__))
// The item's position, or INDEX_ABSENT.
#define KEYED_FIND(keyed, ...) index_find(&(keyed)->index, KEY(__VA_ARGS__))
#define KEYED_DEINIT(keyed) (index_deinit(&(keyed)->index), vector_deinit(&(keyed)->items))
#define POSITION_IN(vector, item) ((int32_t)((item) - (vector)->items))
