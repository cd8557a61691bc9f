#include "model/gather/stretches.h"

#include "model/state.h"

#include <math.h>

enum {
    RUN_BUDGET = 600000,
    FEWEST_PROBES = 256,
    // The scheduler's figures lag by up to a tick of the kernel, so shorter windows are noisy.
    WINDOWS_PER_SECOND = 20,
    MOST_WINDOWS = 512,
};

void stretches_deinit(struct model *model)
{
    VECTOR_EACH (thread, &model->threads) {
        vector_deinit(&thread->timeline.probes);
        vector_deinit(&thread->timeline.windows);
    }
    KEYED_DEINIT(&model->stretches.off_cpu);
}

static void add_run(struct stretch_store *store, struct thread_timeline *timeline,
                    struct probe_run run)
{
    size_t count = timeline->probes.count;
    struct probe_run *last = count ? &timeline->probes.items[count - 1] : NULL;
    if (last)
        run.first = GREATER(run.first, last->end);
    if (run.first >= run.end)
        return;
    if (last && last->end == run.first && last->cell == run.cell && last->opener == run.opener &&
        last->state == run.state && last->off_cpu == run.off_cpu && last->forced == run.forced) {
        last->end = run.end;
        return;
    }
    VECTOR_PUSH(&timeline->probes, run);
    store->run_count++;
}

void stretches_add(struct model *model, row_id thread, struct stretch stretch)
{
    struct stretch_store *store = &model->stretches;
    uint64_t length = ticks_between(stretch.from, stretch.to);
    double off_cpu = (double)LESSER(stretch.off_cpu, length);
    if (length == 0)
        return;
    if (off_cpu > 0) {
        struct off_cpu_sum *sum = KEYED_AT(&store->off_cpu, stretch.cell, stretch.state);
        sum->all += off_cpu;
        sum->forced += stretch.forced ? off_cpu : 0;
    }
    uint8_t share = (uint8_t)lround(off_cpu / (double)length * PROBE_WHOLE);
    add_run(store, &model->threads.items[thread].timeline,
            (struct probe_run){
                .first = probe_first_from(&model->run.probes, store->level, stretch.from),
                .end = probe_first_from(&model->run.probes, store->level, stretch.to),
                .cell = stretch.cell,
                .opener = stretch.opener,
                .state = stretch.state,
                .off_cpu = share,
                .forced = share && stretch.forced,
            });
}

void gather_stretch(struct model *model, row_id thread, const struct record *record)
{
    const struct arena_stretch *stretch = &record->stretch;
    stretches_add(
        model, thread,
        (struct stretch){
            .from = stretch->from,
            .to = stretch->to,
            .off_cpu = stretch->off_cpu,
            .cell = model_cell(model, thread, stretch->cell),
            .opener = model_team(model, model->threads.items[thread].image, stretch->team)->opener,
            .state = model_state(stretch->state),
            .forced = !(stretch->switches & SWITCHED_VOLUNTARILY),
        });
}

struct off_cpu_sum stretches_off_cpu(const struct model *model, row_id cell,
                                     enum thread_state state)
{
    int32_t at = KEYED_FIND(&model->stretches.off_cpu, cell, state);
    return at == INDEX_ABSENT ? (struct off_cpu_sum){0} : model->stretches.off_cpu.items[at];
}

static void raise_level(struct model *model, unsigned level)
{
    struct stretch_store *store = &model->stretches;
    const struct probe_grid *grid = &model->run.probes;
    store->run_count = 0;
    VECTOR_EACH (thread, &model->threads) {
        size_t count = thread->timeline.probes.count;
        thread->timeline.probes.count = 0;
        for (size_t at = 0; at < count; at++) {
            struct probe_run run = thread->timeline.probes.items[at];
            run.first = probe_first_from(grid, level, probe_time(grid, store->level, run.first));
            run.end = probe_first_from(grid, level, probe_time(grid, store->level, run.end));
            add_run(store, &thread->timeline, run);
        }
    }
    store->level = level;
}

void stretches_advance(struct model *model, uint64_t now)
{
    struct stretch_store *store = &model->stretches;
    const struct probe_grid *grid = &model->run.probes;
    if (probe_level(grid, now) > store->level)
        raise_level(model, probe_level(grid, now));
    size_t budget = model->shedding.level >= SHED_CALLERS ? 0 : RUN_BUDGET;
    while (store->run_count > budget &&
           probe_first_from(grid, store->level + 1, now) >= FEWEST_PROBES)
        raise_level(model, store->level + 1);
}

static void add_window(struct thread_timeline *timeline, struct interval_record interval,
                       uint64_t shortest)
{
    size_t count = timeline->windows.count;
    struct interval_record *last = count ? &timeline->windows.items[count - 1] : NULL;
    if (last)
        interval.from = last->to;
    if (interval.from >= interval.to)
        return;
    if (!last || last->to - last->from >= shortest) {
        VECTOR_PUSH(&timeline->windows, interval);
        return;
    }
    last->to = interval.to;
    last->cpu_ns += interval.cpu_ns;
    last->queued_ns += interval.queued_ns;
}

void gather_interval(struct model *model, row_id thread, const struct record *record)
{
    struct thread_timeline *timeline = &model->threads.items[thread].timeline;
    add_window(timeline, record->interval, model->run.ticks_per_second / WINDOWS_PER_SECOND);
    if (timeline->windows.count < MOST_WINDOWS)
        return;
    struct interval_record *windows = timeline->windows.items;
    uint64_t shortest = (windows[MOST_WINDOWS - 1].to - windows[0].from) / (MOST_WINDOWS / 2) + 1;
    timeline->windows.count = 0;
    for (size_t at = 0; at < MOST_WINDOWS; at++)
        add_window(timeline, windows[at], shortest);
}
