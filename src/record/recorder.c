#include "record/recorder.h"

#include "base/text.h"
#include "host/command_line.h"
#include "model/coverage.h"
#include "model/model.h"
#include "record/attach.h"
#include "record/launch/environment.h"
#include "record/publish.h"
#include "record/roofs.h"
#include "record/watch/watch.h"
#include "stream/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

struct recorder {
    struct record_options options;
    struct launcher launcher;
    struct environment environment;
    char *program;
    struct program_facts facts;
    int agent, perf, input, log_file; // Descriptors, or -1.
    struct shared_memory memory;
    struct error *no_memory; // Why the program has to run without the agent, if it does.
    struct destination destination;
    struct stream stream;
    struct run_log log;
    bool from_outside; // The program is sampled by a tracer, and has no agent.
    struct sampled *sampled;
    struct error *not_traced;
    struct child *child;
};

static void recorder_deinit(struct recorder *recorder)
{
    sampled_destroy(recorder->sampled);
    error_destroy(recorder->not_traced);
    run_log_deinit(&recorder->log);
    model_destroy(recorder->stream.model);
    spool_writer_destroy(recorder->stream.spool);
    destination_deinit(&recorder->destination);
    error_destroy(recorder->no_memory);
    shared_memory_deinit(&recorder->memory);
    close_descriptor(&recorder->agent);
    close_descriptor(&recorder->perf);
    close_descriptor(&recorder->input);
    close_descriptor(&recorder->log_file);
    free(recorder->program);
    environment_deinit(&recorder->environment);
}

// Opens /dev/null on any standard stream that is closed, or else the spool could become standard
// error. These descriptors close on exec, so the program finds the streams as they were.
static void occupy_closed_streams(void)
{
    int descriptor;
    while ((descriptor = open("/dev/null", O_RDWR | O_CLOEXEC)) >= 0 && descriptor <= STDERR_FILENO)
        continue;
    close_descriptor(&descriptor);
}

static struct error *open_stream(const char *path, int flags, int *ret)
{
    if (path && (*ret = open(path, flags | O_CLOEXEC, 0666)) < 0)
        return error_from_errno(errno, "cannot open %s", path);
    return NULL;
}

static struct error *prepare_agent(struct recorder *recorder)
{
    // A program that may be run but not read can still take the agent.
    error_destroy(program_inspect(recorder->program, PROGRAM_LOADING_FACTS, &recorder->facts));
    recorder->from_outside = sampled_is_needed(&recorder->facts, &recorder->options);
    recorder->no_memory = shared_memory_create(&recorder->memory);
    if (recorder->no_memory)
        return NULL;
    SCOPED(free_pointer)
    char *session = string_format("/proc/%d/fd/%d", getpid(), recorder->memory.descriptor);
    environment_set(&recorder->environment, SESSION_VARIABLE, session);
    if (recorder->from_outside)
        return NULL;
    return preload_agent(&recorder->environment, &recorder->facts, &recorder->agent);
}

static struct error *prepare_recording(struct recorder *recorder, const char *name)
{
    struct record_options *options = &recorder->options;
    options->rate_thins = options->rate_hz == 0;
    if (options->rate_hz == 0)
        options->rate_hz =
            recorder->from_outside ? SAMPLED_DEFAULT_RATE_HZ : RECORD_DEFAULT_RATE_HZ;
    TRY(destination_claim(
        &(struct destination_request){options->output, name, &recorder->launcher, options->force},
        &recorder->destination));
    if (!options->timer_only)
        recorder->perf = events_warm_up();
    // A killed recorder's pending file would stand in the way of every checkpoint.
    destination_remove_pending(recorder->destination.path);
    recorder->stream.spool = spool_writer_create(recorder->destination.spool, SPOOL_FROM_NOTHING);
    recorder->stream.compaction =
        (struct compaction){.spool_path = recorder->destination.spool_path,
                            .pending_path = recorder->destination.pending_path};
    recorder->stream.model = model_create();
    recorder->sampled = sampled_create(&recorder->log, options, !recorder->from_outside);
    return NULL;
}

