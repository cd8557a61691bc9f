#include "model/rows/build.h"

#include "model/coverage.h"
#include "model/sharing/sharing.h"
#include "model/shedding.h"
#include "profile/sample_causes.h"
#include "profile/thin.h"

// Two readings closer than this say less about the clock's rate than the rough figure does.
enum { SHORTEST_CALIBRATION_NS = 200000 };

static double calibrate(const struct model *model)
{
    uint64_t ticks = ticks_between(model->first_clock.ticks, model->last_clock.ticks);
    uint64_t nanoseconds =
        ticks_between(model->first_clock.nanoseconds, model->last_clock.nanoseconds);
    double rough = 1 / (double)model->run.ticks_per_second;
    if (ticks == 0 || nanoseconds < SHORTEST_CALIBRATION_NS)
        return rough;
    return (double)nanoseconds * 1e-9 / (double)ticks;
}

static void finish_run(const struct build *build)
{
    const struct model *model = build->model;
    struct run_row *run = &build->profile->runs.items[0];
    run->elapsed_s = build_instant(build, build->end);
    run->exit_status = model->ended ? model->end.exit_status : -1;
    run->complete =
        model->ended && model->end.complete &&
        (run->lead_process == NO_ID || build->profile->processes.items[run->lead_process].complete);
}

static void build_deinit(struct build *build)
{
    generated_destroy(build->generated);
    naming_destroy(build->naming);
    vector_deinit(&build->file_modules);
    vector_deinit(&build->serial_sites);
    free(build->cell_sites);
    index_deinit(&build->stack_index);
    index_deinit(&build->task_index);
    vector_deinit(&build->task_sites);
    divisions_deinit(&build->divisions);
    unhooked_time_deinit(&build->unhooked);
    KEYED_DEINIT(&build->own_functions);
    index_deinit(&build->label_index);
}

struct error *model_finish(struct model *model, struct profile **ret)
{
    if (!model->started)
        return error_format("nothing was recorded: the recording ends before the run began");
    uint64_t origin = model->run.snapshots.origin;
    struct naming_options options = {.no_source = !model->run.keep_source,
                                     .debuginfod = model->run.debuginfod};
    SCOPED(build_deinit)
    struct build build = {
        .model = model,
        .profile = model->profile,
        .naming = naming_create(model->profile, options),
        .tick_s = calibrate(model),
        .origin = origin,
        .end = GREATER(origin, model->ended ? model->end.time : model->last_clock.ticks),
    };
    build.generated = generated_create(model, build.naming);
    build_processes(&build);
    build_close_ledgers(&build);
    build_sites(&build);
    build_threads(&build);
    build_instances(&build);
    samples_finish(model);
    build_segments(&build);
    build_unhooked_time(&build);
    build_ledger(&build);
    build_event_counts(&build);
    build_activity(&build);
    build_exited_workers(&build);
    build_timelines(&build);
    build_samples(&build);
    bool decodes = shedding_allows_decoding(model);
    if (decodes) {
        decoding_choose(&build);
        build_sharing(&build);
    }
    build_lead_process(&build);
    build_phases(&build);
    build_offload(&build);
    finish_run(&build);
    profile_thin(build.profile, thin_run_budget(build.profile->threads.count));
    if (decodes)
        build_loops(&build);
    naming_finish(build.naming);
    samples_label_causes(build.profile, &build.label_index);
    if (decodes)
        build_spin_loops(&build);
    coverage_warn(build.profile, build.naming);
    build_module_warnings(&build);
    *ret = model->profile;
    model->profile = NULL;
    return NULL;
}
