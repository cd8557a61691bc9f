// Each transfer_ function below serves both directions, so saving and restoring cannot disagree.
//
// A struct is transferred whole, and then each of its pointers is transferred by name, which
// replaces the stale one. So a new number in a struct needs nothing here, but a new table, string
// or vector needs a line, and a new reference needs one in references_hold().
#include "model/checkpoint.h"

#include "model/gather/run.h"
#include "model/state.h"

#include <string.h>

enum { MOST_TEXT_BYTES = 1 << 24 };

struct archive {
    struct model *model;
    checkpoint_channel *channel;
    void *context;
    bool restoring;
    // From here on all that is restored is zero, so that every pointer is still replaced.
    bool failed;
};

static void transfer_bytes(struct archive *archive, void *bytes, size_t size)
{
    archive->failed = archive->failed || !archive->channel(archive->context, bytes, size);
    if (archive->failed && archive->restoring)
        memset(bytes, 0, size);
}

#define TRANSFER(archive, value) transfer_bytes(archive, &(value), sizeof(value))

// Gives the number that the checkpoint has.
static size_t transfer_size(struct archive *archive, size_t size)
{
    TRANSFER(archive, size);
    return size;
}

// Gives a copy of the checkpoint's bytes, with a zero byte after them, for the caller to free.
static char *transfer_text(struct archive *archive, const void *bytes, size_t *size)
{
    *size = transfer_size(archive, *size);
    archive->failed |= *size > MOST_TEXT_BYTES;
    *size = archive->failed ? 0 : *size;
    char *copy = memory_zeroed(*size + 1, 1);
    if (!archive->restoring)
        memcpy(copy, bytes, *size);
    transfer_bytes(archive, copy, *size);
    return copy;
}

// The profile outlives the model, so the strings of its rows must be in its own pool.
enum string_owner { OF_MODEL, OF_PROFILE };

static void transfer_string(struct archive *archive, const char **string, enum string_owner owner)
{
    size_t size = archive->restoring ? 0 : strlen(*string);
    SCOPED(free_pointer) char *text = transfer_text(archive, *string, &size);
    if (archive->restoring)
        *string = owner == OF_MODEL ? model_string(archive->model, text)
                                    : pool_string(&archive->model->profile->pool, text);
}

static void transfer_index(struct archive *archive, struct index *index)
{
    size_t count = transfer_size(archive, index->keys.count);
    for (size_t at = 0; at < count && !archive->failed; at++) {
        struct index_key key = archive->restoring ? (struct index_key){0} : index->keys.items[at];
        size_t size = key.size;
        SCOPED(free_pointer) char *bytes = transfer_text(archive, key.bytes, &size);
        if (archive->restoring)
            index_add(index, bytes, size, NULL);
    }
}

// A restored vector grows item by item, so a false count cannot exhaust the memory.
#define TRANSFER_VECTOR(archive, vector)                                                      \
    do {                                                                                      \
        size_t count_ = transfer_size(archive, (vector)->count);                              \
        size_t item_size_ = sizeof *(vector)->items;                                          \
        (archive)->failed |= transfer_size(archive, item_size_) != item_size_;                \
        if ((archive)->restoring) {                                                           \
            (vector)->items = NULL;                                                           \
            (vector)->count = (vector)->capacity = 0;                                         \
        }                                                                                     \
        for (size_t at_ = 0; at_ < count_ && !(archive)->failed; at_++)                       \
            transfer_bytes(archive,                                                           \
                           (archive)->restoring ? VECTOR_ADD(vector) : &(vector)->items[at_], \
                           item_size_);                                                       \
    } while (0)

#define TRANSFER_INDEXED(archive, index, vector)                     \
    do {                                                             \
        transfer_index(archive, index);                              \
        TRANSFER_VECTOR(archive, vector);                            \
        (archive)->failed |= (index)->keys.count != (vector)->count; \
    } while (0)

#define TRANSFER_KEYED(archive, keyed) TRANSFER_INDEXED(archive, &(keyed)->index, keyed)

// For the large tables whose items begin with their keys, which need not be stored twice.
#define TRANSFER_SELF_KEYED(archive, keyed, key_size)                          \
    do {                                                                       \
        TRANSFER_VECTOR(archive, keyed);                                       \
        for (size_t at = (keyed)->index.keys.count; at < (keyed)->count; at++) \
            index_add(&(keyed)->index, &(keyed)->items[at], key_size, NULL);   \
        (archive)->failed |= (keyed)->index.keys.count != (keyed)->count;      \
    } while (0)

