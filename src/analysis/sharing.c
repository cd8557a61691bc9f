#include "analysis/sharing.h"

#include "analysis/advice/source.h"
#include "profile/work_parts.h"
#include "symbols/source_references.h"

#include <string.h>

int32_t sharing_id_of(const struct sharing *sharing, const struct weight *weight)
{
    const struct profile *profile = sharing->profile;
    if (!weight->sample || weight->state != STATE_WORK ||
        sample_work_part(profile, weight->sample) != PART_CONTENDED)
        return NO_ID;
    const char *variable = labels_find(profile, weight->sample->labels, LABEL_SHARED_VARIABLE);
    VECTOR_EACH (row, &profile->shared_data)
        if (variable && row->region == weight_region(profile, weight) &&
            strcmp(row->variable, variable) == 0)
            return sharing->ids[POSITION_IN(&profile->shared_data, row)];
    return NO_ID;
}

// Unnamed data of different regions stay apart.
static void join_rows(struct sharing *sharing, struct query *query)
{
    const struct profile *profile = query->profile;
    SCOPED(index_deinit) struct index names = {0};
    SCOPED(index_deinit) struct index keys = {0};
    VECTOR_EACH (row, &profile->shared_data) {
        int32_t name = index_add_string(&names, row->variable, NULL);
        int32_t place = *row->variable ? NO_ID : query_places(query)[row->region];
        struct shared_data *data = UPSERT(&keys, &sharing->rows, KEY(name, place, row->is_true));
        data->variable = row->variable;
        data->is_true = row->is_true;
        data->lines = GREATER(data->lines, row->lines);
        data->id = POSITION_IN(&sharing->rows, data);
        sharing->ids[POSITION_IN(&profile->shared_data, row)] = data->id;
    }
}

static void find_place(struct shared_access *access, struct query *query)
{
    const struct profile *profile = query->profile;
    row_id innermost = profile->locations.items[access->location].frame, id = innermost;
    for (; id != NO_ID; id = profile->frames.items[id].inlined_into) {
        row_id file = profile->frames.items[id].file;
        if (file == NO_ID || !path_is_system(profile->files.items[file].path))
            break;
    }
    access->is_in_own_code = id != NO_ID;
    access->place = source_location_of_frame(profile, &query->pool, id == NO_ID ? innermost : id,
                                             access->location);
}

// A statement's load and its store are one access that writes.
static void add_access(struct shared_data *data, struct index *keys, struct index *places,
                       const struct shared_access_row *row, struct query *query,
                       struct source_files *files)
{
    struct shared_access access = {
        .variable = row->variable,
        .offset = row->offset,
        .thread = query->filter->thread_numbers[row->thread],
        .rank = query_rank_of(query, query->profile->threads.items[row->thread].process),
        .location = row->location};
    find_place(&access, query);
    struct source_location at = access.place;
    if (at.line && (row->is_atomic || source_directive(files, at.file_id, at.line)))
        access.place = source_location_at(
            query->profile, &query->pool, at.function, at.file_id,
            outline_atomic_statement(source_outline(files, at.file_id), at.line));
    bool added;
    int32_t place = place_index_add(places, &access.place, 0, "", &added);
    struct shared_access *joined =
        UPSERT(keys, &data->accesses, KEY(access.offset, access.rank, access.thread, place));
    if (!joined->variable)
        *joined = access;
    if (*row->variable && (row->writes || !*joined->variable))
        joined->variable = row->variable;
    joined->size = GREATER(joined->size, row->size);
    joined->writes |= row->writes;
    joined->is_atomic |= row->is_atomic;
    joined->time_s += row->time_s;
}

static int by_offset_and_thread(const void *left, const void *right)
{
    const struct shared_access *a = left, *b = right;
    if (a->rank != b->rank)
        return ORDER(a->rank, b->rank);
    if (a->offset != b->offset)
        return ORDER(a->offset, b->offset);
    return a->thread != b->thread ? ORDER(a->thread, b->thread) : ORDER(a->location, b->location);
}

static void add_accesses(const struct sharing *sharing, struct shared_data *data,
                         struct query *query)
{
    SCOPED(index_deinit) struct index keys = {0};
    SCOPED(index_deinit) struct index places = {0};
    SCOPED(index_deinit) struct index threads = {0};
    SCOPED(index_deinit) struct index writers = {0};
    SCOPED(source_files_deinit) struct source_files files = {.profile = query->profile};
    double sampled_s = 0;
    VECTOR_EACH (row, &query->profile->shared_accesses) {
        row_id process = query->profile->threads.items[row->thread].process;
        if (sharing->ids[row->data] != data->id || !query->filter->processes[process])
            continue;
        add_access(data, &keys, &places, row, query, &files);
        sampled_s += row->time_s;
        index_add(&threads, KEY(row->thread), NULL);
        if (row->writes)
            index_add(&writers, KEY(row->thread), NULL);
    }
    data->threads = (int32_t)threads.keys.count;
    data->writers = (int32_t)writers.keys.count;
    VECTOR_EACH (access, &data->accesses)
        access->time_s *= sampled_s > 0 ? data->time_s / sampled_s : 0;
    VECTOR_SORT(&data->accesses, by_offset_and_thread);
}

static int by_time(const void *left, const void *right)
{
    const struct shared_data *a = left, *b = right;
    return a->time_s != b->time_s ? ORDER(b->time_s, a->time_s) : ORDER(a->id, b->id);
}

void sharing_init(struct sharing *sharing, struct query *query)
{
    const struct profile *profile = query->profile;
    *sharing = (struct sharing){.profile = profile};
    if (!profile->shared_data.count)
        return;
    sharing->ids = query_new_map(query, profile->shared_data.count);
    join_rows(sharing, query);
    const struct weights *weights = query_weights_by(query, MEASURE_TIME);
    double work_s = 0;
    VECTOR_EACH (weight, &weights->rows) {
        int32_t id = sharing_id_of(sharing, weight);
        if (id != NO_ID)
            sharing->rows.items[id].time_s += weight->amount.value;
        work_s += weight->state == STATE_WORK ? weight->amount.value : 0;
    }
    VECTOR_SORT(&sharing->rows, by_time);
    while (sharing->rows.count && !(sharing->rows.items[sharing->rows.count - 1].time_s > 0))
        sharing->rows.count--;
    VECTOR_EACH (data, &sharing->rows) {
        data->share = data->time_s / work_s;
        add_accesses(sharing, data, query);
    }
}

void sharing_deinit(struct sharing *sharing)
{
    VECTOR_EACH (data, &sharing->rows)
        vector_deinit(&data->accesses);
    vector_deinit(&sharing->rows);
}

// A store seldom waits itself: the thread waits at its next load of those bytes.
static double time_at_bytes_of(const struct shared_data *data, const struct shared_access *write)
{
    double sum_s = 0;
    VECTOR_EACH (access, &data->accesses)
        if (access == write ||
            (!access->writes && access->thread == write->thread && access->offset == write->offset))
            sum_s += access->time_s;
    return sum_s;
}

const struct shared_access *shared_data_main_write(const struct shared_data *data)
{
    const struct shared_access *heaviest = NULL;
    double most_s = -1;
    VECTOR_EACH (access, &data->accesses) {
        double time_s = access->writes ? time_at_bytes_of(data, access) : -1;
        if (time_s > most_s) {
            heaviest = access;
            most_s = time_s;
        }
    }
    return heaviest;
}
