#include "record/launch/child.h"

#include "base/memory.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

// A signal that was sent to the recorder alone must be passed on, but one that was sent to its
// whole process group has reached the program already. The signal does not say which it is. So the
// monitor, an idle process in the same group, reports the signals that it receives.

enum { REPORT_WAIT_MS = 100 };

struct signal_monitor {
    pid_t pid;
    int reports;
    unsigned unclaimed[NSIG]; // Seen by the monitor and not yet asked about.
};

// `pkill ompscope` would otherwise signal the recorder and the monitor, but not the program.
static void rename_monitor(void)
{
    prctl(PR_SET_NAME, "signal-monitor");
    char *end = program_invocation_name;
    if (environ && environ[0] > end && environ[0] - end < (1 << 21))
        end = environ[0];
    memset(program_invocation_name, 0, (size_t)(end - program_invocation_name));
}

static _Noreturn void report_signals(pid_t recorder, int reports)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    rename_monitor();
    for (int descriptor = 0; descriptor < reports; descriptor++)
        close(descriptor);
    sigset_t all;
    sigfillset(&all);
    while (getppid() == recorder) {
        int number = sigwaitinfo(&all, NULL);
        if (number > 0 && write(reports, &number, sizeof number) < 0)
            break;
    }
    _exit(0);
}

// Signals must be blocked. NULL if no process could be started; such a monitor sees nothing.
static struct signal_monitor *signal_monitor_create(void)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return NULL;
    pid_t recorder = getpid(), pid = fork();
    if (pid == 0)
        report_signals(recorder, ends[1]);
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return NULL;
    }
    struct signal_monitor *monitor = memory_zeroed(1, sizeof *monitor);
    monitor->pid = pid;
    monitor->reports = ends[0];
    return monitor;
}

static void signal_monitor_destroy(struct signal_monitor *monitor)
{
    if (!monitor)
        return;
    kill(monitor->pid, SIGKILL);
    waitpid(monitor->pid, NULL, 0);
    close(monitor->reports);
    free(monitor);
}

static bool read_report(struct signal_monitor *monitor, int wait_ms)
{
    int number = 0;
    if (poll(&(struct pollfd){monitor->reports, POLLIN, 0}, 1, wait_ms) <= 0 ||
        read(monitor->reports, &number, sizeof number) != sizeof number)
        return false;
    monitor->unclaimed[number]++;
    return true;
}

// Waits a moment, since a batch system signals a job's processes one after another.
static bool signal_monitor_saw(struct signal_monitor *monitor, int signal_number)
{
    if (!monitor)
        return false;
    while (read_report(monitor, monitor->unclaimed[signal_number] ? 0 : REPORT_WAIT_MS))
        continue;
    unsigned *unclaimed = &monitor->unclaimed[signal_number];
    bool seen = *unclaimed > 0;
    // Only real-time signals queue; the recorder gets several of any other kind as one.
    *unclaimed = seen && signal_number >= SIGRTMIN ? *unclaimed - 1 : 0;
    return seen;
}

static int check_executable(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return errno;
    if (S_ISDIR(status.st_mode))
        return EISDIR;
    return S_ISREG(status.st_mode) && eaccess(path, X_OK) == 0 ? 0 : EACCES;
}

static struct error *explain_missing(const char *name, int failure)
{
    struct error *error;
    if (failure != ENOENT || strchr(name, '/'))
        return error_from_errno(failure, "cannot run %s", name);
    int here = check_executable(name);
    if (here == 0)
        error = error_format("cannot run %s: it is not in PATH; did you mean ./%s?", name, name);
    else if (here == EACCES && access(name, F_OK) == 0)
        error = error_format("cannot run %s: it is not in PATH, and ./%s is not executable", name,
                             name);
    else
        error = error_format("cannot run %s: no such program in PATH", name);
    error->errno_value = ENOENT;
    return error;
}

struct error *child_find_program(const char *name, const char *search_path, char **ret)
{
    SCOPED(free_pointer) char *folders = string_copy(search_path ? search_path : "/bin:/usr/bin");
    bool searched = !strchr(name, '/');
    int failure = searched ? ENOENT : check_executable(name);
    if (!failure) {
        *ret = string_copy(name);
        return NULL;
    }
    for (char *rest = searched ? folders : NULL, *folder; (folder = strsep(&rest, ":"));) {
        char *path = string_format("%s/%s", folder[0] ? folder : ".", name);
        int outcome = check_executable(path);
        if (outcome == 0) {
            *ret = path;
            return NULL;
        }
        if (outcome == EACCES && access(path, F_OK) == 0)
            failure = EACCES;
        free(path);
    }
    return explain_missing(name, failure);
}

int child_failure_status(const struct error *error)
{
    return error->errno_value == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

static void list_relayed_signals(sigset_t *set)
{
    static const int own[] = {SIGSEGV, SIGBUS,  SIGFPE,  SIGILL, SIGTRAP,
                              SIGSYS,  SIGXFSZ, SIGPROF, SIGURG};
    sigfillset(set);
    for (size_t at = 0; at < COUNT_OF(own); at++)
        sigdelset(set, own[at]);
}

struct error *child_init(struct child *child)
{
    *child = (struct child){0};
    sigset_t relayed;
    list_relayed_signals(&relayed);
    child->signals = signalfd(-1, &relayed, SFD_CLOEXEC | SFD_NONBLOCK);
    if (child->signals < 0)
        return error_from_errno(errno, "cannot watch for signals");
    sigprocmask(SIG_BLOCK, &relayed, &child->mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &child->on_child);
    sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = SIG_IGN}, &child->on_file_size);
    // The scheduler watch keeps a few descriptors for each thread.
    getrlimit(RLIMIT_NOFILE, &child->files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){child->files.rlim_max, child->files.rlim_max});
    child->monitor = signal_monitor_create();
    return NULL;
}

