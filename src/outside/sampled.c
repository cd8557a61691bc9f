#include "outside/sampled.h"

#include "base/text.h"
#include "host/command_line.h"
#include "host/system_file.h"
#include "outside/round.h"
#include "outside/threads.h"

#include <sys/stat.h>

// Starts, reports on and finishes the sampling of one process.

static bool map_matched(const struct sampled_process *process)
{
    VECTOR_EACH (thread, &process->threads)
        if (thread->in_runtime)
            return true;
    return false;
}

static bool ran_openmp(const struct sampled_process *process)
{
    return process->code.met_runtime || map_matched(process);
}

static void send_process(struct sampled_process *process)
{
    process->record.ended = process->until;
    // Before its first round, the tracer may still be writing the identity.
    static const struct identity unknown;
    const struct identity *identity =
        process->had_round ? &process->tracer.trace->identity : &unknown;
    // As with the agent, arguments are kept for the command that the user named, and for OpenMP.
    SCOPED(free_pointer) char *program = command_line_program(identity->command);
    const char *command = process->number == 1 || ran_openmp(process) ? identity->command : program;
    stream_emit(process->log->stream, &(struct record){.type = RECORD_PROCESS,
                                                       .process = process->number,
                                                       .strings = {command, identity->executable},
                                                       .process_info = process->record});
}

static struct error *sampled_process_create(struct run_log *log,
                                            const struct record_options *options,
                                            struct process_plan plan, struct sampled_process **ret)
{
    uint64_t began = run_clock_now(&log->clock);
    struct tracer tracer;
    struct error *error = tracer_start(&tracer, &(struct trace){.pid = plan.pid,
                                                                .rate_hz = options->rate_hz,
                                                                .without_perf = options->timer_only,
                                                                .before_exec = plan.before_exec,
                                                                .clock = log->clock});
    if (error) {
        tracer_deinit(&tracer);
        return error;
    }
    struct sampled_process *process = *ret = memory_zeroed(1, sizeof *process);
    *process = (struct sampled_process){
        .log = log,
        .options = options,
        .number = ++log->stream->processes,
        .record = {.pid = plan.pid, .parent = plan.parent, .began = began, .sampled = true},
        .tracer = tracer,
        .code = {.map = options->runtime_map},
        .attached = !plan.before_exec,
        .until = began,
        .first_opener = NO_THREAD};
    send_process(process);
    return NULL;
}

static void sampled_process_report(struct sampled_process *process)
{
    round_drain_queue(process, false);
    threads_send_all(process, false);
    send_process(process);
}

static void warn_of_limits(const struct sampled_process *process)
{
    struct stream *stream = process->log->stream;
    if (process->nests)
        stream_warn(stream, process->number, WARNING_NESTED_REGIONS_SAMPLED,
                    "nested regions were sampled from outside, so they count as work of the region "
                    "around them and their own threads belong to no team");
    if (process->interrupted)
        stream_warn(stream, process->number, WARNING_SAMPLED_BY_INTERRUPTION,
                    "some threads could not be stopped by a perf event and were interrupted "
                    "instead; like Ctrl-Z, that can shorten a read or write of a pipe or device");
    if (process->tracer.trace->ring.dropped > 0)
        stream_warn(stream, process->number, WARNING_SAMPLED_EVENTS_LOST,
                    "the recorder fell behind, so some samples are missing; use a lower --rate");
    if (process->tracer.trace->end == TRACE_GOES_ON)
        stream_warn(stream, process->number, WARNING_TRACER_KILLED,
                    "the process that took the samples was killed; the profile ends there");
    if (process->code.program_is_opaque)
        stream_warn(
            stream, process->number, WARNING_STRIPPED_STATIC_PROGRAM,
            "%s is static and stripped, so an OpenMP runtime in it cannot be recognised and "
            "its waits count as work; record it unstripped",
            path_file_name(process->tracer.trace->identity.executable));
    if (process->code.map && !map_matched(process))
        stream_warn(stream, process->number, WARNING_RUNTIME_MAP_UNUSED,
                    "no sampled function of %s matched the runtime map; check its patterns against "
                    "`ompscope top`, and that the runtime is neither stripped nor inlined",
                    path_file_name(process->tracer.trace->identity.executable));
}

