// How data travels inside the page: JSON, with long arrays of numbers packed beside it, compressed
// and in base64. No name or source text can thus be mistaken for markup. page/payload.js reads it.
#pragma once

#include "base/error.h"
#include "report/json.h"

// A zeroed one is empty.
struct payload {
    unsigned char *columns;
    size_t size;
};

void payload_deinit(struct payload *payload); // Suits SCOPED.

// These give what stands for the array in the JSON. Values lie `stride` bytes apart.
json_t *payload_add_integers(struct payload *payload, const void *first, size_t stride,
                             size_t count);
json_t *payload_add_reals(struct payload *payload, const void *first, size_t stride, size_t count);

// Packs one int32_t or double member of a vector's items, under its own name in `object`.
#define PAYLOAD_COLUMN(payload, object, vector, member)                                           \
    json_object_set_new(                                                                          \
        object, #member,                                                                          \
        _Generic((vector)->items->member, int32_t                                                 \
                 : payload_add_integers, double                                                   \
                 : payload_add_reals)(payload, (vector)->count ? &(vector)->items->member : NULL, \
                                      sizeof *(vector)->items, (vector)->count))

// Writes a script element with this id, and releases `value`.
struct error *payload_write(struct payload *payload, json_t *value, const char *id, FILE *file);
void base64_write(const void *bytes, size_t size, FILE *file);