static void transfer_profile(struct archive *archive, struct model *model)
{
    struct profile *profile = model->profile;
    TRANSFER_VECTOR(archive, &profile->runs);
    VECTOR_EACH (run, &profile->runs) {
        transfer_string(archive, &run->command, OF_PROFILE);
        transfer_string(archive, &run->host, OF_PROFILE);
        transfer_string(archive, &run->job, OF_PROFILE);
    }
    TRANSFER_INDEXED(archive, &model->fact_index, &profile->facts);
    VECTOR_EACH (fact, &profile->facts) {
        transfer_string(archive, &fact->name, OF_PROFILE);
        transfer_string(archive, &fact->value, OF_PROFILE);
    }
    TRANSFER_INDEXED(archive, &model->cpu_index, &profile->cpus);
    TRANSFER_INDEXED(archive, &model->warning_index, &profile->warnings);
    VECTOR_EACH (warning, &profile->warnings) {
        transfer_string(archive, &warning->code, OF_PROFILE);
        transfer_string(archive, &warning->message, OF_PROFILE);
    }
    TRANSFER_VECTOR(archive, &profile->events);
    VECTOR_EACH (event, &profile->events)
        transfer_string(archive, &event->name, OF_PROFILE);
}

static void transfer_run(struct archive *archive, struct model *model)
{
    TRANSFER(archive, model->started);
    TRANSFER(archive, model->ended);
    TRANSFER(archive, model->has_clock);
    TRANSFER(archive, model->run);
    TRANSFER(archive, model->first_clock);
    TRANSFER(archive, model->last_clock);
    TRANSFER(archive, model->end);
    TRANSFER_VECTOR(archive, &model->marks);
    VECTOR_EACH (mark, &model->marks)
        transfer_string(archive, &mark->name, OF_MODEL);
}

static void transfer_processes(struct archive *archive, struct model *model)
{
    TRANSFER_KEYED(archive, &model->processes);
    VECTOR_EACH (process, &model->processes) {
        transfer_string(archive, &process->command, OF_MODEL);
        transfer_string(archive, &process->executable, OF_MODEL);
    }
    TRANSFER_KEYED(archive, &model->files);
    VECTOR_EACH (file, &model->files) {
        transfer_string(archive, &file->path, OF_MODEL);
        if (archive->restoring)
            gather_open_file(model, file);
    }
    TRANSFER_KEYED(archive, &model->loads);
    TRANSFER_KEYED(archive, &model->python_lines);
    VECTOR_EACH (line, &model->python_lines) {
        transfer_string(archive, &line->function, OF_MODEL);
        transfer_string(archive, &line->file, OF_MODEL);
    }
}

static void transfer_threads(struct archive *archive, struct model *model)
{
    TRANSFER_KEYED(archive, &model->threads);
    VECTOR_EACH (thread, &model->threads) {
        transfer_string(archive, &thread->name, OF_MODEL);
        transfer_string(archive, &thread->affinity, OF_MODEL);
        TRANSFER_VECTOR(archive, &thread->timeline.snapshots);
        TRANSFER_VECTOR(archive, &thread->timeline.sched_intervals);
    }
    TRANSFER_KEYED(archive, &model->teams);
    TRANSFER_KEYED(archive, &model->placements);
    TRANSFER_KEYED(archive, &model->intervals.off_cpu);
    TRANSFER_KEYED(archive, &model->intervals.before_segment);
    TRANSFER(archive, model->intervals.level);
    TRANSFER(archive, model->intervals.run_count);
}

static void transfer_ledgers(struct archive *archive, struct model *model)
{
    TRANSFER_KEYED(archive, &model->cells);
    VECTOR_EACH (cell, &model->cells) {
        transfer_string(archive, &cell->label, OF_MODEL);
        TRANSFER_VECTOR(archive, &cell->activity);
    }
    TRANSFER_KEYED(archive, &model->contexts);
    TRANSFER_KEYED(archive, &model->region_stats);
    TRANSFER_KEYED(archive, &model->octaves);
    TRANSFER_KEYED(archive, &model->span_parts);
    TRANSFER_KEYED(archive, &model->counts);
}

static void transfer_samples(struct archive *archive, struct sample_store *store)
{
    TRANSFER_SELF_KEYED(archive, &store->stacks.frames, sizeof(struct raw_frame));
    TRANSFER_KEYED(archive, &store->chains);
    TRANSFER_SELF_KEYED(archive, &store->settled, sizeof(struct sample_sum_key));
    TRANSFER_SELF_KEYED(archive, &store->waiting, sizeof(struct sample_sum_key));
    TRANSFER_KEYED(archive, &store->ended);
    TRANSFER_KEYED(archive, &store->ended_earlier);
    TRANSFER_KEYED(archive, &store->segments);
    TRANSFER_KEYED(archive, &store->segments_earlier);
    TRANSFER(archive, store->progress);
}

