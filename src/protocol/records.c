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

// A damaged spool may hold any figures, and the result must still fit.
static uint64_t part_of(double share, double whole_ns)
{
    double part_ns = share * whole_ns;
    return part_ns > 0 && part_ns < (double)INT64_MAX ? (uint64_t)part_ns : 0;
}

void thread_usage_extrapolate(struct thread_usage *usage, struct usage_trend trend, uint64_t end,
                              double rest_ns)
{
    usage->time = end;
    usage->cpu_ns += part_of(trend.running, rest_ns);
    usage->queued_ns += part_of(trend.queued, rest_ns);
}
