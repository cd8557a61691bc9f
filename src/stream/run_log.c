#include "stream/run_log.h"

#include "host/task_files.h"
#include "stream/facts.h"

#include <sys/mman.h>
#include <sys/utsname.h>

enum { SNAPSHOT_PERIOD_NS = 250000 };

static void send_clocks(struct run_log *log, struct clock_pair now)
{
    uint64_t cpu_ns = clock_nanoseconds(CLOCK_PROCESS_CPUTIME_ID) - log->first_cpu_ns;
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
        stream_emit(stream, &(struct record){
                                .type = RECORD_EVENT,
                                .strings = {list->names[at]},
                                .event = {list->events[at].period, list->events[at].precise > 0}});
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
        stream_warn(log->stream, 0, "no_schedstat",
                    "this kernel keeps no scheduler statistics, so time spent waiting for a CPU "
                    "counts as blocked");
    cpus_load_topology(&log->cpus);
    cpus_report(&log->cpus, log->stream);
}

uint64_t run_log_elapsed_ns(struct run_log *log)
{
    return run_clock_read(&log->clock).nanoseconds - log->clock.first.nanoseconds;
}

void run_log_checkpoint(struct run_log *log)
{
    // Reading every CPU's times is slow on a wide machine; a recovered run may lack a tenth.
    uint64_t elapsed = run_log_elapsed_ns(log);
    if (elapsed - log->cpus_reported_ns > GREATER(elapsed / 10, 400000000)) {
        cpus_report(&log->cpus, log->stream);
        log->cpus_reported_ns = elapsed;
    }
    send_clocks(log, run_clock_read(&log->clock));
    stream_flush(log->stream);
}

void run_log_end(struct run_log *log, struct end_record end)
{
    cpus_report(&log->cpus, log->stream);
    send_clocks(log, run_clock_read(&log->clock));
    stream_emit(log->stream, &(struct record){.type = RECORD_END, .end = end});
    stream_flush(log->stream);
}