// The clues are the program's data, and stay out.
static void transfer_offload(struct archive *archive, struct offload_store *store)
{
    TRANSFER_KEYED(archive, &store->variables);
    VECTOR_EACH (variable, &store->variables)
        transfer_string(archive, &variable->name, OF_MODEL);
    TRANSFER_KEYED(archive, &store->counters);
    TRANSFER_VECTOR(archive, &store->intervals);
    TRANSFER(archive, store->level);
}

static bool transfer_model(struct archive *archive)
{
    struct model *model = archive->model;
    // The strings come first, since other keys hold their numbers.
    transfer_index(archive, &model->strings);
    transfer_profile(archive, model);
    transfer_run(archive, model);
    transfer_processes(archive, model);
    transfer_threads(archive, model);
    transfer_ledgers(archive, model);
    transfer_samples(archive, &model->samples);
    transfer_offload(archive, &model->offload);
    return !archive->failed;
}

bool checkpoint_save(struct model *model, checkpoint_channel *write, void *context)
{
    return transfer_model(&(struct archive){.model = model, .channel = write, .context = context});
}

// Gathering makes sure that every number which serves as an index is in range, and that no list
// loops. A restored model has not been through that, so it is checked here.

#define IS_IN(id, table) ((size_t)(id) < (table).count)
#define IS_NONE_OR_IN(id, table) ((id) == NO_ID || IS_IN(id, table))
#define IS_NONE_OR_EARLIER(id, table, item) ((id) >= NO_ID && (id) < POSITION_IN(&(table), item))

static bool run_holds(const struct model *model)
{
    bool holds =
        model->started && model->profile->runs.count == 1 &&
        model->profile->runs.items[0].lead_process == NO_ID &&
        model->profile->events.count <= SESSION_MOST_EVENTS && model->run.snapshots.period > 0 &&
        model->run.ticks_per_second >= FEWEST_TICKS_PER_SECOND && model->intervals.level < 64 &&
        model->samples.progress.doublings < 64 && samples_bucket_ticks(model) > 0;
    VECTOR_EACH (warning, &model->profile->warnings)
        holds &= IS_NONE_OR_IN(warning->process, model->processes);
    VECTOR_EACH (fact, &model->profile->facts)
        holds &= fact->kind >= 0 && fact->kind < FACT_KIND_COUNT;
    VECTOR_EACH (file, &model->files)
        holds &= file->build_id_bytes <= BUILD_ID_MOST_BYTES;
    VECTOR_EACH (load, &model->loads)
        holds &= IS_IN(load->process, model->processes) && IS_IN(load->file, model->files);
    VECTOR_EACH (mark, &model->marks)
        holds &= IS_NONE_OR_IN(mark->process, model->processes);
    return holds;
}

static bool threads_hold(const struct model *model)
{
    bool holds = true;
    VECTOR_EACH (thread, &model->threads) {
        const struct open_position *position = &thread->position;
        holds &= IS_IN(thread->process, model->processes) && thread->trigger <= TRIGGER_TIMER &&
                 IS_NONE_OR_IN(thread->newest_cell, model->cells) &&
                 IS_IN(position->cell, model->cells) &&
                 IS_IN(position->serial_cell, model->cells) &&
                 IS_NONE_OR_IN(position->opener, model->threads) && position->state < STATE_COUNT;
        VECTOR_EACH (run, &thread->timeline.snapshots)
            holds &= IS_IN(run->cell, model->cells) && IS_NONE_OR_IN(run->opener, model->threads) &&
                     run->state < STATE_COUNT;
    }
    VECTOR_EACH (team, &model->teams)
        holds &= IS_NONE_OR_IN(team->opener, model->threads);
    VECTOR_EACH (placement, &model->placements)
        holds &= IS_IN(placement->thread, model->threads);
    return holds;
}

