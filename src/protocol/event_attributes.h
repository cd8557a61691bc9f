// How an event is put to the kernel. The recorder tries it in just the way that agents then open
// it.
#pragma once

#include "protocol/session.h"

#include <linux/perf_event.h>

enum { ADAPTED_SAMPLES_PER_SECOND = 101 };

static inline struct perf_event_attr event_attributes(const struct session_event *event,
                                                      unsigned core_kind)
{
    return (struct perf_event_attr){
        .size = sizeof(struct perf_event_attr),
        .type = event->type,
        .config = event->configs[core_kind],
        .config1 = event->config1,
        .config2 = event->config2,
        .freq = event->adapts,
        .sample_period = event->adapts ? ADAPTED_SAMPLES_PER_SECOND : event->period,
        // A software event with a fixed period would take this as a request for every occurrence.
        .sample_type = event->adapts ? PERF_SAMPLE_PERIOD : 0,
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .precise_ip = event->precise,
        .exclude_user = event->exclude_user,
        .exclude_kernel = event->exclude_kernel,
        .exclude_hv = true};
}

static inline struct session_event event_task_clock(uint64_t period_ns)
{
    return (struct session_event){.type = PERF_TYPE_SOFTWARE,
                                  .exclude_kernel = true,
                                  .core_kinds = 1,
                                  .configs = {PERF_COUNT_SW_TASK_CLOCK},
                                  .period = period_ns};
}
