// Growable arrays of any type. A vector owns its array of items, but nothing that the items point
// to. Growing it may move the items, so keep a position, not a pointer, across an append. A zeroed
// vector is empty.
#pragma once

#include <stddef.h>
#include <stdlib.h>

#define VECTOR(type)            \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

// Appends a zeroed item and gives its address.
#define VECTOR_ADD(vector)                                                                     \
    ((vector)->items = vector_make_room((vector)->items, (vector)->count, &(vector)->capacity, \
                                        sizeof(__typeof__(*(vector)->items))),                 \
     &(vector)->items[(vector)->count++])

// Appends a value, which may be computed from the vector itself.
#define VECTOR_PUSH(vector, ...)                              \
    do {                                                      \
        __typeof__(*(vector)->items) pushed_ = (__VA_ARGS__); \
        *VECTOR_ADD(vector) = pushed_;                        \
    } while (0)

// Makes room for `more` items at once, which spares a large vector the copying as it doubles.
#define VECTOR_RESERVE(vector, more)                                                         \
    ((vector)->items = vector_reserve((vector)->items, (vector)->count, &(vector)->capacity, \
                                      sizeof(__typeof__(*(vector)->items)), more))

// Loops with `item` pointing at each element. The body must not grow the vector.
#define VECTOR_EACH(item, vector)                              \
    for (__typeof__(*(vector)->items) *item = (vector)->items; \
         item && (size_t)((item) - (vector)->items) < (vector)->count; (item)++)

#define VECTOR_SORT(vector, compare)                                                      \
    do {                                                                                  \
        if ((vector)->count > 1)                                                          \
            qsort((vector)->items, (vector)->count, sizeof(__typeof__(*(vector)->items)), \
                  compare);                                                               \
    } while (0)

void *vector_reserve(void *items, size_t count, size_t *capacity, size_t item_size, size_t more);
void *vector_make_room(void *items, size_t count, size_t *capacity, size_t item_size)
    __attribute__((returns_nonnull));
// Frees the items and leaves the vector empty. Takes the address of any vector, so it suits SCOPED.
void vector_deinit(void *vector);