static void restore_inheritance(const struct child *child)
{
    setrlimit(RLIMIT_NOFILE, &child->files);
    sigaction(SIGXFSZ, &child->on_file_size, NULL);
    sigaction(SIGCHLD, &child->on_child, NULL);
    sigprocmask(SIG_SETMASK, &child->mask, NULL);
}

void child_deinit(struct child *child)
{
    signal_monitor_destroy(child->monitor);
    // A signal that came while the profile was written has nothing left to end.
    child->pid = 0;
    child_attend(child);
    close(child->signals);
    restore_inheritance(child);
}

static void await_recorder(int socket)
{
    char byte = 0;
    send(socket, &byte, 1, MSG_NOSIGNAL);
    // If the recorder has ended instead of replying, it has reported that the program did not run.
    if (TEMP_FAILURE_RETRY(recv(socket, &byte, 1, 0)) != 1)
        _exit(EXIT_RECORDER_FAILED);
}

static _Noreturn void become_program(const struct child *child, const struct child_plan *plan,
                                     int report)
{
    for (int stream = 0; stream < 3; stream++)
        if (plan->streams[stream] >= 0)
            dup2(plan->streams[stream], stream);
    if (plan->traceable)
        prctl(PR_SET_PTRACER, (unsigned long)getppid());
    if (plan->before_exec)
        await_recorder(report);
    restore_inheritance(child);
    execvpe(plan->path, plan->arguments, plan->environment);
    int failure = errno;
    _exit(write(report, &failure, sizeof failure) < 0 ? EXIT_RECORDER_FAILED : EXIT_CANNOT_RUN);
}

struct error *child_start(struct child *child, const struct child_plan *plan)
{
    assert(child->pid == 0);
    int report[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, report) != 0)
        return error_from_errno(errno, "cannot run %s", plan->path);
    pid_t pid = fork();
    if (pid == 0) {
        close(report[0]);
        become_program(child, plan, report[1]);
    }
    int failure = pid < 0 ? errno : 0;
    close(report[1]);
    if (pid > 0 && plan->before_exec) {
        char byte = 0;
        recv(report[0], &byte, 1, 0);
        plan->before_exec(plan->context, pid);
        send(report[0], &byte, 1, MSG_NOSIGNAL);
    }
    if (pid > 0 && read(report[0], &failure, sizeof failure) == sizeof failure)
        waitpid(pid, NULL, 0);
    close(report[0]);
    if (failure == ENOENT)
        return error_from_errno(failure, "cannot run %s: its interpreter or loader is missing",
                                plan->path);
    if (failure)
        return error_from_errno(failure, "cannot run %s", plan->path);
    child->pid = pid;
    return NULL;
}

static void notice_changes(struct child *child)
{
    int status;
    struct rusage usage;
    while (!child->ended &&
           wait4(child->pid, &status, WNOHANG | WUNTRACED | WCONTINUED, &usage) == child->pid) {
        child->stopped = WIFSTOPPED(status);
        child->ended = WIFEXITED(status) || WIFSIGNALED(status);
        child->end_signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
        child->exit_status = child->end_signal ? 128 + child->end_signal : WEXITSTATUS(status);
        child->user_s = (double)usage.ru_utime.tv_sec + (double)usage.ru_utime.tv_usec / 1e6;
    }
}

static void relay(struct child *child, const struct signalfd_siginfo *info)
{
    int number = (int)info->ssi_signo;
    pid_t sender = (pid_t)info->ssi_pid;
    child->interrupted |=
        number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
    if (number == SIGTSTP || number == SIGTTIN || number == SIGTTOU)
        child->stop_signal = number;
    if (number == SIGCONT) {
        child->stop_signal = 0;
        child->continued = true;
    }
    if (number == SIGCHLD || child->pid == 0 || child->ended || sender == getpid())
        return;
    bool reached_program =
        signal_monitor_saw(child->monitor, number) && getpgid(child->pid) == getpgrp();
    if (!reached_program && sender != child->pid)
        kill(child->pid, number);
}

// The shell sees only the recorder, so that must stop for the job to count as stopped.
static void stop_with_program(struct child *child)
{
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, child->stop_signal);
    if (child->stopwatch)
        stopwatch_hold(child->stopwatch);
    raise(child->stop_signal);
    child->stop_signal = 0;
    sigprocmask(SIG_UNBLOCK, &one, NULL);
    sigprocmask(SIG_BLOCK, &one, NULL);
}

void child_attend(struct child *child)
{
    // Only the signals that are pending now are handled, since each takes a while and more may keep
    // coming.
    struct signalfd_siginfo batch[NSIG];
    ssize_t bytes;
    do {
        bytes = read(child->signals, batch, sizeof batch);
        for (ssize_t at = 0; at < bytes / (ssize_t)sizeof *batch; at++)
            relay(child, &batch[at]);
    } while (bytes == sizeof batch);
    if (child->pid == 0)
        return;
    notice_changes(child);
    if (child->stopped && child->stop_signal)
        stop_with_program(child);
}

void child_wait(struct child *child)
{
    for (child_attend(child); !child->ended; child_attend(child))
        poll(&(struct pollfd){child->signals, POLLIN, 0}, 1, -1);
}
