// `ompscope record`
#include "cli/console.h"
#include "cli/options.h"
#include "host/launcher.h"
#include "outside/reading/runtime_map.h"
#include "record/launch/child.h"
#include "record/recorder.h"
#include "report/summary.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum { MOST_REPEATS = 1000 };

// Reads the profile and writes its summary, or its warnings alone, to standard error.
static struct error *summary_print_recorded(const char *path, bool warnings_only)
{
    SCOPED(profile_release) struct profile *profile = NULL;
    TRY(profile_read(path, PROFILE_BASIC, &profile));
    SCOPED(filter_release) struct filter *filter = NULL;
    TRY(filter_create(profile, NULL, &filter));
    SCOPED(summary_deinit) struct summary summary;
    summary_init(&summary, filter, (struct bands){0});

    struct output out = console_output(stderr);
    if (warnings_only) {
        summary_write_warnings(&summary.audit, &out, "ompscope: warning: ");
        return NULL;
    }
    fputc('\n', stderr);
    summary_write_text(&summary, &out, path);
    return NULL;
}

static struct error *read_events(struct invocation *call, struct event_list *events)
{
    VECTOR_EACH (option, &call->options) {
        if (strcmp(option->spec->name, "event") == 0)
            TRY(events_add_sampled(events, option->value));
        else if (strcmp(option->spec->name, "count") == 0)
            TRY(events_add_counted(events, option->value));
    }
    if (option_choice(call, "trigger", -1) == 0)
        TRY(error_add_context(events_try_task_clock(), "cannot use --trigger perf"));
    return NULL;
}

static struct error *read_target(struct invocation *call, struct record_options *options)
{
    TRY(option_integer(call, "pid", 1, INT_MAX, &options->pid));
    if (!options->pid && call->operand_count == 0)
        return usage_error(call, "name the program to run, as in `ompscope record -- ./app`");
    if (options->pid && call->operand_count > 0)
        return usage_error(call, "give either --pid or a program to run, not both");
    if (options->pid && option_given(call, "delay"))
        return usage_error(call, "--delay does not go with --pid; attach later instead");
    const char *outside = options->pid ? "pid" : "runtime-map";
    if (!option_given(call, outside))
        return NULL;
    return options_refuse(
        call, "span|compare-transfers|event|count",
        pool_format(&call->pool, "needs the agent, and --%s samples without it", outside));
}

static struct error *read_options(struct invocation *call, struct record_options *options)
{
    *options = (struct record_options){.command = call->operands,
                                       .output = option_text(call, "output"),
                                       .force = option_given(call, "force"),
                                       .exits_as_program = true,
                                       .timer_only = option_choice(call, "trigger", 0) == 1,
                                       .follow_span = option_given(call, "span"),
                                       .compare_transfers = option_given(call, "compare-transfers"),
                                       .no_source = option_given(call, "no-source"),
                                       .debuginfod = option_given(call, "debuginfod")};
    TRY(read_target(call, options));
    TRY(option_integer(call, "rate", 1, SESSION_MOST_RATE_HZ, &options->rate_hz));
    TRY(option_seconds(call, "delay", &options->delay_s));
    TRY(option_seconds(call, "duration", &options->duration_s));
    if (option_given(call, "duration") && options->duration_s == 0)
        return usage_error(call, "--duration must be above 0");
    return as_usage_error(call, read_events(call, &options->events));
}

static struct error *report(const struct recording *recording, bool quiet)
{
    // The other ranks' warnings are in their profiles, and the job's summary gathers them.
    if (recording->rank > 0)
        return NULL;
    TRY(summary_print_recorded(recording->path, quiet));
    if (recording->folder && !quiet)
        console_message("`ompscope summary %s` covers the whole job", recording->folder);
    return NULL;
}

static void name_spools(const struct recording *recording)
{
    if (recording->earlier_spool)
        console_message("an earlier run was cut short; `ompscope recover %s` makes its profile",
                        recording->earlier_spool);
    if (recording->kept_spool)
        console_message("with more memory, `ompscope recover %s` makes a fuller profile",
                        recording->kept_spool);
}

// Makes the folder of -o, in which each run chooses a name of its own.
static struct error *prepare_repeats(struct invocation *call, const char *folder)
{
    struct launcher launcher;
    launcher_detect(&launcher);
    if (launcher.name)
        return usage_error(call, "--repeat cannot start an MPI job again; launch the job several "
                                 "times with the same -o");
    TRY(options_refuse(call, "pid|force", "does not go with --repeat"));
    if (!folder)
        return usage_error(call, "--repeat needs a folder for the runs; name one with -o");
    if (mkdir(folder, 0777) != 0 && errno != EEXIST)
        return as_usage_error(call, error_from_errno(errno, "cannot make the folder %s", folder));
    struct stat status;
    if (stat(folder, &status) != 0 || !S_ISDIR(status.st_mode))
        return usage_error(call, "%s is a file, but with --repeat -o names a folder", folder);
    return NULL;
}

