// Rows for threads, with the kernel's figures for their whole lives.
#include "model/rows/build.h"

// The share of the run that a thread may lack the kernel's figures for without a warning.
#define NEGLIGIBLE_SHARE 0.05

struct kernel_figures {
    double cpu_s, preempted_s;
};

// That of its last scheduler interval, or else of its whole life.
static struct usage_trend trend_of(const struct build *build, const struct model_thread *thread)
{
    const struct thread_usage *usage = &thread->usage;
    struct sched_interval_record recent = {thread->began, usage->time, usage->cpu_ns,
                                           usage->queued_ns};
    if (thread->timeline.sched_intervals.count > 0)
        recent = thread->timeline.sched_intervals.items[thread->timeline.sched_intervals.count - 1];
    double length_ns = build_seconds(build, ticks_between(recent.from, recent.to)) * 1e9;
    if (!(length_ns > 0))
        return (struct usage_trend){0};
    return (struct usage_trend){(double)recent.cpu_ns / length_ns,
                                (double)recent.queued_ns / length_ns};
}

// The last reading is from before the thread's end if the recorder was itself cut short.
static struct kernel_figures figures_at_end(const struct build *build,
                                            const struct model_thread *thread)
{
    struct thread_usage usage = thread->usage;
    thread_usage_extrapolate(&usage, trend_of(build, thread), thread->ended,
                             build_seconds(build, ticks_between(usage.time, thread->ended)) * 1e9);
    return (struct kernel_figures){(double)usage.cpu_ns * 1e-9, (double)usage.queued_ns * 1e-9};
}

static struct kernel_figures figures_of(struct build *build, const struct model_thread *thread)
{
    if (thread->usage.time)
        return figures_at_end(build, thread);
    if ((double)model_thread_lifetime(thread) >
        NEGLIGIBLE_SHARE * (double)(build->end - build->origin))
        model_warn(build->model, thread->process, WARNING_NO_KERNEL_FIGURES,
                   "the kernel's clocks could not be read for some threads; their CPU time is "
                   "taken from their samples, and the rest counts as blocked");
    return (struct kernel_figures){.cpu_s = thread->sampled_ns * 1e-9};
}

static row_id start_function(const struct build *build, const struct model_thread *thread)
{
    if (!thread->start_routine)
        return NO_ID;
    const struct profile *profile = build->profile;
    row_id location = naming_location(build->naming,
                                      build_address(build, thread->process, thread->start_routine));
    return outermost_frame(profile, profile->locations.items[location].frame)->function;
}

static void add_thread(struct build *build, const struct model_thread *thread)
{
    struct kernel_figures figures = figures_of(build, thread);
    double lifetime_s = build_seconds(build, model_thread_lifetime(thread));
    double cpu_s = LESSER(figures.cpu_s, lifetime_s);
    struct pool *pool = &build->profile->pool;
    VECTOR_PUSH(&build->profile->threads,
                (struct thread_row){
                    .process = thread->process,
                    .tid = thread->tid,
                    .name = pool_string(pool, thread->name),
                    .start_function = start_function(build, thread),
                    .in_team = thread->in_team,
                    .trigger = thread->trigger,
                    .began_s = build_instant(build, thread->began),
                    .ended_s = build_instant(build, thread->ended),
                    .earlier_threads = model_count(thread->earlier_threads),
                    .vacant_s = build_seconds(build, thread->vacant),
                    .cpu_s = cpu_s,
                    .kernel_s = LESSER((double)thread->usage.kernel_ns * 1e-9, cpu_s),
                    .preempted_s = LESSER(figures.preempted_s, lifetime_s - cpu_s),
                    .voluntary_switches = GREATER(thread->usage.voluntary_switches, -1),
                    .forced_switches = GREATER(thread->usage.forced_switches, -1),
                    .migrations = GREATER(thread->usage.migrations, -1),
                    .affinity = pool_string(pool, thread->affinity),
                    .lost_samples = model_count(thread->lost_samples),
                    .lost_intervals = model_count(thread->lost_intervals),
                    .transitions = model_count(thread->transitions),
                    .setup_s = build_seconds(build, thread->setup_ticks),
                    .sampler_s = build_seconds(build, thread->sampler_ticks),
                    .unbooked_s = thread->unbooked * build->tick_s,
                });
}

static int compare_placements(const void *left, const void *right)
{
    const struct placement_row *a = left, *b = right;
    return a->thread != b->thread ? ORDER(a->thread, b->thread) : ORDER(a->cpu, b->cpu);
}

void build_threads(struct build *build)
{
    VECTOR_EACH (thread, &build->model->threads)
        add_thread(build, thread);
    VECTOR_EACH (placement, &build->model->placements)
        *VECTOR_ADD(&build->profile->placements) = (struct placement_row){
            placement->thread, placement->cpu, placement->nanoseconds * 1e-9};
    VECTOR_SORT(&build->profile->placements, compare_placements);
}
