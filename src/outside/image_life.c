#include "outside/image_life.h"

#include "base/text.h"
#include "host/command_line.h"
#include "outside/lives.h"
#include "outside/queue.h"

static bool map_matched(const struct sampled_image *image)
{
    VECTOR_EACH (thread, &image->threads)
        if (thread->in_runtime)
            return true;
    return false;
}

static bool ran_openmp(const struct sampled_image *image)
{
    return image->code.met_runtime || map_matched(image);
}

static void send_image(struct sampled_image *image)
{
    image->record.ended = image->until;
    // The tracer may still be writing it.
    static const struct identity unknown;
    const struct identity *identity = image->had_round ? &image->tracer.trace->identity : &unknown;
    // As with the agent, arguments are kept for the command that the user named, and for OpenMP.
    SCOPED(free_pointer) char *program = command_line_program(identity->command);
    const char *command = image->number == 1 || ran_openmp(image) ? identity->command : program;
    stream_emit(image->log->stream, &(struct record){.type = RECORD_IMAGE,
                                                     .image = image->number,
                                                     .strings = {command, identity->executable},
                                                     .image_info = image->record});
}

struct error *sampled_image_create(struct run_log *log, const struct record_options *options,
                                   struct image_plan plan, struct sampled_image **ret)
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
    struct sampled_image *image = *ret = memory_zeroed(1, sizeof *image);
    *image = (struct sampled_image){
        .log = log,
        .options = options,
        .number = ++log->stream->images,
        .record = {.pid = plan.pid, .parent = plan.parent, .began = began, .sampled = true},
        .tracer = tracer,
        .code = {.map = options->runtime_map},
        .attached = !plan.before_exec,
        .until = began,
        .first_opener = NO_THREAD};
    send_image(image);
    return NULL;
}

void sampled_image_report(struct sampled_image *image)
{
    queue_drain(image, false);
    lives_report(image, false);
    send_image(image);
}

static void warn_of_limits(const struct sampled_image *image)
{
    struct stream *stream = image->log->stream;
    if (image->nests)
        stream_warn(stream, image->number, "nested_regions_sampled",
                    "nested regions were sampled from outside, so they count as work of the region "
                    "around them and their own threads belong to no team");
    if (image->interrupted)
        stream_warn(stream, image->number, "sampled_by_interruption",
                    "some threads could not be stopped by a perf event and were interrupted "
                    "instead; like Ctrl-Z, that can shorten a read or write of a pipe or device");
    if (image->tracer.trace->ring.dropped > 0)
        stream_warn(stream, image->number, "sampled_events_lost",
                    "the recorder fell behind, so some samples are missing; use a lower --rate");
    if (image->tracer.trace->end == TRACE_GOES_ON)
        stream_warn(stream, image->number, "tracer_killed",
                    "the process that took the samples was killed; the profile ends there");
    if (image->code.program_is_opaque)
        stream_warn(
            stream, image->number, "stripped_static_program",
            "%s is static and stripped, so an OpenMP runtime in it cannot be recognised and "
            "its waits count as work; record it unstripped",
            path_file_name(image->tracer.trace->identity.executable));
    if (image->code.map && !map_matched(image))
        stream_warn(stream, image->number, "runtime_map_unused",
                    "no sampled function of %s matched the runtime map; check its patterns against "
                    "`ompscope top`, and that the runtime is neither stripped nor inlined",
                    path_file_name(image->tracer.trace->identity.executable));
}

static void destroy(struct sampled_image *image)
{
    tracer_deinit(&image->tracer);
    VECTOR_EACH (thread, &image->threads) {
        KEYED_DEINIT(&thread->cells);
        vector_deinit(&thread->blocked_frames);
    }
    vector_deinit(&image->threads);
    vector_deinit(&image->live);
    vector_deinit(&image->queue);
    VECTOR_EACH (region, &image->regions)
        vector_deinit(&region->elapsed_by_size);
    KEYED_DEINIT(&image->regions);
    index_deinit(&image->callbacks);
    KEYED_DEINIT(&image->callback_regions);
    code_reader_deinit(&image->code);
    free(image);
}

enum trace_end sampled_image_finish(struct sampled_image *image)
{
    tracer_stop(&image->tracer);
    enum trace_end end = image->tracer.trace->end;
    queue_drain(image, true);
    lives_report(image, true);
    image->record.complete = end != TRACE_KILLED && end != TRACE_GOES_ON;
    // Without a runtime in sight there are no states, only stacks.
    image->record.sampled = ran_openmp(image);
    send_image(image);
    warn_of_limits(image);
    destroy(image);
    return end;
}
