#include "model/rows/timeline.h"

#include "model/rows/closing.h"

#include <math.h>

static void add_window(struct timeline_builder *timeline, struct window window)
{
    double length = (double)ticks_between(window.from, window.to);
    window.cpu = fmin(fmax(window.cpu, 0), length);
    window.queued = fmin(fmax(window.queued, 0), length - window.cpu);
    if (length > 0)
        VECTOR_PUSH(&timeline->windows, window);
}

// What the scheduler's intervals leave of the thread's totals goes to a last window.
static void list_windows(struct timeline_builder *timeline)
{
    const struct build *build = timeline->build;
    const struct model_thread *thread = &build->model->threads.items[timeline->thread];
    const struct thread_row *row = &build->profile->threads.items[timeline->thread];
    struct window rest = {thread->began, thread->ended, row->cpu_s / build->tick_s,
                          row->preempted_s / build->tick_s};
    VECTOR_EACH (interval, &thread->timeline.windows) {
        struct window window = {rest.from, LESSER(GREATER(interval->to, rest.from), rest.to),
                                (double)interval->cpu_ns * 1e-9 / build->tick_s,
                                (double)interval->queued_ns * 1e-9 / build->tick_s};
        add_window(timeline, window);
        rest =
            (struct window){window.to, rest.to, rest.cpu - window.cpu, rest.queued - window.queued};
    }
    add_window(timeline, rest);
}

// The most that the windows leave room for the thread to have been off its CPU in the stretch.
static double room_off_cpu(const struct timeline_builder *timeline, const struct stretch *stretch)
{
    double room = 0;
    VECTOR_EACH (window, &timeline->windows) {
        uint64_t overlap =
            ticks_between(GREATER(window->from, stretch->from), LESSER(window->to, stretch->to));
        room += fmin((double)overlap, (double)(window->to - window->from) - window->cpu);
    }
    return room;
}

static double unreported_off_cpu(const struct timeline_builder *timeline)
{
    const struct build *build = timeline->build;
    const struct model *model = build->model;
    const struct thread_row *row = &build->profile->threads.items[timeline->thread];
    double ticks = (row->ended_s - row->began_s - row->cpu_s) / build->tick_s;
    for (row_id cell = model->threads.items[timeline->thread].newest_cell; cell != NO_ID;
         cell = model->cells.items[cell].older)
        for (int state = 0; state < STATE_COUNT; state++)
            ticks -= stretches_off_cpu(model, cell, state).all;
    return fmax(ticks, 0);
}

// The later stretch is served first, since a waiting thread spins before it sleeps.
static void add_last_stretches(struct timeline_builder *timeline)
{
    struct model *model = timeline->build->model;
    struct stretch last[LAST_STRETCHES];
    closing_last_stretches(&model->threads.items[timeline->thread], last);
    double unreported = unreported_off_cpu(timeline);
    for (int at = LAST_STRETCHES - 1; at >= 0; at--) {
        double off_cpu = fmin(room_off_cpu(timeline, &last[at]), unreported);
        last[at].off_cpu = (uint64_t)fmin(off_cpu, (double)INT64_MAX);
        unreported -= off_cpu;
    }
    for (int at = 0; at < LAST_STRETCHES; at++)
        stretches_add(model, timeline->thread, last[at]);
}

void build_timelines(struct build *build)
{
    struct model *model = build->model;
    stretches_advance(model, build->end);
    build->profile->runs.items[0].probe_s =
        ldexp(build_seconds(build, model->run.probes.period), (int)model->stretches.level);
    SCOPED(index_deinit) struct index off_cpu_index = {0};
    for (row_id thread = 0; thread < (row_id)model->threads.count; thread++) {
        struct timeline_builder timeline = {.build = build, .thread = thread};
        list_windows(&timeline);
        add_last_stretches(&timeline);
        timeline_add_probes(&timeline);
        timeline_add_off_cpu(&timeline, &off_cpu_index);
        vector_deinit(&timeline.windows);
        KEYED_DEINIT(&timeline.queued);
    }
}
