#include "cli/rerun.h"

#include "analysis/scaling/search.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/console.h"
#include "cli/progress.h"
#include "cli/series.h"
#include "host/command_line.h"
#include "record/launch/child.h"
#include "report/text.h"

#include <errno.h>
#include <math.h>
#include <sys/stat.h>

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

// The recorder takes these signals while a program runs. This handler covers the time between runs.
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
    input = input ? input : "/dev/null";
    *rerun = (struct rerun){.call = call};
    if (call->operand_count == 0)
        return usage_error(call, "name the program to run, as in `ompscope %s -- ./app`",
                           call->command->name);
    if (access(input, R_OK) != 0)
        return error_from_errno(errno, "cannot read %s", input);
    SCOPED(free_pointer) char *program = NULL;
    struct error *error = option_given(call, "build")
                              ? NULL
                              : child_find_program(call->operands[0], getenv("PATH"), &program);
    if (error) {
        call->exit_status = child_failure_status(error);
        return error;
    }
    TRY(make_folder(rerun, program ? program : call->operands[0]));
    catch_interruptions();
    runner_init(&rerun->runner, input, pool_format(&call->pool, "%s/output.txt", rerun->folder));
    return NULL;
}

void rerun_deinit(struct rerun *rerun)
{
    error_destroy(rerun->failure);
    runner_deinit(&rerun->runner);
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
    const char *line = variation.title
                           ? variation.title
                           : environment_line(&rerun->call->pool, variation.environment);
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
    } else if (error || (status && !variation.exit_status)) {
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
    const char *output = pool_format(&rerun->call->pool, "%s/%s.ompscope", rerun->folder, name);
    SCOPED(recording_deinit) struct recording recording = {0};
    struct error *error = runner_record(&rerun->runner, arguments_for(rerun, variation),
                                        variation.environment, output, &recording);
    if (recording.interrupted)
        interruption = SIGINT;
    end_run(rerun, variation, error, recording.exit_status,
            recording.profile ? recording.profile->runs.items[0].elapsed_s : NAN);
    if (rerun_is_over(rerun)) {
        // The profile is kept for inspection, under a name that leaves it out of the comparison.
        if (recording.path)
            rename(recording.path,
                   pool_format(&rerun->call->pool, "%s.unfinished", recording.path));
        return NULL;
    }
    struct profile *profile = recording.profile;
    recording.profile = NULL;
    return profile;
}

double rerun_timed(struct rerun *rerun, struct variation variation, double limit_s)
{
    if (rerun_is_over(rerun))
        return NAN;
    begin_run(rerun, variation);
    struct timed_run run;
    struct error *error;
    // The time of a run that was suspended says nothing about its settings, so it is run again.
    do {
        error = runner_time(&rerun->runner, arguments_for(rerun, variation), variation.environment,
                            limit_s, &run);
        if (run.interrupted)
            interruption = SIGINT;
    } while (run.suspended && !error && !run.exit_status && !interruption);
    if (variation.exit_status)
        *variation.exit_status = run.exit_status;
    end_run(rerun, variation, error, run.exit_status, run.elapsed_s);
    return rerun_is_over(rerun) ? NAN : run.elapsed_s;
}

int rerun_step(struct rerun *rerun, const char *title, const char *const *command,
               const char *input, const char *log)
{
    struct runner runner = rerun->runner;
    runner.input_path = input;
    runner.log_path = log;
    progress_show(title, 0, 0);
    struct timed_run run;
    struct error *error = runner_time(&runner, (char *const *)command, NULL, INFINITY, &run);
    progress_clear();
    if (run.interrupted)
        interruption = SIGINT;
    if (rerun->failure)
        error_destroy(error);
    else
        rerun->failure = error;
    return error || run.interrupted ? EXIT_FAILURE : run.exit_status;
}

static void show_output(struct rerun *rerun)
{
    SCOPED(close_file) FILE *file = fopen(rerun->runner.log_path, "rbe");
    if (!file)
        return;
    bool cut = fseek(file, -SHOWN_OUTPUT_BYTES, SEEK_END) == 0;
    char text[SHOWN_OUTPUT_BYTES + 1] = {0};
    if (fread(text, 1, SHOWN_OUTPUT_BYTES, file) == 0)
        return;
    console_message("%s of the last run, from %s:", cut ? "the end of the output" : "the output",
                    rerun->runner.log_path);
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
