#include "record/runner.h"

#include "base/memory.h"
#include "base/monotonic.h"
#include "record/launch/child.h"
#include "record/launch/environment.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum { GRACE_S = 2, POLL_MS = 10 };

// The kernel lists a child under the thread that started it.
static void add_children(pid_t parent, pid_list *list)
{
    SCOPED(free_pointer) char *pattern = string_format("/proc/%d/task/*/children", parent);
    SCOPED(globfree) glob_t found = {0};
    glob(pattern, GLOB_NOSORT, NULL, &found);
    SCOPED(free_pointer) char *word = NULL;
    size_t capacity = 0;
    for (size_t at = 0; at < found.gl_pathc; at++) {
        SCOPED(close_file) FILE *file = fopen(found.gl_pathv[at], "re");
        while (file && getdelim(&word, &capacity, ' ', file) > 0)
            VECTOR_PUSH(list, (pid_t)strtol(word, NULL, 10));
    }
}

static bool is_listed(const pid_list *list, pid_t pid)
{
    VECTOR_EACH (listed, list)
        if (*listed == pid)
            return true;
    return false;
}

// Parents come first, so that a script does not go on to its next command. Tells whether there was
// any process to signal.
static bool signal_all(const pid_list *spared, int number)
{
    SCOPED(vector_deinit) pid_list family = {0};
    add_children(getpid(), &family);
    bool any = false;
    for (size_t at = 0; at < family.count; at++) {
        pid_t pid = family.items[at];
        if (pid <= 0 || is_listed(spared, pid))
            continue;
        add_children(pid, &family);
        any |= kill(pid, number) == 0;
        waitpid(pid, NULL, WNOHANG);
    }
    return any;
}

static void wait_for_grace(const pid_list *spared)
{
    double deadline_s = monotonic_seconds() + GRACE_S;
    while (signal_all(spared, 0) && monotonic_seconds() < deadline_s)
        poll(NULL, 0, POLL_MS);
}

// Sends SIGTERM and later SIGKILL, and returns once all descendants are gone but `spared` and those
// of another user. If `patient`, they first get a moment to end by themselves.
static void end_descendants(const pid_list *spared, bool patient)
{
    if (patient)
        wait_for_grace(spared);
    signal_all(spared, SIGTERM);
    wait_for_grace(spared);
    while (signal_all(spared, SIGKILL))
        poll(NULL, 0, POLL_MS);
}

void runner_init(struct runner *runner, const char *input_path, const char *log_path)
{
    *runner = (struct runner){.input_path = input_path, .log_path = log_path};
    prctl(PR_SET_CHILD_SUBREAPER, 1L);
    add_children(getpid(), &runner->inherited);
}

void runner_deinit(struct runner *runner)
{
    vector_deinit(&runner->inherited);
}

struct error *runner_record(struct runner *runner, char *const *command,
                            const char *const *environment, const char *output,
                            struct recording *ret)
{
    struct record_options options = {.command = command,
                                     .output = output,
                                     .environment = environment,
                                     .input_path = runner->input_path,
                                     .log_path = runner->log_path};
    struct error *error = recorder_run(&options, ret);
    end_descendants(&runner->inherited, !ret->interrupted);
    return error;
}

// Tells whether the program ended by itself.
static bool wait_until(struct child *child, double deadline_s)
{
    for (child_attend(child); !child->ended; child_attend(child)) {
        double left_s = deadline_s - monotonic_seconds();
        if (left_s <= 0 || child->interrupted)
            return false;
        poll(&(struct pollfd){child->signals, POLLIN, 0}, 1, (int)ceil(fmin(left_s, 60) * 1e3));
    }
    return true;
}

static struct error *time_child(const struct runner *runner, struct child *child,
                                char *const *command, const char *const *changes, double limit_s,
                                struct timed_run *ret)
{
    SCOPED(environment_deinit) struct environment environment;
    environment_init(&environment, changes);
    SCOPED(free_pointer) char *program = NULL;
    TRY(child_find_program(command[0], getenv("PATH"), &program));
    SCOPED(close_descriptor) int input = open(runner->input_path, O_RDONLY | O_CLOEXEC);
    if (input < 0)
        return error_from_errno(errno, "cannot open %s", runner->input_path);
    SCOPED(close_descriptor)
    int log = open(runner->log_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (log < 0)
        return error_from_errno(errno, "cannot open %s", runner->log_path);
    double began_s = monotonic_seconds();
    TRY(child_start(child, &(struct child_plan){.path = program,
                                                .arguments = command,
                                                .environment = environment.entries.items,
                                                .streams = {input, log, log}}));
    bool in_time = wait_until(child, began_s + limit_s);
    ret->elapsed_s = in_time ? monotonic_seconds() - began_s : INFINITY;
    ret->exit_status = in_time ? child->exit_status : 0;
    return NULL;
}

struct error *runner_time(struct runner *runner, char *const *command,
                          const char *const *environment, double limit_s, struct timed_run *ret)
{
    *ret = (struct timed_run){.elapsed_s = NAN};
    struct child child;
    TRY(child_init(&child));
    struct error *error = time_child(runner, &child, command, environment, limit_s, ret);
    child_deinit(&child);
    ret->interrupted = child.interrupted;
    ret->suspended = child.continued;
    end_descendants(&runner->inherited, child.ended && !child.interrupted);
    return error;
}
