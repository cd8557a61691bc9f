#include "outside/sampled.h"

#include "host/system_file.h"
#include "outside/process_life.h"

#include <sys/stat.h>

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
        stream_warn(sampled->log->stream, 0, "not_traced", "%s", error->message);
    error_destroy(error);
}

static bool is_sampled(const struct sampled *sampled, pid_t pid)
{
    VECTOR_EACH (process, &sampled->processes)
        if ((*process)->record.pid == pid)
            return true;
    return false;
}

// Of the program that a process runs. NULL if the two have been met together before, and `once`.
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

// Other static programs, such as the tools that a script runs, are left alone.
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

struct sampled_census sampled_count(const struct sampled *sampled)
{
    struct sampled_census census = {.all = sampled->processes.count};
    VECTOR_EACH (process, &sampled->processes)
        census.stopped += (*process)->tracer.trace->stopped;
    return census;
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