static void destroy(struct sampled_process *process)
{
    tracer_deinit(&process->tracer);
    VECTOR_EACH (thread, &process->threads) {
        KEYED_DEINIT(&thread->cells);
        vector_deinit(&thread->blocked_frames);
    }
    vector_deinit(&process->threads);
    vector_deinit(&process->live);
    vector_deinit(&process->queue);
    VECTOR_EACH (region, &process->regions)
        vector_deinit(&region->elapsed_by_size);
    KEYED_DEINIT(&process->regions);
    index_deinit(&process->callbacks);
    KEYED_DEINIT(&process->callback_regions);
    code_reader_deinit(&process->code);
    free(process);
}

// Leaves the process running, and destroys `process`.
static enum trace_end sampled_process_finish(struct sampled_process *process)
{
    tracer_stop(&process->tracer);
    enum trace_end end = process->tracer.trace->end;
    round_drain_queue(process, true);
    threads_send_all(process, true);
    process->record.complete = end != TRACE_KILLED && end != TRACE_GOES_ON;
    // If no OpenMP runtime was seen, the process has stacks but no states.
    process->record.sampled = ran_openmp(process);
    send_process(process);
    warn_of_limits(process);
    destroy(process);
    return end;
}

struct sampled {
    struct run_log *log;
    const struct record_options *options;
    VECTOR(struct sampled_process *) processes;
    KEYED(struct program_facts) programs; // By device and inode.
    struct index tried;                   // Pairs of a process and a program.
    bool agent_preloaded, any_killed;
};

static bool can_be_sampled(const struct program_facts *facts)
{
    // Tracing would take a program's privileges from it.
    return !facts->privileged && !facts->is_32_bit && !facts->is_foreign;
}

// As in `taskset 3 ./app`.
static bool wraps_built_in_runtime(char *const *command)
{
    for (char *const *word = command + 1; *word; word++) {
        struct stat file;
        struct program_facts facts = {0};
        if (stat(*word, &file) == 0 && S_ISREG(file.st_mode) && (file.st_mode & S_IXUSR))
            error_destroy(program_inspect(*word, PROGRAM_LOADING_FACTS, &facts));
        if (facts.uses_openmp)
            return facts.runtime_built_in && !facts.has_agent;
    }
    return false;
}

bool sampled_is_needed(const struct program_facts *facts, const struct record_options *options)
{
    return can_be_sampled(facts) && !facts->has_agent &&
           (options->runtime_map || facts->is_static || facts->runtime_built_in ||
            (!facts->uses_openmp && wraps_built_in_runtime(options->command)));
}

struct sampled *sampled_create(struct run_log *log, const struct record_options *options,
                               bool agent_preloaded)
{
    struct sampled *sampled = memory_zeroed(1, sizeof *sampled);
    sampled->log = log;
    sampled->options = options;
    sampled->agent_preloaded = agent_preloaded;
    return sampled;
}

void sampled_destroy(struct sampled *sampled)
{
    if (!sampled)
        return;
    sampled_finish(sampled);
    vector_deinit(&sampled->processes);
    KEYED_DEINIT(&sampled->programs);
    index_deinit(&sampled->tried);
    free(sampled);
}

static struct error *add_process(struct sampled *sampled, struct process_plan plan)
{
    struct sampled_process *process;
    TRY(sampled_process_create(sampled->log, sampled->options, plan, &process));
    VECTOR_PUSH(&sampled->processes, process);
    return NULL;
}

struct error *sampled_add(struct sampled *sampled, pid_t pid, bool before_exec)
{
    return add_process(sampled, (struct process_plan){.pid = pid, .before_exec = before_exec});
}

static bool is_alive(pid_t pid)
{
    struct identity identity;
    identity_read(&identity, pid);
    return identity.command[0] != '\0';
}

static void add_or_warn(struct sampled *sampled, struct process_plan plan)
{
    struct error *error = add_process(sampled, plan);
    if (error && is_alive(plan.pid))
        stream_warn(sampled->log->stream, 0, WARNING_NOT_TRACED, "%s", error->message);
    error_destroy(error);
}

