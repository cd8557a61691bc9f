#include "cli/rerun/rerun.h"

#include "base/text.h"
#include "base/units.h"
#include "cli/console.h"
#include "cli/progress.h"
#include "cli/rerun/series.h"
#include "host/command_line.h"
#include "protocol/ticks.h"
#include "record/launch/child.h"
#include "record/launch/environment.h"
#include "record/recorder.h"
#include "report/text.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <sys/stat.h>
#include <time.h>

enum { SHOWN_OUTPUT_BYTES = 4096, EXIT_SIGNALLED = 128 };
static const char THREADS_MARK[] = "{threads}";

const struct option_group rerun_group = {
    "Runs",
    (const struct option_spec[]){
        {"output", "FOLDER",
         "where the profiles go (default: PROGRAM.scale or PROGRAM.tune, numbered if that exists)",
         'o'},
        {"input", "FILE", "the standard input of every run (default: none)", 0},
        {0},
    }};

static volatile sig_atomic_t interruption;

static void note_interruption(int number)
{
    interruption = number;
}

// While a program runs, the recorder takes these signals; this covers the time in between.
static void catch_interruptions(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t at = 0; at < COUNT_OF(numbers); at++) {
        struct sigaction before;
        sigaction(numbers[at], NULL, &before);
        if (before.sa_handler != SIG_IGN)
            sigaction(numbers[at],
                      &(struct sigaction){.sa_handler = note_interruption, .sa_flags = SA_RESTART},
                      NULL);
    }
}

static struct error *make_folder(struct rerun *rerun, const char *program)
{
    struct invocation *call = rerun->call;
    const char *named = option_text(call, "output");
    for (int number = 1;; number++) {
        rerun->folder = named
                            ? named
                            : pool_format(&call->pool, "%s%s.%s", path_file_name(program),
                                          number > 1 ? pool_format(&call->pool, "-%d", number) : "",
                                          call->command->name);
        if (mkdir(rerun->folder, 0777) == 0)
            return NULL;
        if (errno != EEXIST)
            return error_from_errno(errno, "cannot make the folder %s", rerun->folder);
        if (named)
            break;
    }
    struct stat status;
    if (stat(named, &status) != 0 || !S_ISDIR(status.st_mode))
        return usage_error(call, "%s is not a folder; -o names one", named);
    SCOPED(globfree) glob_t found = {0};
    if (profiles_in_folder(named, &found))
        return usage_error(call, "%s has profiles already; name a new folder", named);
    return NULL;
}

struct error *rerun_init(struct rerun *rerun, struct invocation *call)
{
    const char *input = option_text(call, "input");
    *rerun = (struct rerun){.call = call, .input_path = input ? input : "/dev/null"};
    if (call->operand_count == 0)
        return usage_error(call, "name the program to run, as in `ompscope %s -- ./app`",
                           call->command->name);
    if (access(rerun->input_path, R_OK) != 0)
        return error_from_errno(errno, "cannot read %s", rerun->input_path);
    SCOPED(free_pointer) char *program = NULL;
    struct error *error = child_find_program(call->operands[0], getenv("PATH"), &program);
    if (error) {
        call->exit_status = child_failure_status(error);
        return error;
    }
    TRY(make_folder(rerun, program));
    rerun->log_path = pool_format(&call->pool, "%s/output.txt", rerun->folder);
    catch_interruptions();
    descendants_adopt(&rerun->inherited);
    return NULL;
}

void rerun_deinit(struct rerun *rerun)
{
    error_destroy(rerun->failure);
    vector_deinit(&rerun->inherited);
}

const char *rerun_command(struct rerun *rerun)
{
    SCOPED(free_pointer) char *line = command_line_from_words(rerun->call->operands);
    return pool_string(&rerun->call->pool, line);
}

bool rerun_is_over(const struct rerun *rerun)
{
    return rerun->failure || interruption;
}

double rerun_clock_s(void)
{
    return 1e-9 * (double)clock_nanoseconds(CLOCK_MONOTONIC);
}

const char *environment_line(struct pool *pool, const char *const *environment)
{
    const char *line = "";
    for (; environment && *environment; environment++)
        line = pool_format(pool, "%s%s%s", line, *line ? " " : "", *environment);
    return line;
}

static char **arguments_for(struct rerun *rerun, struct variation variation)
{
    struct invocation *call = rerun->call;
    char **words =
        pool_copy(&call->pool, call->operands, (call->operand_count + 1) * sizeof *words);
    for (char **word = words; variation.threads && *word; word++)
        for (const char *mark; (mark = strstr(*word, THREADS_MARK));)
            *word = pool_format(&call->pool, "%.*s%d%s", (int)(mark - *word), *word,
                                variation.threads, mark + strlen(THREADS_MARK));
    return words;
}

static const char *describe(struct rerun *rerun, struct variation variation)
{
    const char *line = environment_line(&rerun->call->pool, variation.environment);
    return *line ? line : "the settings as they are";
}

static void begin_run(struct rerun *rerun, struct variation variation)
{
    progress_show(pool_format(&rerun->call->pool, "run %zu, %.40s", rerun->done + 1,
                              describe(rerun, variation)),
                  rerun->done, rerun->planned);
}

