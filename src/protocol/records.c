#include "protocol/records.h"

#define AS_SHAPE(id, member, body, strings) [RECORD_##id] = {sizeof(struct body), strings},
const struct record_shape record_shapes[RECORD_TYPE_COUNT] = {RECORD_TYPES(AS_SHAPE)};

static void normalize(void *flag)
{
    *(bool *)flag = untrusted_flag(flag);
}

void record_normalize(struct record *record)
{
    if (record->type == RECORD_THREAD)
        normalize(&record->thread_info.position.parked);
    else if (record->type == RECORD_CELL)
        normalize(&record->cell.cell.outlined);
    else if (record->type == RECORD_SAMPLE)
        normalize(&record->sample.complete);
}
