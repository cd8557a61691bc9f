#include "model/rows/timeline.h"

#include "model/rows/closing.h"

#include <math.h>

static void add_sched_interval(struct timeline_builder *timeline,
                               struct sched_interval sched_interval)
{
    double length = (double)ticks_between(sched_interval.from, sched_interval.to);
    sched_interval.cpu = fmin(fmax(sched_interval.cpu, 0), length);
    sched_interval.queued = fmin(fmax(sched_interval.queued, 0), length - sched_interval.cpu);
    if (length > 0)
        VECTOR_PUSH(&timeline->sched_intervals, sched_interval);
}

// What the scheduler's intervals leave of the thread's totals goes to a last one.
static void list_sched_intervals(struct timeline_builder *timeline)
{
    const struct build *build = timeline->build;
    const struct model_thread *thread = &build->model->threads.items[timeline->thread];
    const struct thread_row *row = &build->profile->threads.items[timeline->thread];
    struct sched_interval rest = {thread->began, thread->ended, row->cpu_s / build->tick_s,
                                  row->preempted_s / build->tick_s};
    VECTOR_EACH (sched, &thread->timeline.sched_intervals) {
        struct sched_interval sched_interval = {rest.from,
                                                LESSER(GREATER(sched->to, rest.from), rest.to),
                                                (double)sched->cpu_ns * 1e-9 / build->tick_s,
                                                (double)sched->queued_ns * 1e-9 / build->tick_s};
        add_sched_interval(timeline, sched_interval);
        rest = (struct sched_interval){sched_interval.to, rest.to, rest.cpu - sched_interval.cpu,
                                       rest.queued - sched_interval.queued};
    }
    add_sched_interval(timeline, rest);
}

// The most that the scheduler intervals leave room for the thread to have been off its CPU in the
// state interval.
static double room_off_cpu(const struct timeline_builder *timeline,
                           const struct state_interval *interval)
{
    double room = 0;
    VECTOR_EACH (sched_interval, &timeline->sched_intervals) {
        uint64_t overlap = ticks_between(GREATER(sched_interval->from, interval->from),
                                         LESSER(sched_interval->to, interval->to));
        room += fmin((double)overlap,
                     (double)(sched_interval->to - sched_interval->from) - sched_interval->cpu);
    }
    return room;
}

static double unreported_off_cpu(const struct timeline_builder *timeline)
{
    const struct build *build = timeline->build;
    const struct model *model = build->model;
    const struct thread_row *row = &build->profile->threads.items[timeline->thread];
    double ticks = (thread_lifetime_s(row) - row->cpu_s) / build->tick_s;
    for (row_id cell = model->threads.items[timeline->thread].newest_cell; cell != NO_ID;
         cell = model->cells.items[cell].older)
        for (int state = 0; state < STATE_COUNT; state++)
            ticks -= intervals_off_cpu(model, cell, state).all;
    return fmax(ticks, 0);
}

// The later interval is served first, since a waiting thread spins before it sleeps.
static void add_last_intervals(struct timeline_builder *timeline)
{
    struct model *model = timeline->build->model;
    struct state_interval last[LAST_INTERVALS];
    closing_last_intervals(&model->threads.items[timeline->thread], last);
    double unreported = unreported_off_cpu(timeline);
    for (int at = LAST_INTERVALS - 1; at >= 0; at--) {
        double off_cpu = fmin(room_off_cpu(timeline, &last[at]), unreported);
        last[at].off_cpu = (uint64_t)fmin(off_cpu, (double)INT64_MAX);
        unreported -= off_cpu;
    }
    for (int at = 0; at < LAST_INTERVALS; at++)
        intervals_add(model, timeline->thread, last[at]);
}

void build_timelines(struct build *build)
{
    struct model *model = build->model;
    intervals_advance(model, build->end);
    build->profile->runs.items[0].snapshot_s =
        ldexp(build_seconds(build, model->run.snapshots.period), (int)model->intervals.level);
    SCOPED(index_deinit) struct index off_cpu_index = {0};
    for (row_id thread = 0; thread < (row_id)model->threads.count; thread++) {
        struct timeline_builder timeline = {.build = build, .thread = thread};
        list_sched_intervals(&timeline);
        add_last_intervals(&timeline);
        divisions_deal_intervals(build, thread);
        unhooked_time_deal_intervals(build, thread);
        timeline_add_snapshots(&timeline);
        timeline_add_off_cpu(&timeline, &off_cpu_index);
        vector_deinit(&timeline.sched_intervals);
        KEYED_DEINIT(&timeline.queued);
    }
}
