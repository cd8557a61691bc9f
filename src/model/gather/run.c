#include "model/gather/run.h"

#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#define UNUSED __attribute__((unused))

enum {
    MOST_OPEN_FILES = 400, // Leaves the recorder descriptors of its own under the usual limit.
    MOST_MARKS = 100000,   // The agent has the same limit for each process.
};

static double measured(double value)
{
    return isfinite(value) && value >= 0 ? value : NAN;
}

static int32_t within(int32_t value, int32_t least, int32_t most)
{
    return value >= least && value <= most ? value : least;
}

void gather_run(struct model *model, UNUSED row_id process, const struct record *record)
{
    struct run_record *run = &model->run;
    *run = record->run;
    run->snapshots.period = GREATER(run->snapshots.period, 1);
    run->ticks_per_second = GREATER(run->ticks_per_second, FEWEST_TICKS_PER_SECOND);
    model->started = true;
    struct pool *pool = &model->profile->pool;
    *VECTOR_ADD(&model->profile->runs) = (struct run_row){
        .command = pool_string(pool, record->strings[0]),
        .host = pool_string(pool, record->strings[1]),
        .job = pool_string(pool, record->strings[2]),
        .rank = within(run->rank, -1, PROFILE_MOST_RANKS - 1),
        .rank_count = within(run->rank_count, 0, PROFILE_MOST_RANKS),
        .started_at = measured(run->started_at),
        .exit_status = -1,
        .lead_process = NO_ID,
        .rate_hz = GREATER(run->rate_hz, 0),
        .allowed_cpus = within(run->allowed_cpus, 0, PROFILE_MOST_CPUS),
        .quota_cpus = measured(run->quota_cpus),
    };
}

void gather_fact(struct model *model, UNUSED row_id process, const struct record *record)
{
    int32_t kind = record->fact.kind;
    if (kind < 0 || kind >= FACT_KIND_COUNT)
        return;
    struct profile *profile = model->profile;
    int32_t name = index_add_string(&model->strings, record->strings[0], NULL);
    struct fact_row *fact = UPSERT(&model->fact_index, &profile->facts, KEY(kind, name));
    fact->kind = kind;
    if (!fact->name)
        fact->name = pool_string(&profile->pool, record->strings[0]);
    if (!fact->value || strcmp(fact->value, record->strings[1]) != 0)
        fact->value = pool_string(&profile->pool, record->strings[1]);
}

void gather_cpu(struct model *model, UNUSED row_id process, const struct record *record)
{
    const struct cpu_record *cpu = &record->cpu;
    if (cpu->cpu < 0 || cpu->cpu >= PROFILE_MOST_CPUS)
        return;
    *UPSERT(&model->cpu_index, &model->profile->cpus, KEY(cpu->cpu)) = (struct cpu_row){
        .cpu = cpu->cpu,
        .core = cpu->core,
        .package = cpu->package,
        .numa_node = cpu->numa_node,
        .allowed = cpu->allowed,
        .busy_s = measured(cpu->busy_s),
        .steal_s = measured(cpu->steal_s),
    };
}

void gather_event(struct model *model, UNUSED row_id process, const struct record *record)
{
    struct profile *profile = model->profile;
    if (profile->events.count < SESSION_MOST_EVENTS)
        *VECTOR_ADD(&profile->events) = (struct event_row){
            .name = pool_string(&profile->pool, record->strings[0]),
            .period = model_count(record->event.period),
            .precise = record->event.precise,
        };
}

void gather_clock(struct model *model, UNUSED row_id process, const struct record *record)
{
    if (record->clock.ticks < model->last_clock.ticks)
        return;
    if (!model->has_clock)
        model->first_clock = record->clock;
    model->has_clock = true;
    model->last_clock = record->clock;
    model->profile->runs.items[0].throttled_s = measured(record->clock.throttled_s);
    model->profile->runs.items[0].recorder_cpu_s = measured(record->clock.recorder_cpu_s);
    samples_advance(model, record->clock.ticks);
    intervals_advance(model, record->clock.ticks);
}

void gather_warning(struct model *model, row_id process, const struct record *record)
{
    model_warn_by_code(model, process, record->strings[0], record->strings[1]);
}

void gather_process(struct model *model, UNUSED row_id process, const struct record *record)
{
    if (record->process)
        *KEYED_AT(&model->processes, record->process) = (struct model_process){
            .info = record->process_info,
            .command = model_string(model, record->strings[0]),
            .executable = model_string(model, record->strings[1]),
        };
}

void gather_mark(struct model *model, row_id process, const struct record *record)
{
    if (process == NO_ID && record->process)
        return;
    if (model->marks.count >= MOST_MARKS && process != NO_ID) {
        model_warn(model, NO_ID, WARNING_TOO_MANY_MARKS,
                   warning_list[WARNING_TOO_MANY_MARKS].meaning);
        return;
    }
    *VECTOR_ADD(&model->marks) = (struct model_mark){
        .process = process,
        .name = model_string(model, record->strings[0]),
        .time = record->mark.time,
        .kind = record->mark.kind,
    };
}

void gather_python_line(struct model *model, UNUSED row_id process, const struct record *record)
{
    *KEYED_AT(&model->python_lines, record->python_line.code) = (struct model_python_line){
        .function = model_string(model, record->strings[0]),
        .file = model_string(model, record->strings[1]),
        .first_line = GREATER(record->python_line.first_line, 0),
        .line = GREATER(record->python_line.line, 0),
    };
}

void gather_end(struct model *model, UNUSED row_id process, const struct record *record)
{
    model->ended = true;
    model->end = record->end;
}

void gather_open_file(const struct model *model, struct model_file *file)
{
    // Opening a device or a pipe can have effects, and the path may be nonsense.
    struct stat status;
    bool opens = POSITION_IN(&model->files, file) < MOST_OPEN_FILES && file->path[0] == '/' &&
                 stat(file->path, &status) == 0 && S_ISREG(status.st_mode);
    file->descriptor = opens ? open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
}

static row_id add_file(struct model *model, const struct arena_module *module, const char *path)
{
    uint8_t bytes = LESSER(module->build_id_bytes, BUILD_ID_MOST_BYTES);
    int32_t path_number = index_add_string(&model->strings, path, NULL);
    int32_t build_number = index_add(&model->strings, module->build_id, bytes, NULL);
    struct model_file *file = KEYED_AT(&model->files, path_number, build_number);
    if (!file->path) {
        file->path = model_string(model, path);
        memcpy(file->build_id, module->build_id, bytes);
        file->build_id_bytes = bytes;
        gather_open_file(model, file);
    }
    return POSITION_IN(&model->files, file);
}

void gather_module(struct model *model, row_id process, const struct record *record)
{
    const struct arena_module *module = &record->module;
    if (module->number == CODE_NO_MODULE)
        return;
    row_id file = add_file(model, module, record->strings[0]);
    *KEYED_AT(&model->loads, process, module->number) =
        (struct model_load){process, file, module->bias};
}

void model_add_file(struct model *model, const struct record *record, int descriptor)
{
    row_id id = add_file(model, &record->module, record->strings[0]);
    struct model_file *file = &model->files.items[id];
    close_descriptor(id < MOST_OPEN_FILES ? &file->descriptor : &descriptor);
    if (id < MOST_OPEN_FILES)
        file->descriptor = descriptor;
}