// Takes over `error`.
static void end_run(struct rerun *rerun, struct variation variation, struct error *error,
                    int status, double elapsed_s)
{
    progress_clear();
    rerun->done++;
    if (interruption) {
        error_destroy(error);
    } else if (error || status) {
        rerun->failure =
            error_add_context(error ? error : error_format("it exited with status %d", status),
                              "run %zu failed, with %s", rerun->done, describe(rerun, variation));
        rerun->call->exit_status = status ? status : EXIT_FAILURE;
    } else if (!isatty(STDERR_FILENO)) {
        console_message("run %zu%s: %s with %s", rerun->done,
                        rerun->planned ? pool_format(&rerun->call->pool, " of %zu", rerun->planned)
                                       : "",
                        isinf(elapsed_s) ? "ended as too slow" : SECONDS_TEXT(elapsed_s),
                        describe(rerun, variation));
    }
}

struct profile *rerun_recorded(struct rerun *rerun, struct variation variation, const char *name)
{
    if (rerun_is_over(rerun))
        return NULL;
    begin_run(rerun, variation);
    struct record_options options = {
        .command = arguments_for(rerun, variation),
        .output = pool_format(&rerun->call->pool, "%s/%s.ompscope", rerun->folder, name),
        .environment = variation.environment,
        .input_path = rerun->input_path,
        .log_path = rerun->log_path};
    SCOPED(recording_deinit) struct recording recording = {0};
    struct error *error = recorder_run(&options, &recording);
    if (recording.interrupted)
        interruption = SIGINT;
    descendants_end(&rerun->inherited, !interruption);
    end_run(rerun, variation, error, recording.exit_status,
            recording.profile ? recording.profile->runs.items[0].elapsed_s : NAN);
    if (rerun_is_over(rerun)) {
        // Kept to look at, under a name that keeps it out of the comparison.
        if (recording.path)
            rename(recording.path,
                   pool_format(&rerun->call->pool, "%s.unfinished", recording.path));
        return NULL;
    }
    struct profile *profile = recording.profile;
    recording.profile = NULL;
    return profile;
}

// Tells whether the program ended by itself.
static bool wait_until(struct child *child, double deadline_s)
{
    for (child_attend(child); !child->ended; child_attend(child)) {
        double left_s = deadline_s - rerun_clock_s();
        if (left_s <= 0 || child->interrupted)
            return false;
        poll(&(struct pollfd){child->signals, POLLIN, 0}, 1, (int)ceil(fmin(left_s, 60) * 1e3));
    }
    return true;
}

static struct error *run_plainly(struct rerun *rerun, struct variation variation,
                                 struct child *child, double limit_s, double *ret)
{
    SCOPED(environment_deinit) struct environment environment;
    environment_init(&environment, variation.environment);
    char **arguments = arguments_for(rerun, variation);
    SCOPED(free_pointer) char *program = NULL;
    TRY(child_find_program(arguments[0], getenv("PATH"), &program));
    SCOPED(close_descriptor) int input = open(rerun->input_path, O_RDONLY | O_CLOEXEC);
    if (input < 0)
        return error_from_errno(errno, "cannot open %s", rerun->input_path);
    SCOPED(close_descriptor)
    int log = open(rerun->log_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (log < 0)
        return error_from_errno(errno, "cannot open %s", rerun->log_path);
    double began_s = rerun_clock_s();
    TRY(child_start(child, &(struct child_plan){.path = program,
                                                .arguments = arguments,
                                                .environment = environment.entries.items,
                                                .streams = {input, log, log}}));
    bool in_time = wait_until(child, began_s + limit_s);
    *ret = in_time ? rerun_clock_s() - began_s : INFINITY;
    if (!in_time)
        child->exit_status = 0;
    return NULL;
}

double rerun_timed(struct rerun *rerun, struct variation variation, double limit_s)
{
    if (rerun_is_over(rerun))
        return NAN;
    begin_run(rerun, variation);
    double elapsed_s = NAN;
    struct child child;
    struct error *error;
    // The time of a run that was suspended says nothing about its settings, so it is run again.
    do {
        if ((error = child_init(&child)))
            break;
        error = run_plainly(rerun, variation, &child, limit_s, &elapsed_s);
        child_deinit(&child);
        if (child.interrupted)
            interruption = SIGINT;
        descendants_end(&rerun->inherited, child.ended && !interruption);
    } while (child.continued && !error && !child.exit_status && !interruption);
    end_run(rerun, variation, error, child.exit_status, elapsed_s);
    return rerun_is_over(rerun) ? NAN : elapsed_s;
}

static void show_output(struct rerun *rerun)
{
    SCOPED(close_file) FILE *file = fopen(rerun->log_path, "rbe");
    if (!file)
        return;
    bool cut = fseek(file, -SHOWN_OUTPUT_BYTES, SEEK_END) == 0;
    char text[SHOWN_OUTPUT_BYTES + 1] = {0};
    if (fread(text, 1, SHOWN_OUTPUT_BYTES, file) == 0)
        return;
    console_message("%s of the last run, from %s:", cut ? "the end of the output" : "the output",
                    rerun->log_path);
    char *rest = NULL;
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        fprintf(stderr, "    %s\n", text_printable(&rerun->call->pool, line));
}

struct error *rerun_conclude(struct rerun *rerun)
{
    fflush(stdout);
    struct error *failure = rerun->failure;
    rerun->failure = NULL;
    if (failure) {
        show_output(rerun);
        return failure;
    }
    if (!interruption)
        return NULL;
    rerun->call->exit_status = EXIT_SIGNALLED + interruption;
    return error_format("interrupted; what was finished is kept in %s", rerun->folder);
}
