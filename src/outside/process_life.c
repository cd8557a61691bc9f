#include "outside/process_life.h"

#include "base/text.h"
#include "host/command_line.h"
#include "outside/lives.h"
#include "outside/queue.h"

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
    // The tracer may still be writing it.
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

struct error *sampled_process_create(struct run_log *log, const struct record_options *options,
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

void sampled_process_report(struct sampled_process *process)
{
    queue_drain(process, false);
    lives_report(process, false);
    send_process(process);
}

static void warn_of_limits(const struct sampled_process *process)
{
    struct stream *stream = process->log->stream;
    if (process->nests)
        stream_warn(stream, process->number, "nested_regions_sampled",
                    "nested regions were sampled from outside, so they count as work of the region "
                    "around them and their own threads belong to no team");
    if (process->interrupted)
        stream_warn(stream, process->number, "sampled_by_interruption",
                    "some threads could not be stopped by a perf event and were interrupted "
                    "instead; like Ctrl-Z, that can shorten a read or write of a pipe or device");
    if (process->tracer.trace->ring.dropped > 0)
        stream_warn(stream, process->number, "sampled_events_lost",
                    "the recorder fell behind, so some samples are missing; use a lower --rate");
    if (process->tracer.trace->end == TRACE_GOES_ON)
        stream_warn(stream, process->number, "tracer_killed",
                    "the process that took the samples was killed; the profile ends there");
    if (process->code.program_is_opaque)
        stream_warn(
            stream, process->number, "stripped_static_program",
            "%s is static and stripped, so an OpenMP runtime in it cannot be recognised and "
            "its waits count as work; record it unstripped",
            path_file_name(process->tracer.trace->identity.executable));
    if (process->code.map && !map_matched(process))
        stream_warn(stream, process->number, "runtime_map_unused",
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

enum trace_end sampled_process_finish(struct sampled_process *process)
{
    tracer_stop(&process->tracer);
    enum trace_end end = process->tracer.trace->end;
    queue_drain(process, true);
    lives_report(process, true);
    process->record.complete = end != TRACE_KILLED && end != TRACE_GOES_ON;
    // Without a runtime in sight there are no states, only stacks.
    process->record.sampled = ran_openmp(process);
    send_process(process);
    warn_of_limits(process);
    destroy(process);
    return end;
}
