#include "stream/run_log.h"

#include "base/memory.h"
#include "host/clock.h"
#include "host/command_line.h"
#include "host/system_file.h"
#include "host/task_files.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/utsname.h>

// Describes the machine and the settings in force.

// Launchers keep keys and tokens in their variables too, so theirs are named closely.
static const char *const kept_variables[] = {
    "OMP_*",         "GOMP_*",       "KMP_*",           "LIBOMP_*",
    "*_NUM_THREADS", "MKL_DYNAMIC",  "MKL_THREADING_*", "OMPI_COMM_WORLD_*",
    "PMI_RANK",      "PMI_ID",       "PALS_RANKID",     "PMI_SIZE",
    "PMIX_RANK",     "MPI_LOCAL*",   "I_MPI_PIN*",      "SLURM_JOB_ID",
    "SLURM_STEP_ID", "SLURM_PROCID", "SLURM_LOCALID",   "SLURM_NTASKS*",
    "SLURM_NNODES",  "SLURM_CPUS_*", "SLURM_CPU_BIND*", "SLURM_HINT",
    "PBS_JOBID",     "LSB_JOBID",
};

static void report_first_line(struct stream *stream, const char *name, const char *path)
{
    char text[128];
    if (system_file_read(text, sizeof text, "%s", path))
        stream_fact(stream, FACT_MACHINE, name, "%.*s", (int)strcspn(text, "\n"), text);
}

static void report_processor(struct stream *stream)
{
    char text[512];
    system_file_read(text, sizeof text, "/proc/cpuinfo");
    const char *line = strstr(text, "model name"), *value = line ? strstr(line, ": ") : NULL;
    if (value)
        stream_fact(stream, FACT_MACHINE, "processor", "%.*s", (int)strcspn(value + 2, "\n"),
                    value + 2);
}

