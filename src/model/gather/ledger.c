#include "model/gather/ledger.h"

#include "protocol/observe.h"

static struct open_position read_position(struct model *model, row_id thread,
                                          const struct arena_position *position)
{
    for (int at = 0; at < LESSER(position->held_count, MOST_HELD_LOCKS); at++) {
        row_id cell = model_site_counters(model, thread, position->held[at].cell);
        model->cells.items[cell].held_since = position->held[at].since;
        model->cells.items[cell].held_as_of = position->since;
    }
    row_id process = model->threads.items[thread].process;
    arena_ref team = position->instance.team;
    return (struct open_position){
        .since = position->since,
        .idle_since = observe_idle_since(position),
        .cell = model_site_counters(model, thread, position->cell),
        .serial_cell = model_site_counters(model, thread, position->serial_cell),
        .opener = model_team(model, process, team)->opener,
        .state =
            model_state(position->untimed_state ? position->untimed_state - 1U : position->state),
    };
}

void gather_thread(struct model *model, row_id process, const struct record *record)
{
    const struct thread_record *info = &record->thread_info;
    struct model_thread *thread = KEYED_AT(&model->threads, process, record->thread);
    if (!thread->name)
        thread->newest_cell = NO_ID;
    thread->process = process;
    thread->tid = info->tid;
    thread->name = model_string(model, record->strings[0]);
    thread->affinity = model_string(model, record->strings[1]);
    thread->began = info->began;
    thread->ended = info->ended;
    thread->earlier_threads = info->earlier_threads;
    thread->vacant = info->vacant;
    thread->setup_ticks = info->setup_ticks;
    thread->start_routine = info->start_routine;
    thread->transitions = info->transitions;
    thread->sampler_ticks = info->sampler_ticks;
    thread->lost_samples = info->lost_samples;
    thread->lost_intervals = info->lost_intervals;
    thread->trigger = info->trigger <= TRIGGER_TIMER ? info->trigger : TRIGGER_NONE;
    thread->in_team = info->in_team;
    thread->usage = info->usage;
    thread->quiet_until = info->usage.time;
    thread->position = read_position(model, POSITION_IN(&model->threads, thread), &info->position);
}

void gather_team(struct model *model, row_id thread, const struct record *record)
{
    if (record->team.ref)
        model_team(model, model->threads.items[thread].process, record->team.ref)->opener = thread;
}

static void gather_context(struct model *model, row_id process, const struct record *record)
{
    struct model_context *context = KEYED_AT(&model->contexts, process, record->cell.cell.context);
    context->process = process;
    context->count = LESSER(record->frame_count, CONTEXT_MOST_CALLS);
    for (uint32_t at = 0; at < context->count; at++)
        context->calls[at] = record->frames[at];
}

void gather_cell(struct model *model, row_id thread, const struct record *record)
{
    const struct arena_site_counters *account = &record->cell.cell;
    if (account->kind >= SITE_KIND_COUNT)
        return;
    row_id region = account->region ? model_site_counters(model, thread, account->region) : NO_ID;
    row_id closed_by =
        account->closed_by ? model_site_counters(model, thread, account->closed_by) : NO_ID;
    row_id id = model_site_counters(model, thread, record->cell.ref);
    struct model_site_counters *cell = &model->cells.items[id];
    cell->account = *account;
    activity_note(&cell->activity, account, model->threads.items[thread].quiet_until);
    cell->label = model_string(model, record->strings[0]);
    cell->region = region;
    cell->closed_by = closed_by;
    if (account->context)
        gather_context(model, model->threads.items[thread].process, record);
}

static row_id region_stats_at(struct model *model, row_id thread, arena_ref ref)
{
    size_t known = model->region_stats.count;
    struct model_region_stats *stats = KEYED_AT(&model->region_stats, thread, ref);
    if (model->region_stats.count > known)
        stats->cell = stats->from = NO_ID;
    return POSITION_IN(&model->region_stats, stats);
}

void gather_region_stats(struct model *model, row_id thread, const struct record *record)
{
    const struct arena_region_stats *account = &record->stats.stats;
    row_id cell = model_site_counters(model, thread, account->cell);
    row_id from = model_site_counters(model, thread, account->from);
    row_id id = region_stats_at(model, thread, record->stats.ref);
    model->region_stats.items[id] = (struct model_region_stats){*account, cell, from};
    model->cells.items[cell].opened_from = from;
}

void gather_octave(struct model *model, row_id thread, const struct record *record)
{
    const struct octave_record *part = &record->octave;
    bool of_task = part->of_task;
    row_id owner = (of_task ? model_site_counters : region_stats_at)(model, thread, part->owner);
    *KEYED_AT(&model->octaves, owner, of_task, part->octave.first_bucket) =
        (struct model_octave){part->octave, owner, of_task};
}

void gather_span_part(struct model *model, row_id thread, const struct record *record)
{
    const struct span_part_record *part = &record->span_part;
    row_id stats = region_stats_at(model, thread, part->stats);
    *KEYED_AT(&model->span_parts, stats, part->task) =
        (struct model_span_part){stats, part->task, part->ticks};
}

void gather_counts(struct model *model, row_id thread, const struct record *record)
{
    row_id cell = model_site_counters(model, thread, record->counts.cell);
    struct model_counts *counts = KEYED_AT(&model->counts, cell);
    counts->cell = cell;
    for (int event = 0; event < SESSION_MOST_EVENTS; event++)
        counts->counts[event] = record->counts.counts[event];
}
