// Rows for processes and the modules that they loaded.
#include "base/text.h"
#include "base/units.h"
#include "model/rows/build.h"
#include "protocol/session.h"
#include "protocol/thread_limit.h"

#include <string.h>

static enum process_method method_of(const struct process_record *info)
{
    if (info->sampled)
        return PROCESS_SAMPLED;
    if (info->methods & METHOD_OMPT)
        return PROCESS_OMPT;
    return info->methods & METHOD_INTERPOSED ? PROCESS_INTERPOSED : PROCESS_NO_LEDGER;
}

// Whether the first thread without samples began among as many sampled ones as the agent allows.
static bool reached_thread_limit(const struct model *model, row_id process)
{
    uint64_t refused_at = UINT64_MAX;
    VECTOR_EACH (thread, &model->threads)
        if (thread->process == process && thread->trigger == TRIGGER_NONE)
            refused_at = LESSER(refused_at, thread->began);
    int alive = 0;
    VECTOR_EACH (thread, &model->threads)
        alive += thread->process == process && thread->began <= refused_at &&
                 (!thread->ended || thread->ended >= refused_at);
    // Threads that were just starting or ending counted for the agent too.
    return alive > MOST_SAMPLED_THREADS * 9 / 10;
}

static void warn_of_thread_limit(struct model *model, row_id process)
{
    SCOPED(free_pointer)
    char *message = string_format("at most %s threads of a process are sampled at once; further "
                                  "ones have a ledger, but no samples",
                                  COUNT_TEXT(MOST_SAMPLED_THREADS));
    model_warn(model, process, WARNING_SAMPLED_THREAD_LIMIT, message);
}

static void warn_of_troubles(struct model *model, row_id process)
{
#define AS_WARNING(id) WARNING_##id,
    static const enum warning warnings[TROUBLE_COUNT] = {AGENT_TROUBLES(AS_WARNING)};
    for (int trouble = 0; trouble < TROUBLE_COUNT; trouble++) {
        if (!model->processes.items[process].info.troubles[trouble])
            continue;
        if (trouble == TROUBLE_NO_TRIGGER && reached_thread_limit(model, process))
            warn_of_thread_limit(model, process);
        else
            model_warn(model, process, warnings[trouble], warning_list[warnings[trouble]].meaning);
    }
}

static void note_python_without_frames(struct model *model, row_id process)
{
    const struct process_record *info = &model->processes.items[process].info;
    if (!info->python_version || info->python_module || !info->methods)
        return;
    unsigned minor = info->python_version >> 16 & 0xff;
    const char *message =
        minor < 12 ? "stacks show the interpreter's C functions, since this Python is older than "
                     "3.12. With a newer one, regions and samples stand under your Python functions"
                   : "stacks show the interpreter's C functions, since Python's own frames could "
                     "not be read. That takes a release from 3.12 to 3.15, and the system call "
                     "process_vm_readv";
    model_warn(model, NO_ID, WARNING_NO_PYTHON_FRAMES, message);
}

static void add_process(struct build *build, struct model_process *process)
{
    struct process_record *info = &process->info;
    info->began = build_within(build, info->began);
    info->ended = info->ended ? GREATER(build_within(build, info->ended), info->began) : build->end;
    row_id id = POSITION_IN(&build->model->processes, process);
    row_id parent = KEYED_FIND(&build->model->processes, info->parent);
    struct pool *pool = &build->profile->pool;
    *VECTOR_ADD(&build->profile->processes) = (struct process_row){
        .parent = parent < id ? parent : NO_ID,
        .pid = info->pid,
        .command = pool_string(pool, process->command),
        .executable = pool_string(pool, process->executable),
        .runtime = "",
        .method = method_of(info),
        .began_s = build_instant(build, info->began),
        .ended_s = build_instant(build, info->ended),
        .complete = info->complete,
        .most_team_threads = (int32_t)LESSER(info->most_team_threads, INT32_MAX),
        .transition_cost_s = build_seconds(build, info->event_cost) / 1000,
    };
    warn_of_troubles(build->model, id);
    note_python_without_frames(build->model, id);
}

static void add_load(struct build *build, const struct model_load *load)
{
    row_id module = build->file_modules.items[load->file];
    *VECTOR_ADD(&build->profile->loads) = (struct load_row){
        .process = load->process,
        .module = module,
        .bias = (int64_t)load->bias,
    };
    const char *runtime = naming_module_runtime(build->naming, module);
    const char **known = &build->profile->processes.items[load->process].runtime;
    if (runtime && !strstr(*known, runtime))
        *known = pool_format(&build->profile->pool, "%s%s%s", *known, **known ? "+" : "", runtime);
}

// Where Python's own frames are known, the interpreter's are of no more interest than libc's. Its
// standard library has parts in C, and calls foreign functions through libffi.
static void mark_if_interpreter(struct build *build, const struct model_load *load)
{
    const struct model *model = build->model;
    int32_t interpreter = KEYED_FIND(&model->loads, load->process,
                                     model->processes.items[load->process].info.python_module);
    const char *path = model->files.items[load->file].path;
    if (interpreter != INDEX_ABSENT &&
        (interpreter == POSITION_IN(&model->loads, load) || strstr(path, "/lib-dynload/") ||
         text_starts_with(path_file_name(path), "libffi.so")))
        naming_mark_interpreter(build->naming, build->file_modules.items[load->file]);
}

void build_processes(struct build *build)
{
    VECTOR_EACH (process, &build->model->processes)
        add_process(build, process);
    VECTOR_EACH (file, &build->model->files)
        VECTOR_PUSH(&build->file_modules,
                    naming_add_module(build->naming, file->path, file->build_id,
                                      file->build_id_bytes, file->descriptor));
    VECTOR_EACH (load, &build->model->loads) {
        mark_if_interpreter(build, load);
        add_load(build, load);
    }
}

void build_lead_process(struct build *build)
{
    const struct profile *profile = build->profile;
    struct claim {
        double parallel_s, cpu_s;
    };
    SCOPED(free_pointer)
    struct claim *claims = memory_zeroed(profile->processes.count, sizeof *claims);
    VECTOR_EACH (stats, &profile->region_stats)
        claims[profile->sites.items[stats->site].process].parallel_s += stats->share_s;
    VECTOR_EACH (thread, &profile->threads)
        claims[thread->process].cpu_s += thread->cpu_s;
    row_id lead = NO_ID;
    for (row_id id = 0; id < (row_id)profile->processes.count; id++)
        if (lead == NO_ID || claims[id].parallel_s > claims[lead].parallel_s ||
            (claims[id].parallel_s == claims[lead].parallel_s &&
             claims[id].cpu_s > claims[lead].cpu_s))
            lead = id;
    profile->runs.items[0].lead_process = lead;
}

// Only a module that some stack or construct lies in is worth a warning.
void build_module_warnings(struct build *build)
{
    SCOPED(free_pointer) bool *seen = memory_zeroed(build->profile->modules.count, sizeof *seen);
    VECTOR_EACH (location, &build->profile->locations) {
        if (location->module == NO_ID || seen[location->module])
            continue;
        seen[location->module] = true;
        const char *trouble = naming_module_trouble(build->naming, location->module);
        if (trouble)
            model_warn(build->model, NO_ID, WARNING_MODULE_CHANGED, trouble);
    }
}
