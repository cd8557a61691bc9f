#include "model/model.h"

#include "model/gather/ledger.h"
#include "model/gather/run.h"

struct model *model_create(void)
{
    struct model *model = memory_zeroed(1, sizeof *model);
    model->profile = profile_create();
    return model;
}

void model_destroy(struct model *model)
{
    if (!model)
        return;
    VECTOR_EACH (file, &model->files)
        close_descriptor(&file->descriptor);
    intervals_deinit(model);
    samples_deinit(&model->samples);
    register_store_deinit(&model->registers);
    offload_store_deinit(&model->offload);
    profile_destroy(model->profile);
    index_deinit(&model->fact_index);
    index_deinit(&model->cpu_index);
    index_deinit(&model->warning_index);
    index_deinit(&model->strings);
    vector_deinit(&model->marks);
    KEYED_DEINIT(&model->processes);
    KEYED_DEINIT(&model->files);
    KEYED_DEINIT(&model->loads);
    KEYED_DEINIT(&model->python_lines);
    KEYED_DEINIT(&model->threads);
    KEYED_DEINIT(&model->teams);
    VECTOR_EACH (cell, &model->cells)
        vector_deinit(&cell->activity);
    KEYED_DEINIT(&model->cells);
    KEYED_DEINIT(&model->contexts);
    KEYED_DEINIT(&model->region_stats);
    KEYED_DEINIT(&model->octaves);
    KEYED_DEINIT(&model->span_parts);
    KEYED_DEINIT(&model->counts);
    KEYED_DEINIT(&model->placements);
    free(model);
}

typedef void gatherer(struct model *model, row_id subject, const struct record *record);

enum record_subject { ABOUT_RUN, ABOUT_PROCESS, ABOUT_THREAD };

// A gatherer is given the thread that a record is about, or else its process, or else NO_ID.
static const struct {
    gatherer *gather;
    enum record_subject needs;
} gatherers[RECORD_TYPE_COUNT] = {
    [RECORD_RUN] = {gather_run, ABOUT_RUN},
    [RECORD_FACT] = {gather_fact, ABOUT_RUN},
    [RECORD_CPU] = {gather_cpu, ABOUT_RUN},
    [RECORD_EVENT] = {gather_event, ABOUT_RUN},
    [RECORD_CLOCK] = {gather_clock, ABOUT_RUN},
    [RECORD_WARNING] = {gather_warning, ABOUT_RUN},
    [RECORD_PROCESS] = {gather_process, ABOUT_RUN},
    [RECORD_MARK] = {gather_mark, ABOUT_RUN},
    [RECORD_END] = {gather_end, ABOUT_RUN},
    [RECORD_MODULE] = {gather_module, ABOUT_PROCESS},
    [RECORD_PYTHON_LINE] = {gather_python_line, ABOUT_RUN},
    [RECORD_THREAD] = {gather_thread, ABOUT_PROCESS},
    [RECORD_TEAM] = {gather_team, ABOUT_THREAD},
    [RECORD_CELL] = {gather_cell, ABOUT_THREAD},
    [RECORD_REGION_STATS] = {gather_region_stats, ABOUT_THREAD},
    [RECORD_OCTAVE] = {gather_octave, ABOUT_THREAD},
    [RECORD_SPAN_PART] = {gather_span_part, ABOUT_THREAD},
    [RECORD_COUNTS] = {gather_counts, ABOUT_THREAD},
    [RECORD_SAMPLE] = {gather_sample, ABOUT_THREAD},
    [RECORD_STATE_INTERVAL] = {gather_interval, ABOUT_THREAD},
    [RECORD_SCHED_INTERVAL] = {gather_sched_interval, ABOUT_THREAD},
    [RECORD_MAPPED_VARIABLE] = {gather_mapped_variable, ABOUT_THREAD},
    [RECORD_DEVICE_COUNTERS] = {gather_device_counters, ABOUT_THREAD},
};

void model_apply(struct model *model, const struct record *record)
{
    if (model->started == (record->type == RECORD_RUN))
        return;
    shedding_update(model);
    enum record_subject needs = gatherers[record->type].needs;
    row_id subject = KEYED_FIND(&model->processes, record->process);
    if (needs == ABOUT_THREAD)
        subject = KEYED_FIND(&model->threads, subject, record->thread);
    if (subject != INDEX_ABSENT || needs == ABOUT_RUN)
        gatherers[record->type].gather(model, subject, record);
}