// Stops at a run that fails or is interrupted. Leaves the last run in `ret`.
static struct error *record_runs(const struct record_options *options, int count,
                                 struct recording *ret)
{
    for (int done = 1;; done++) {
        TRY(recorder_run(options, ret));
        if (done == count)
            return NULL;
        if (ret->exit_status != 0 || ret->interrupted) {
            signal(SIGPIPE, SIG_IGN);
            console_message("stopped after run %d of %d", done, count);
            return NULL;
        }
        recording_deinit(ret);
        *ret = (struct recording){0};
    }
}

// Prints the recorder's failure, or else the summary. A child does it, so that neither a crash nor
// exhausted memory nor a standard error that takes nothing can replace the program's exit status.
static void report_from_child(const struct recording *recording, const struct error *failure,
                              bool quiet)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    pid_t child = fork();
    if (child == 0) {
        memory_plan_for_exhaustion((struct exhaustion_plan){.exit_status = EXIT_FAILURE});
        if (!failure)
            failure = report(recording, quiet);
        if (failure)
            console_message("%s", failure->message);
        _exit(EXIT_SUCCESS);
    }
    int status = 0;
    const char *cause = NULL;
    if (child < 0 || waitpid(child, &status, 0) < 0)
        cause = strerror(errno);
    else if (status != 0)
        cause = WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "see above";
    // Unlike `console_message`, these need no memory.
    if (cause && failure)
        fprintf(stderr, "ompscope: %s\n", failure->message);
    else if (cause)
        fprintf(stderr, "ompscope: the profile is written, but its summary failed (%s)\n", cause);
}

static struct error *run(struct invocation *call)
{
    struct record_options options;
    TRY(read_options(call, &options));
    int repeats = 1;
    TRY(option_integer(call, "repeat", 1, MOST_REPEATS, &repeats));
    if (option_given(call, "repeat"))
        TRY(prepare_repeats(call, options.output));
    struct runtime_map *map = NULL;
    if (option_given(call, "runtime-map"))
        TRY(as_usage_error(call, runtime_map_read(option_text(call, "runtime-map"), &map)));
    options.runtime_map = map;
    SCOPED(recording_deinit) struct recording recording = {0};
    struct error *error = record_runs(&options, repeats, &recording);
    runtime_map_destroy(map);
    report_from_child(&recording, error, option_given(call, "quiet"));
    error_destroy(error);
    name_spools(&recording);
    call->exit_status = recording.exit_status;
    return NULL;
}

static const struct option_spec options[] = {
    {"output", "PROFILE",
     "where the profile goes (default: PROGRAM.ompscope, numbered if that exists); under an MPI "
     "launcher, a folder",
     'o'},
    {"force", NULL, "replace the profile that -o names", 'f'},
    {"repeat", "N", "record this many runs into the folder that -o names, for `diff`", 'r'},
    {"quiet", NULL, "print warnings only, and no summary", 'q'},
    {"pid", "PID", "sample a running process, until it ends, --duration is over or Ctrl-C", 0},
    {"runtime-map", "FILE", "read another runtime's states from stacks, by lines of STATE PATTERN",
     0},
    {"rate", "HZ",
     "samples for each second of a thread's CPU time (default: 200 for ten seconds, thinning to "
     "25; "
     "250 without the agent)",
     0},
    {"trigger", "perf|timer", "what takes the samples (default: perf where it is allowed)", 0},
    {"span", NULL, "also follow the task graph, for work and span; costs more", 0},
    {"compare-transfers", NULL,
     "compare every byte that goes to or from a device, and not only a sample; costs more", 0},
    {"event", "NAME[:PERIOD]", "also sample on a perf event, such as cache-misses; may be repeated",
     0},
    {"count", "LIST", "count perf events by region and thread; ipc stands for cycles,instructions",
     0},
    {"delay", "TIME", "take no samples until the program has run this long, such as 2.5 or 300ms",
     0},
    {"duration", "TIME", "take samples for this long only; the program runs to its end", 0},
    {"no-source", NULL, "leave source text out of the profile", 0},
    {"debuginfod", NULL, "fetch missing debug information from DEBUGINFOD_URLS", 0},
    {0},
};

const struct command record_command = {
    .name = "record",
    .topic = TOPIC_RECORD,
    .purpose = "run a program and write its profile",
    .operands = "-- PROGRAM [ARGUMENT...]",
    .description =
        "Runs the program as it is, follows every process that it starts, writes one profile, and "
        "prints the summary on standard error. Build with -g to see lines; keep your -O2.\n\n"
        "Standard input and output, signals and the exit status are the program's own: 128 + N "
        "after signal N, 127 if it was not found, 126 if it could not be run, and 125 if ompscope "
        "could not start.",
    .examples = "ompscope record -- ./heat 2000\n"
                "OMP_NUM_THREADS=8 ompscope record -o eight.ompscope --rate 1000 -- ./heat 2000\n"
                "ompscope record --pid 4711 --duration 10\n"
                "mpirun -n 4 ompscope record -o job -- ./heat 2000",
    .runs_program = true,
    .options = options,
    .run = run,
};