static bool is_sampled(const struct sampled *sampled, pid_t pid)
{
    VECTOR_EACH (process, &sampled->processes)
        if ((*process)->record.pid == pid)
            return true;
    return false;
}

// Gives the facts of the program that a process runs. With `once`, gives NULL if this process has
// been seen to run this program before.
static const struct program_facts *facts_of(struct sampled *sampled, pid_t pid, bool once)
{
    SCOPED(free_pointer) char *path = string_format("/proc/%d/exe", pid);
    struct stat file;
    if (stat(path, &file) != 0)
        return NULL;
    bool is_new;
    index_add(&sampled->tried, KEY(pid, file.st_dev, file.st_ino), &is_new);
    if (once && !is_new)
        return NULL;
    size_t known = sampled->programs.count;
    struct program_facts *facts = KEYED_AT(&sampled->programs, file.st_dev, file.st_ino);
    if (sampled->programs.count > known)
        error_destroy(program_inspect(path, PROGRAM_LOADING_FACTS, facts));
    return facts;
}

// Starts to sample a process if it cannot have an agent and is of interest. Other static programs,
// such as the tools that a script runs, are left alone.
static void consider(struct sampled *sampled, struct process_plan plan, bool matters)
{
    const struct program_facts *facts = facts_of(sampled, plan.pid, !plan.parent);
    if (!facts || is_sampled(sampled, plan.pid) || !facts->is_elf || !can_be_sampled(facts) ||
        facts->has_agent)
        return;
    if ((matters || facts->uses_openmp || sampled->options->runtime_map) &&
        (facts->is_static || !sampled->agent_preloaded))
        add_or_warn(sampled, plan);
}

static void finish_ended_processes(struct sampled *sampled)
{
    for (size_t at = sampled->processes.count; at-- > 0;) {
        struct sampled_process *process = sampled->processes.items[at];
        if (!tracer_has_ended(&process->tracer))
            continue;
        sampled->processes.items[at] = sampled->processes.items[--sampled->processes.count];
        struct process_plan next = {.pid = process->record.pid, .parent = process->number};
        enum trace_end end = sampled_process_finish(process);
        sampled->any_killed |= end == TRACE_KILLED;
        if (end == TRACE_REPLACED && sampled->options->pid)
            add_or_warn(sampled, next);
        else if (end == TRACE_REPLACED)
            consider(sampled, next, true);
    }
}

void sampled_add_agentless(struct sampled *sampled, pid_t root)
{
    finish_ended_processes(sampled);
    SCOPED(vector_deinit) VECTOR(pid_t) family = {0};
    VECTOR_PUSH(&family, root);
    for (size_t at = 0; at < family.count; at++) {
        pid_t pid = family.items[at];
        consider(sampled, (struct process_plan){.pid = pid}, at == 0);
        char text[4096] = "", *rest = text;
        system_file_read(text, sizeof text, "/proc/%d/task/%d/children", pid, pid);
        for (pid_t child; (child = (pid_t)strtol(rest, &rest, 10)) > 0 && *rest == ' ';)
            VECTOR_PUSH(&family, child);
    }
}

void sampled_report(struct sampled *sampled)
{
    finish_ended_processes(sampled);
    VECTOR_EACH (process, &sampled->processes)
        sampled_process_report(*process);
}

struct sampled_counts sampled_count(const struct sampled *sampled)
{
    struct sampled_counts counts = {.all = sampled->processes.count};
    VECTOR_EACH (process, &sampled->processes)
        counts.stopped += (*process)->tracer.trace->stopped;
    return counts;
}

bool sampled_is_running(struct sampled *sampled)
{
    finish_ended_processes(sampled);
    return sampled->processes.count > 0;
}

bool sampled_finish(struct sampled *sampled)
{
    VECTOR_EACH (process, &sampled->processes)
        sampled->any_killed |= sampled_process_finish(*process) == TRACE_KILLED;
    sampled->processes.count = 0;
    return !sampled->any_killed;
}
