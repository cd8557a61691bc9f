#include "record/launch/child.h"

#include "base/memory.h"
#include "record/launch/witness.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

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
    child->witness = witness_create();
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
    witness_destroy(child->witness);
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
    // A recorder that ended here has reported that the program did not run.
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
    bool reached_program = witness_saw(child->witness, number) && getpgid(child->pid) == getpgrp();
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
    // Only those that are waiting now: each takes a while, and more may keep coming.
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
