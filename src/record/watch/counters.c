#include "record/watch/counters.h"

#include "base/memory.h"
#include "model/model.h"
#include "record/watch/arena_reading.h"

#include <string.h>

struct counters_pass {
    struct watched_process *process;
    struct watched_thread *thread;
    const struct arena *arena;
};

// The owner may be writing, so the copy is what counts from here on.
static bool copy_if_changed(const struct counters_pass *reading, void *into, const void *shared,
                            size_t size)
{
    memcpy(into, shared, size);
    return changes_note(&reading->thread->changes, arena_ref_of(reading->arena, shared), into,
                        size);
}

static void send(const struct counters_pass *reading, struct record *record)
{
    record_normalize(record);
    stream_emit(reading->process->context->stream, record);
}

static void report_octaves(const struct counters_pass *reading, arena_ref head, arena_ref owner,
                           bool of_task)
{
    ARENA_EACH (const struct arena_octave, octave, reading->arena, head, 0) {
        struct record record = record_about(RECORD_OCTAVE, reading->process, reading->thread);
        record.octave.owner = owner;
        record.octave.of_task = of_task;
        if (copy_if_changed(reading, &record.octave.octave, octave, sizeof *octave))
            send(reading, &record);
    }
}

static void report_counts(const struct counters_pass *reading, arena_ref ref, arena_ref cell)
{
    const size_t size = sizeof(struct event_reading[SESSION_MOST_EVENTS]);
    const void *counts = arena_bytes(reading->arena, ref, size, _Alignof(uint64_t));
    if (!counts)
        return;
    struct record record = record_about(RECORD_COUNTS, reading->process, reading->thread);
    record.counts.cell = cell;
    if (copy_if_changed(reading, record.counts.counts, counts, size))
        send(reading, &record);
}

// Fills the end of `calls`, so that the innermost comes first.
static void attach_context(const struct counters_pass *reading, struct record *record,
                           code_ref calls[static CONTEXT_MOST_CALLS])
{
    code_ref *first = calls + CONTEXT_MOST_CALLS;
    ARENA_EACH (const struct arena_context, call, reading->arena, record->cell.cell.context, 0)
        if (first > calls)
            *--first = call->code;
    record->frames = first;
    record->frame_count = (uint32_t)(calls + CONTEXT_MOST_CALLS - first);
}

// A clue is the program's data. It goes straight to the model, and never into the spool.
static void pass_clue(const struct counters_pass *reading, const struct record *record)
{
    const struct arena_variable_clue *clue =
        ARENA_AT(reading->arena, struct arena_variable_clue, record->mapped.variable.clue);
    const struct arch_registers *caller =
        clue ? ARENA_AT(reading->arena, struct arch_registers, clue->caller) : NULL;
    if (caller)
        model_add_variable_clue(reading->process->context->stream->model, record, clue, caller);
}

static void report_variable(const struct counters_pass *reading,
                            const struct arena_mapped_variable *variable, arena_ref cell)
{
    struct record record = record_about(RECORD_MAPPED_VARIABLE, reading->process, reading->thread);
    arena_ref ref = record.mapped.ref = arena_ref_of(reading->arena, variable);
    record.mapped.cell = cell;
    if (copy_if_changed(reading, &record.mapped.variable, variable, sizeof *variable)) {
        SCOPED(free_pointer) char *name = arena_string(reading->arena, variable->name);
        record.strings[0] = name;
        send(reading, &record);
        pass_clue(reading, &record);
    }
    ARENA_EACH (const struct arena_device_counters, counters, reading->arena, variable->counters,
                0) {
        record = record_about(RECORD_DEVICE_COUNTERS, reading->process, reading->thread);
        record.device.ref = arena_ref_of(reading->arena, counters);
        record.device.variable = ref;
        if (copy_if_changed(reading, &record.device.counters, counters, sizeof *counters))
            send(reading, &record);
    }
}

static void report_cell(const struct counters_pass *reading, const struct arena_site_counters *cell)
{
    struct record record = record_about(RECORD_CELL, reading->process, reading->thread);
    record.cell.ref = arena_ref_of(reading->arena, cell);
    if (copy_if_changed(reading, &record.cell.cell, cell, sizeof *cell)) {
        SCOPED(free_pointer) char *label = arena_string(reading->arena, cell->label);
        record.strings[0] = label;
        code_ref calls[CONTEXT_MOST_CALLS];
        attach_context(reading, &record, calls);
        send(reading, &record);
    }
    report_octaves(reading, cell->sizes, record.cell.ref, true);
    report_counts(reading, cell->events, record.cell.ref);
    ARENA_EACH (const struct arena_mapped_variable, variable, reading->arena, cell->variables, 0)
        report_variable(reading, variable, record.cell.ref);
}

static void report_region_stats(const struct counters_pass *reading,
                                const struct arena_region_stats *stats)
{
    struct record record = record_about(RECORD_REGION_STATS, reading->process, reading->thread);
    arena_ref ref = record.stats.ref = arena_ref_of(reading->arena, stats);
    if (copy_if_changed(reading, &record.stats.stats, stats, sizeof *stats))
        send(reading, &record);
    report_octaves(reading, stats->durations, ref, false);
    ARENA_EACH (const struct arena_span_part, shared, reading->arena, stats->span_parts, 0) {
        struct arena_span_part part;
        if (!copy_if_changed(reading, &part, shared, sizeof part))
            continue;
        record = record_about(RECORD_SPAN_PART, reading->process, reading->thread);
        record.span_part = (struct span_part_record){part.task, part.ticks, ref};
        send(reading, &record);
    }
}

void counters_report(struct watched_process *process, struct watched_thread *thread)
{
    const struct counters_pass reading = {process, thread, &process->arena};
    ARENA_EACH (const struct arena_site_counters, cell, reading.arena, thread->shared->cells, 0)
        report_cell(&reading, cell);
    ARENA_EACH (const struct arena_region_stats, stats, reading.arena, thread->shared->region_stats,
                0)
        report_region_stats(&reading, stats);
}
