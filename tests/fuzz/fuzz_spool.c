// Replays the input as a spool's unpacked block and as its packed blocks, and checks the profile.
#include "model/model.h"
#include "profile/check.h"
#include "stream/spool.h"

#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

static uint32_t draw(uint64_t *seed, uint32_t bound)
{
    return hash_mix(++*seed) % bound;
}

// Random bytes seldom make a whole record, or two that refer to each other.
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned first_seed)
{
    uint64_t seed = hash_mix(first_seed);
    struct spool_record head = {draw(&seed, RECORD_TYPE_COUNT), 0, draw(&seed, 3), draw(&seed, 3)};
    head.frame_count = head.type == RECORD_SAMPLE ? draw(&seed, 4) : 0;
    const struct record_shape *shape = &record_shapes[head.type];
    size_t body_bytes = shape->body_bytes + head.frame_count * sizeof(code_ref);
    size_t bytes = sizeof head + body_bytes + shape->string_count;
    if (draw(&seed, 2) || size + bytes > capacity)
        return LLVMFuzzerMutate(data, size, capacity);
    uint8_t *body = data + size + sizeof head;
    memcpy(data + size, &head, sizeof head);
    memset(body, 0, bytes - sizeof head);
    for (size_t at = 0; at < body_bytes; at += 4)
        body[at] = draw(&seed, 2) ? 0 : draw(&seed, 4);
    return size + bytes;
}

// The input names no file to read and no server to ask.
static void apply(void *model, const struct record *record)
{
    struct record confined = *record;
    if (record->type == RECORD_MODULE)
        confined.strings[0] = "";
    if (record->type == RECORD_RUN)
        confined.run.debuginfod = false;
    model_apply(model, &confined);
}

static void replay_as_file(struct model *model, const uint8_t *data, size_t size)
{
    struct spool_header header = {SPOOL_MAGIC, spool_layout(), SPOOL_FROM_NOTHING};
    SCOPED(free_pointer) char *bytes = memory_zeroed(sizeof header + size, 1);
    memcpy(bytes, &header, sizeof header);
    memcpy(bytes + sizeof header, data, size);
    SCOPED(close_file) FILE *file = fmemopen(bytes, sizeof header + size, "r");
    bool damaged;
    error_destroy(spool_replay(file, model, apply, model, &damaged));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct model *model = model_create();
    if (!spool_replay_block(data, size, apply, model) && size % 16 == 0)
        replay_as_file(model, data, size);
    SCOPED(profile_release) struct profile *profile = NULL;
    error_destroy(model_finish(model, &profile));
    model_destroy(model);
    struct error *flaw = profile ? profile_check(profile) : NULL;
    if (flaw) {
        fprintf(stderr, "the profile is not valid: %s\n", flaw->message);
        abort();
    }
    return 0;
}