static struct error *prepare(struct recorder *recorder)
{
    const struct record_options *options = &recorder->options;
    TRY(prepare_agent(recorder));
    TRY(open_stream(options->input_path, O_RDONLY, &recorder->input));
    TRY(open_stream(options->log_path, O_WRONLY | O_CREAT | O_TRUNC, &recorder->log_file));
    return prepare_recording(recorder, path_file_name(recorder->program));
}

static void start_tracer(void *context, pid_t pid)
{
    struct recorder *recorder = context;
    recorder->not_traced = sampled_add(recorder->sampled, pid, true);
}

static struct error *start(struct recorder *recorder, struct child *child)
{
    const struct record_options *options = &recorder->options;
    SCOPED(free_pointer) char *command = command_line_from_words(options->command);
    run_log_begin(&recorder->log, &recorder->stream, options, &recorder->launcher, command);
    if (recorder->memory.session)
        watch_configure(recorder->memory.session, &recorder->log, options);
    return child_start(child,
                       &(struct child_plan){
                           recorder->program,
                           options->command,
                           recorder->environment.entries.items,
                           {recorder->input, recorder->log_file, recorder->log_file},
                           // A wrapper may go on to run a static program.
                           recorder->from_outside || !recorder->facts.uses_openmp,
                           recorder->from_outside && recorder->memory.session ? start_tracer : NULL,
                           recorder});
}

static void follow(struct recorder *recorder, struct child *child)
{
    if (!recorder->memory.session) {
        child_wait(child);
        return;
    }
    run_log_describe_machine(&recorder->log, recorder->environment.entries.items);
    uint64_t end = watch_program(&recorder->log, &recorder->memory, child, recorder->sampled,
                                 &recorder->options);
    shared_memory_deinit(&recorder->memory);
    if (child->end_signal)
        stream_warn(&recorder->stream, 0, WARNING_PROGRAM_KILLED,
                    "signal %d (%s) ended the program; the profile covers the run up to then",
                    child->end_signal, strsignal(child->end_signal));
    run_log_end(&recorder->log, (struct end_record){end, child->exit_status, !child->end_signal});
}

static struct error *explain_no_profile(const struct recorder *recorder)
{
    const struct error *cause = recorder->no_memory ? recorder->no_memory : recorder->not_traced;
    const char *reason = cause ? cause->message : preload_obstacle(&recorder->facts);
    if (!reason)
        reason = "it ended before the agent had started in it, or the agent could not open the "
                 "recorder's memory through /proc";
    return error_format("there is no profile of %s: %s", recorder->program, reason);
}

static struct error *conclude(struct recorder *recorder, const struct child *child,
                              struct recording *ret)
{
    if (recorder->stream.processes == 0) {
        destination_remove_spool(&recorder->destination);
        return explain_no_profile(recorder);
    }
    // Memory may be short, so the spool's buffers and then the model go as soon as they can.
    spool_writer_destroy(recorder->stream.spool);
    recorder->stream.spool = NULL;
    TRY(model_finish(recorder->stream.model, &ret->profile));
    coverage_warn_of_unrecorded(ret->profile, recorder->stream.model, child->user_s);
    model_destroy(recorder->stream.model);
    recorder->stream.model = NULL;
    SCOPED(node_ranks_deinit)
    struct node_ranks ranks = {&recorder->launcher, recorder->destination.folder, .list = -1};
    // An attached program goes on running.
    roofs_add(ret->profile, !recorder->options.pid && !child->interrupted, &ranks);
    TRY(publish_recording(&recorder->destination, ret->profile, !recorder->stream.spool_failed));
    // The spool goes only once a whole profile is safely on disk.
    if (model_shed_detail(ret->profile))
        ret->kept_spool = destination_keep_spool(&recorder->destination);
    else
        destination_remove_spool(&recorder->destination);
    ret->path = string_copy(recorder->destination.path);
    ret->folder = recorder->destination.folder ? string_copy(recorder->destination.folder) : NULL;
    return NULL;
}

static int status_without_memory(const struct recorder *recorder, int status_of_record)
{
    return recorder->options.exits_as_program ? status_of_record : EXIT_FAILURE;
}