static void facts_report_machine(struct stream *stream)
{
    struct utsname system = {0};
    uname(&system);
    stream_fact(stream, FACT_MACHINE, "kernel", "%s %s", system.sysname, system.release);
    stream_fact(stream, FACT_MACHINE, "architecture", "%s", system.machine);
    report_processor(stream);
    stream_fact(stream, FACT_MACHINE, "memory_bytes", "%ld",
                sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    char source[32];
    clock_choose_source(source);
    stream_fact(stream, FACT_MACHINE, "clock_source", "%s", source);
    report_first_line(stream, "perf_event_paranoid", "/proc/sys/kernel/perf_event_paranoid");
    report_first_line(stream, "governor", "/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor");
    report_first_line(stream, "transparent_hugepages",
                      "/sys/kernel/mm/transparent_hugepage/enabled");
}

static bool is_kept(const char *name)
{
    for (size_t at = 0; at < COUNT_OF(kept_variables); at++)
        if (fnmatch(kept_variables[at], name, 0) == 0)
            return true;
    return false;
}

// Only OpenMP, scheduler and launcher variables: the rest may hold secrets.
static void facts_report_environment(struct stream *stream, char *const *entries)
{
    for (; *entries; entries++) {
        SCOPED(free_pointer) char *name = secrets_mask("", *entries);
        char *value = name;
        strsep(&value, "=");
        if (value && is_kept(name))
            stream_fact(stream, FACT_ENVIRONMENT, name, "%s", value);
    }
}

enum { SNAPSHOT_PERIOD_NS = 250000 };

static void send_clocks(struct run_log *log, struct clock_pair now)
{
    uint64_t cpu_ns = clock_nanoseconds(CLOCK_PROCESS_CPUTIME_ID) - log->first_cpu_ns +
                      log->stream->compaction.cpu_ns;
    double throttled_s = cgroup_throttled_s(&log->cgroup) - log->first_throttled_s;
    stream_emit(log->stream,
                &(struct record){.type = RECORD_CLOCK,
                                 .clock = {now.ticks, now.nanoseconds, GREATER(throttled_s, 0),
                                           (double)cpu_ns / 1e9}});
    if (log->clock.suspended > 0)
        stream_fact(log->stream, FACT_RECORDER, FACT_SUSPENDED, "%.3f",
                    (double)run_clock_ns(&log->clock, 0, log->clock.suspended) / 1e9);
}

static void share_own_stopwatch(struct run_log *log)
{
    void *memory = mmap(NULL, sizeof *log->own_stopwatch, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    // A tracer cannot be started without shared memory either, so the run ends before its first
    // sleep.
    log->own_stopwatch = memory == MAP_FAILED ? NULL : memory;
    run_clock_share(&log->clock, log->own_stopwatch);
}

static void send_events(struct stream *stream, const struct event_list *list)
{
    for (uint32_t at = 0; at < list->count; at++)
        stream_emit(stream, &(struct record){.type = RECORD_EVENT,
                                             .strings = {list->names[at]},
                                             .event = {list->events[at].period,
                                                       event_is_exact(&list->events[at])}});
}

void run_log_begin(struct run_log *log, struct stream *stream, const struct record_options *options,
                   const struct launcher *launcher, const char *command)
{
    log->stream = stream;
    cgroup_find(&log->cgroup);
    log->first_throttled_s = cgroup_throttled_s(&log->cgroup);
    cpus_init(&log->cpus, options->pid);
    struct utsname system = {0};
    uname(&system);
    run_clock_init(&log->clock);
    if (options->pid)
        share_own_stopwatch(log);
    log->first_cpu_ns = clock_nanoseconds(CLOCK_PROCESS_CPUTIME_ID);
    struct clock_pair start = run_clock_read(&log->clock);
    log->snapshots = (struct snapshot_grid){
        start.ticks, (uint64_t)(SNAPSHOT_PERIOD_NS * log->clock.ticks_per_ns)};
    struct run_record run = {.snapshots = log->snapshots,
                             .ticks_per_second = (uint64_t)(log->clock.ticks_per_ns * 1e9),
                             .started_at = (double)clock_nanoseconds(CLOCK_REALTIME) / 1e9,
                             .quota_cpus = log->cgroup.quota_cpus,
                             .rank = launcher->rank,
                             .rank_count = launcher->rank_count,
                             .rate_hz = options->rate_hz,
                             .allowed_cpus = log->cpus.allowed_count,
                             .keep_source = !options->no_source,
                             .follow_span = options->follow_span,
                             .debuginfod = options->debuginfod};
    stream_emit(stream, &(struct record){.type = RECORD_RUN,
                                         .strings = {command, system.nodename, launcher->job},
                                         .run = run});
    send_clocks(log, start);
    send_events(stream, &options->events);
}

void run_log_deinit(struct run_log *log)
{
    cpus_deinit(&log->cpus);
    if (log->own_stopwatch)
        munmap(log->own_stopwatch, sizeof *log->own_stopwatch);
}

void run_log_describe_machine(struct run_log *log, char *const *environment)
{
    stream_fact(log->stream, FACT_RECORDER, "version", "%s", OMPSCOPE_VERSION);
    facts_report_environment(log->stream, environment);
    facts_report_machine(log->stream);
    if (!task_has_schedstat())
        stream_warn(log->stream, 0, WARNING_NO_SCHEDSTAT,
                    "this kernel keeps no scheduler statistics, so time spent waiting for a CPU "
                    "counts as blocked");
    cpus_load_topology(&log->cpus);
    cpus_report(&log->cpus, log->stream);
}

uint64_t run_log_elapsed_ns(struct run_log *log)
{
    return run_clock_read(&log->clock).nanoseconds - log->clock.first.nanoseconds;
}

void run_log_flush(struct run_log *log)
{
    // Reading every CPU's times is slow on a wide machine; a recovered run may lack a tenth.
    uint64_t elapsed = run_log_elapsed_ns(log);
    if (elapsed - log->cpus_reported_ns > GREATER(elapsed / 10, 400000000)) {
        cpus_report(&log->cpus, log->stream);
        log->cpus_reported_ns = elapsed;
    }
    send_clocks(log, run_clock_read(&log->clock));
    stream_flush_and_compact(log->stream);
}

void run_log_end(struct run_log *log, struct end_record end)
{
    compaction_cancel(&log->stream->compaction);
    cpus_report(&log->cpus, log->stream);
    send_clocks(log, run_clock_read(&log->clock));
    stream_emit(log->stream, &(struct record){.type = RECORD_END, .end = end});
    stream_flush(log->stream);
}
