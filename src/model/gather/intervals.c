#include "model/gather/intervals.h"

#include "model/state.h"
#include "profile/thin.h"

#include <math.h>

enum {
    // The scheduler's figures lag by up to a tick of the kernel, so shorter intervals are noisy.
    SCHED_INTERVALS_PER_SECOND = 20,
    MOST_SCHED_INTERVALS = 512,
};

void intervals_deinit(struct model *model)
{
    VECTOR_EACH (thread, &model->threads) {
        vector_deinit(&thread->timeline.snapshots);
        vector_deinit(&thread->timeline.sched_intervals);
    }
    KEYED_DEINIT(&model->intervals.off_cpu);
    KEYED_DEINIT(&model->intervals.before_segment);
}

static void add_run(struct interval_store *store, struct thread_timeline *timeline,
                    struct snapshot_run run)
{
    size_t count = timeline->snapshots.count;
    struct snapshot_run *last = count ? &timeline->snapshots.items[count - 1] : NULL;
    if (last)
        run.first = GREATER(run.first, last->end);
    if (run.first >= run.end)
        return;
    if (last && last->end == run.first && last->cell == run.cell && last->opener == run.opener &&
        last->state == run.state && last->off_cpu == run.off_cpu && last->forced == run.forced) {
        last->end = run.end;
        return;
    }
    VECTOR_PUSH(&timeline->snapshots, run);
    store->run_count++;
}

void intervals_add_run(struct model *model, row_id thread, struct snapshot_run run)
{
    add_run(&model->intervals, &model->threads.items[thread].timeline, run);
}

snapshot_runs intervals_take_runs(struct model *model, row_id thread, uint64_t first)
{
    snapshot_runs *runs = &model->threads.items[thread].timeline.snapshots, taken = {0};
    size_t kept = runs->count;
    while (kept > 0 && runs->items[kept - 1].end > first)
        kept--;
    for (size_t at = kept; at < runs->count; at++)
        VECTOR_PUSH(&taken, runs->items[at]);
    model->intervals.run_count -= taken.count;
    runs->count = kept;
    return taken;
}

void intervals_add_off_cpu(struct model *model, row_id cell, enum thread_state state,
                           struct off_cpu_sum amount)
{
    struct off_cpu_sum *sum = KEYED_AT(&model->intervals.off_cpu, cell, state);
    *sum = (struct off_cpu_sum){sum->all + amount.all, sum->forced + amount.forced};
}

void intervals_move_off_cpu(struct model *model, row_id from, row_id to, enum thread_state state,
                            struct off_cpu_sum amount)
{
    intervals_add_off_cpu(model, from, state, (struct off_cpu_sum){-amount.all, -amount.forced});
    intervals_add_off_cpu(model, to, state, amount);
}

void intervals_add(struct model *model, row_id thread, struct state_interval interval)
{
    struct interval_store *store = &model->intervals;
    uint64_t length = ticks_between(interval.from, interval.to);
    double off_cpu = (double)LESSER(interval.off_cpu, length);
    if (length == 0)
        return;
    if (off_cpu > 0) {
        struct off_cpu_sum *sum = KEYED_AT(&store->off_cpu, interval.cell, interval.state);
        sum->all += off_cpu;
        sum->forced += interval.forced ? off_cpu : 0;
    }
    uint8_t share = (uint8_t)lround(off_cpu / (double)length * SNAPSHOT_WHOLE);
    add_run(store, &model->threads.items[thread].timeline,
            (struct snapshot_run){
                .first = snapshot_first_from(&model->run.snapshots, store->level, interval.from),
                .end = snapshot_first_from(&model->run.snapshots, store->level, interval.to),
                .cell = interval.cell,
                .opener = interval.opener,
                .state = interval.state,
                .off_cpu = share,
                .forced = share && interval.forced,
            });
}

// Moves the snapshots of the region's own work, from `began` on, to `segments`.
static void move_snapshots(struct model *model, row_id region, row_id segments, uint64_t began)
{
    row_id thread = model->cells.items[region].thread;
    uint64_t first = snapshot_first_from(&model->run.snapshots, model->intervals.level, began);
    SCOPED(vector_deinit) snapshot_runs runs = intervals_take_runs(model, thread, first);
    VECTOR_EACH (run, &runs) {
        struct snapshot_run earlier = *run;
        earlier.end = first;
        intervals_add_run(model, thread, earlier);
        if (run->cell == region && run->state == STATE_WORK)
            run->cell = segments;
        intervals_add_run(model, thread, *run);
    }
}