// Ends the recorder when memory has run out even after detail was shed. The program must not
// notice: it still gets its signals, and its caller still gets its status.
static int wind_up_without_memory(void *context)
{
    struct recorder *recorder = context;
    compaction_cancel(&recorder->stream.compaction);
    if (recorder->stream.spool)
        spool_flush(recorder->stream.spool);
    recorder->child->stopwatch = NULL;
    shared_memory_deinit(&recorder->memory);
    if (recorder->child->pid)
        child_wait(recorder->child);
    fprintf(stderr,
            "ompscope: out of memory; with a higher `ulimit -d` or `ulimit -v`, `ompscope recover "
            "%s` saves the run up to then\n",
            recorder->destination.spool_path);
    return status_without_memory(recorder, recorder->child->pid ? recorder->child->exit_status
                                                                : EXIT_RECORDER_FAILED);
}

static void plan_for_exhaustion(struct recorder *recorder)
{
    memory_plan_for_exhaustion((struct exhaustion_plan){
        .exit_status = EXIT_FAILURE, .wind_up = wind_up_without_memory, .context = recorder});
}

static void set_exhaustion_status(const struct recorder *recorder, int status)
{
    memory_plan_for_exhaustion(
        (struct exhaustion_plan){.exit_status = status_without_memory(recorder, status)});
}

static struct error *run(struct recorder *recorder, struct child *child, struct recording *ret)
{
    struct error *error =
        child_find_program(recorder->options.command[0],
                           environment_get(&recorder->environment, "PATH"), &recorder->program);
    if (!error) {
        TRY(prepare(recorder));
        error = start(recorder, child);
    }
    if (error) {
        destination_remove_spool(&recorder->destination);
        ret->exit_status = child_failure_status(error);
        return error;
    }
    plan_for_exhaustion(recorder);
    follow(recorder, child);
    ret->exit_status = child->exit_status;
    return conclude(recorder, child, ret);
}

static struct error *attach(struct recorder *recorder, struct child *signals, struct recording *ret)
{
    const struct record_options *options = &recorder->options;
    SCOPED(attach_target_deinit) struct attach_target target = {0};
    TRY(attach_target_init(&target, options->pid));
    recorder->from_outside = true;
    TRY(prepare_recording(recorder, target.name));
    run_log_begin(&recorder->log, &recorder->stream, options, &recorder->launcher, target.command);
    struct error *error = sampled_add(recorder->sampled, options->pid, false);
    if (error) {
        destination_remove_spool(&recorder->destination);
        return error;
    }
    plan_for_exhaustion(recorder);
    run_log_describe_machine(&recorder->log, target.environment.items);
    attach_follow(recorder->sampled, &recorder->log, signals, options->duration_s);
    uint64_t end = run_clock_now(&recorder->log.clock);
    bool complete = sampled_finish(recorder->sampled);
    run_log_end(&recorder->log, (struct end_record){end, 0, complete});
    TRY(conclude(recorder, signals, ret));
    ret->exit_status = 0;
    return NULL;
}

struct error *recorder_run(const struct record_options *options, struct recording *ret)
{
    occupy_closed_streams();
    SCOPED(recorder_deinit)
    struct recorder recorder = {.options = *options,
                                .agent = -1,
                                .perf = -1,
                                .input = -1,
                                .log_file = -1,
                                .memory.descriptor = -1,
                                .destination = DESTINATION_NONE};
    set_exhaustion_status(&recorder, EXIT_RECORDER_FAILED);
    launcher_detect(&recorder.launcher);
    environment_init(&recorder.environment, options->environment);
    *ret = (struct recording){.exit_status = EXIT_RECORDER_FAILED, .rank = recorder.launcher.rank};
    struct child child;
    TRY(child_init(&child));
    recorder.child = &child;
    struct error *error = (options->pid ? attach : run)(&recorder, &child, ret);
    set_exhaustion_status(&recorder, ret->exit_status);
    child_deinit(&child);
    ret->earlier_spool = recorder.destination.earlier_spool;
    recorder.destination.earlier_spool = NULL;
    ret->interrupted = child.interrupted;
    return error;
}

void recording_deinit(struct recording *recording)
{
    free(recording->folder);
    free(recording->path);
    free(recording->earlier_spool);
    free(recording->kept_spool);
    profile_destroy(recording->profile);
}
