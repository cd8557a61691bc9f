#include "report/html/payload.h"

#include <string.h>
#include <zlib.h>

void payload_deinit(struct payload *payload)
{
    free(payload->columns);
}

static unsigned char *extend(struct payload *payload, size_t size)
{
    payload->columns = memory_resize(payload->columns, payload->size + size + 1, 1);
    payload->size += size;
    return payload->columns + payload->size - size;
}

// All first bytes come first, then all second ones: the high bytes hardly vary and compress well.
static void scatter(unsigned char *planes, size_t count, size_t at, uint32_t word)
{
    for (size_t plane = 0; plane < sizeof word; plane++)
        planes[plane * count + at] = (unsigned char)(word >> 8 * plane);
}

static json_t *reference(const struct payload *payload, const char *type, size_t count)
{
    return json_pack("{ss sI sI}", "packed", type, "count", (json_int_t)count, "at",
                     (json_int_t)(payload->size - count * sizeof(uint32_t)));
}

json_t *payload_add_integers(struct payload *payload, const void *first, size_t stride,
                             size_t count)
{
    unsigned char *planes = extend(payload, count * sizeof(uint32_t));
    uint32_t previous = 0;
    for (size_t at = 0; at < count; at++) {
        uint32_t value = *(const uint32_t *)((const char *)first + at * stride);
        uint32_t step = value - previous;
        // The sign goes to the lowest bit, so that a small step back is a small number too.
        scatter(planes, count, at, step << 1 ^ -(step >> 31));
        previous = value;
    }
    return reference(payload, "steps", count);
}

json_t *payload_add_reals(struct payload *payload, const void *first, size_t stride, size_t count)
{
    unsigned char *planes = extend(payload, count * sizeof(uint32_t));
    for (size_t at = 0; at < count; at++) {
        float value = (float)*(const double *)((const char *)first + at * stride);
        uint32_t word;
        memcpy(&word, &value, sizeof word);
        scatter(planes, count, at, word);
    }
    return reference(payload, "floats", count);
}

void base64_write(const void *bytes, size_t size, FILE *file)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (const unsigned char *next = bytes; size > 0;) {
        size_t taken = LESSER(size, 3);
        uint32_t group = 0;
        for (size_t i = 0; i < taken; i++)
            group |= (uint32_t)*next++ << (16 - 8 * i);
        for (size_t i = 0; i < 4; i++)
            putc_unlocked(i <= taken ? digits[group >> (18 - 6 * i) & 63] : '=', file);
        size -= taken;
    }
}

struct error *payload_write(struct payload *payload, json_t *value, const char *id, FILE *file)
{
    SCOPED(free_pointer) char *text = json_dumps(value, JSON_COMPACT | JSON_REAL_PRECISION(12));
    json_decref(value);
    if (!text)
        return error_format("cannot write the page's data: out of memory");
    size_t json_at = payload->size, length = strlen(text);
    memcpy(extend(payload, length), text, length + 1);
    uLongf size = compressBound(payload->size);
    SCOPED(free_pointer) Bytef *compressed = memory_zeroed(size, 1);
    if (compress(compressed, &size, payload->columns, payload->size) != Z_OK)
        return error_format("cannot compress the page's data: out of memory");
    fprintf(file, "<script type=\"application/octet-stream\" id=\"%s\" data-json-at=\"%zu\">", id,
            json_at);
    base64_write(compressed, size, file);
    fputs("</script>\n", file);
    return NULL;
}