// The intervals and samples of a segment came under the region's name, since the barrier that would
// end it was not known. Those before the closing barrier keep that name.
static void end_segment(struct model *model, row_id thread,
                        const struct arena_state_interval *segment)
{
    row_id region = model_site_counters(model, thread, segment->cell);
    row_id barrier = model_site_counters(model, thread, segment->closed_by);
    struct off_cpu_sum now = intervals_off_cpu(model, region, STATE_WORK);
    struct off_cpu_sum *before = KEYED_AT(&model->intervals.before_segment, region);
    if (barrier == region) {
        *before = now;
        return;
    }
    row_id segments = model_segments_before(model, barrier);
    intervals_move_off_cpu(
        model, region, segments, STATE_WORK,
        (struct off_cpu_sum){now.all - before->all, now.forced - before->forced});
    move_snapshots(model, region, segments, segment->from);
    samples_end_segment(model, region, segments, segment->from);
}

void gather_interval(struct model *model, row_id thread, const struct record *record)
{
    const struct arena_state_interval *interval = &record->interval;
    if (interval->of_device) {
        gather_device_interval(model, thread, interval);
        return;
    }
    if (interval->closed_by) {
        end_segment(model, thread, interval);
        return;
    }
    struct model_thread *owner = &model->threads.items[thread];
    // A thread that was in this interval at its last report counted nothing until the interval
    // ended.
    if (interval->from <= owner->usage.time && interval->to > owner->quiet_until)
        owner->quiet_until = interval->to;
    intervals_add(
        model, thread,
        (struct state_interval){
            .from = interval->from,
            .to = interval->to,
            .off_cpu = interval->off_cpu,
            .cell = model_site_counters(model, thread, interval->cell),
            .opener =
                model_team(model, model->threads.items[thread].process, interval->team)->opener,
            .state = model_state(interval->state),
            .forced = !(interval->switches & SWITCHED_VOLUNTARILY),
        });
}

struct off_cpu_sum intervals_off_cpu(const struct model *model, row_id cell,
                                     enum thread_state state)
{
    int32_t at = KEYED_FIND(&model->intervals.off_cpu, cell, state);
    return at == INDEX_ABSENT ? (struct off_cpu_sum){0} : model->intervals.off_cpu.items[at];
}

static void raise_level(struct model *model)
{
    struct interval_store *store = &model->intervals;
    store->run_count = 0;
    VECTOR_EACH (thread, &model->threads) {
        size_t count = thread->timeline.snapshots.count;
        thread->timeline.snapshots.count = 0;
        for (size_t at = 0; at < count; at++) {
            struct snapshot_run run = thread->timeline.snapshots.items[at];
            run.first = snapshot_coarser(store->level, run.first);
            run.end = snapshot_coarser(store->level, run.end);
            add_run(store, &thread->timeline, run);
        }
    }
    store->level++;
}

void intervals_advance(struct model *model, uint64_t now)
{
    struct interval_store *store = &model->intervals;
    const struct snapshot_grid *grid = &model->run.snapshots;
    size_t budget = model->shedding.level >= SHED_CALLERS ? 0 : ROW_BUDGET_OF_A_RUN.snapshots;
    while (store->level < snapshot_level(grid, now) ||
           thin_snapshots_further(store->run_count, snapshot_first_from(grid, store->level, now),
                                  budget))
        raise_level(model);
}

static void add_sched_interval(struct thread_timeline *timeline, struct sched_interval_record sched,
                               uint64_t shortest)
{
    size_t count = timeline->sched_intervals.count;
    struct sched_interval_record *last = count ? &timeline->sched_intervals.items[count - 1] : NULL;
    if (last)
        sched.from = last->to;
    if (sched.from >= sched.to)
        return;
    if (!last || last->to - last->from >= shortest) {
        VECTOR_PUSH(&timeline->sched_intervals, sched);
        return;
    }
    last->to = sched.to;
    last->cpu_ns += sched.cpu_ns;
    last->queued_ns += sched.queued_ns;
}

void gather_sched_interval(struct model *model, row_id thread, const struct record *record)
{
    struct thread_timeline *timeline = &model->threads.items[thread].timeline;
    add_sched_interval(timeline, record->sched,
                       model->run.ticks_per_second / SCHED_INTERVALS_PER_SECOND);
    if (timeline->sched_intervals.count < MOST_SCHED_INTERVALS)
        return;
    struct sched_interval_record *sched_intervals = timeline->sched_intervals.items;
    uint64_t shortest = (sched_intervals[MOST_SCHED_INTERVALS - 1].to - sched_intervals[0].from) /
                            (MOST_SCHED_INTERVALS / 2) +
                        1;
    timeline->sched_intervals.count = 0;
    for (size_t at = 0; at < MOST_SCHED_INTERVALS; at++)
        add_sched_interval(timeline, sched_intervals[at], shortest);
}