static bool ledgers_hold(const struct model *model)
{
    bool holds = true;
    VECTOR_EACH (cell, &model->cells)
        holds &= IS_IN(cell->thread, model->threads) && cell->account.kind < SITE_KIND_COUNT &&
                 IS_NONE_OR_EARLIER(cell->older, model->cells, cell) &&
                 IS_NONE_OR_IN(cell->region, model->cells) &&
                 IS_NONE_OR_IN(cell->closed_by, model->cells) &&
                 IS_NONE_OR_IN(cell->part_of, model->cells) &&
                 IS_NONE_OR_IN(cell->opened_from, model->cells) &&
                 IS_NONE_OR_IN(cell->opener_stack, model->samples.stacks.frames);
    VECTOR_EACH (context, &model->contexts)
        holds &= IS_IN(context->process, model->processes) && context->count <= CONTEXT_MOST_CALLS;
    VECTOR_EACH (stats, &model->region_stats)
        holds &= (stats->cell == NO_ID && stats->from == NO_ID) ||
                 (IS_IN(stats->cell, model->cells) && IS_IN(stats->from, model->cells));
    VECTOR_EACH (octave, &model->octaves)
        holds &= octave->of_task ? IS_IN(octave->owner, model->cells)
                                 : IS_IN(octave->owner, model->region_stats);
    VECTOR_EACH (part, &model->span_parts)
        holds &= IS_IN(part->stats, model->region_stats);
    VECTOR_EACH (counts, &model->counts)
        holds &= IS_IN(counts->cell, model->cells);
    return holds;
}

static bool stacks_hold(const struct model *model)
{
    const struct sample_store *store = &model->samples;
    SCOPED(free_pointer) size_t *depths = memory_zeroed(store->stacks.frames.count, sizeof *depths);
    VECTOR_EACH (frame, &store->stacks.frames) {
        if (!IS_NONE_OR_EARLIER(frame->caller, store->stacks.frames, frame) ||
            !IS_IN(frame->process, model->processes))
            return false;
        size_t depth = frame->caller == NO_ID ? 1 : depths[frame->caller] + 1;
        depths[POSITION_IN(&store->stacks.frames, frame)] = depth;
        if (depth > RAW_STACK_MOST_FRAMES)
            return false;
    }
    bool holds = true;
    VECTOR_EACH (chain, &store->chains)
        holds &= IS_IN(chain->stack, store->stacks.frames) &&
                 IS_NONE_OR_EARLIER(chain->inner, store->chains, chain);
    return holds;
}

static bool sums_hold(const struct model *model, const tallies *sums, const ended_instances *ended,
                      const ended_segments *segments)
{
    const struct sample_store *store = &model->samples;
    bool holds = true;
    VECTOR_EACH (sum, sums) {
        const struct sample_sum_key *key = &sum->key;
        holds &= IS_IN(key->thread, model->threads) && IS_IN(key->stack, store->stacks.frames) &&
                 IS_IN(key->cell, model->cells) && IS_NONE_OR_IN(key->held_cell, model->cells) &&
                 IS_NONE_OR_IN(key->chain, store->chains) &&
                 IS_NONE_OR_IN(key->labels, model->profile->labels) &&
                 (key->awaited_team ? IS_IN(key->outer_cell, model->cells)
                                    : IS_NONE_OR_IN(key->outer_cell, model->cells)) &&
                 key->bucket >= 0 && key->state < STATE_COUNT && key->kind <= SAMPLE_EVENT &&
                 (key->kind == SAMPLE_EVENT ? IS_IN(key->event, model->profile->events)
                                            : key->event == 0);
    }
    VECTOR_EACH (instance, ended)
        holds &=
            IS_IN(instance->cell, model->cells) && IS_IN(instance->stack, store->stacks.frames);
    VECTOR_EACH (cell, segments)
        holds &= IS_IN(*cell, model->cells);
    return holds;
}

static bool offload_holds(const struct model *model)
{
    const struct offload_store *store = &model->offload;
    bool holds = store->level < 64;
    VECTOR_EACH (variable, &store->variables)
        holds &= IS_IN(variable->cell, model->cells);
    VECTOR_EACH (counters, &store->counters)
        holds &= IS_IN(counters->variable, store->variables) &&
                 counters->account.operation < DEVICE_OPERATION_COUNT &&
                 counters->account.remark < REMARK_COUNT;
    return holds;
}

static bool references_hold(const struct model *model)
{
    const struct sample_store *store = &model->samples;
    return run_holds(model) && threads_hold(model) && ledgers_hold(model) && stacks_hold(model) &&
           offload_holds(model) &&
           sums_hold(model, &store->settled, &store->ended, &store->segments) &&
           sums_hold(model, &store->waiting, &store->ended_earlier, &store->segments_earlier);
}

bool checkpoint_restore(struct model *model, checkpoint_channel *read, void *context)
{
    struct archive archive = {
        .model = model, .channel = read, .context = context, .restoring = true};
    return transfer_model(&archive) && references_hold(model);
}
