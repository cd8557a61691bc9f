#include "outside/tracing/tracer.h"

#include "base/memory.h"
#include "host/system_file.h"
#include "outside/tracing/rounds.h"
#include "outside/tracing/tracee.h"
#include "protocol/ring.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum { HEAD_BYTES = sizeof(struct trace), RING_BYTES = 1 << 24 };

static struct error *explain_refusal(pid_t pid, int failure)
{
    char text[4096];
    if (failure == ESRCH || !system_file_read(text, sizeof text, "/proc/%d/status", pid))
        return error_format("there is no process %d", pid);
    int64_t tracer = system_file_field(text, "TracerPid"), owner = system_file_field(text, "Uid");
    if (tracer > 0)
        return error_format("process %d is already being traced by process %d, such as a debugger "
                            "or another ompscope; end that first",
                            pid, (int)tracer);
    if (failure != EPERM)
        return error_from_errno(failure, "cannot trace process %d", pid);
    if (geteuid() != 0 && owner != geteuid())
        return error_format("no permission to trace process %d, which belongs to user %u; run "
                            "ompscope as that user or as root",
                            pid, (unsigned)owner);
    if (system_file_read(text, sizeof text, "/proc/sys/kernel/yama/ptrace_scope") && text[0] != '0')
        return error_format("no permission to trace process %d, since kernel.yama.ptrace_scope is "
                            "%c; start the program under `ompscope record`, or use `sudo sysctl "
                            "kernel.yama.ptrace_scope=0`",
                            pid, text[0]);
    return error_format("no permission to trace process %d: it has ended, is privileged or forbids "
                        "tracing, or this container does (Docker needs --cap-add SYS_PTRACE)",
                        pid);
}

// The recorder's descriptors hold locks and pipes that must end with it.
static void close_all_but(int kept)
{
    DIR *list = opendir("/proc/self/fd");
    for (const struct dirent *entry; list && (entry = readdir(list));) {
        int descriptor = atoi(entry->d_name);
        if (descriptor != kept && descriptor != dirfd(list))
            close(descriptor);
    }
    if (list)
        closedir(list);
}

static _Noreturn void become_tracer(struct trace *trace, pid_t recorder, int report)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    signal(SIGCHLD, SIG_DFL);
    // Job control must not stop the tracer, since the program would then wait for it.
    setpgid(0, 0);
    prctl(PR_SET_NAME, "ompscope-tracer");
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    close_all_but(report);
    int failure = getppid() == recorder ? tracee_seize(trace->pid) : ESRCH;
    if (write(report, &failure, sizeof failure) == sizeof failure && !failure)
        trace->end = rounds_run(trace);
    _exit(0);
}

struct error *tracer_start(struct tracer *tracer, const struct trace *settings)
{
    *tracer = (struct tracer){0};
    SCOPED(close_descriptor) int report = -1;
    int ends[2];
    char *memory = mmap(NULL, HEAD_BYTES + RING_BYTES, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory != MAP_FAILED)
        tracer->trace = (struct trace *)memory;
    if (!tracer->trace || pipe2(ends, O_CLOEXEC) != 0)
        return error_from_errno(errno, "cannot trace process %d", settings->pid);
    report = ends[0];
    *tracer->trace = *settings;
    tracer->trace->memory = (struct arena){memory, HEAD_BYTES + RING_BYTES};
    tracer->trace->ring = (struct arena_ring){.buffer = HEAD_BYTES, .bytes = RING_BYTES};

    pid_t recorder = getpid(), pid = fork();
    if (pid == 0)
        become_tracer(tracer->trace, recorder, ends[1]);
    int failure = pid < 0 ? errno : ECHILD;
    close(ends[1]);
    tracer->pid = GREATER(pid, 0);
    if (read(report, &failure, sizeof failure) == sizeof failure && !failure)
        return NULL;
    return explain_refusal(settings->pid, failure);
}

bool tracer_next_event(struct tracer *tracer, struct trace_event *event, union trace_tail *tail)
{
    struct trace *trace = tracer->trace;
    return ring_read(&trace->memory, &trace->ring, event, sizeof *event) &&
           event->tail_bytes <= sizeof *tail &&
           ring_read(&trace->memory, &trace->ring, tail, event->tail_bytes);
}

bool tracer_has_ended(struct tracer *tracer)
{
    if (tracer->pid && waitpid(tracer->pid, NULL, WNOHANG) != 0)
        tracer->pid = 0;
    return tracer->pid == 0;
}

void tracer_stop(struct tracer *tracer)
{
    if (tracer_has_ended(tracer))
        return;
    kill(tracer->pid, SIGTERM);
    TEMP_FAILURE_RETRY(waitpid(tracer->pid, NULL, 0));
    tracer->pid = 0;
}

void tracer_deinit(struct tracer *tracer)
{
    tracer_stop(tracer);
    if (tracer->trace)
        munmap(tracer->trace, HEAD_BYTES + RING_BYTES);
    tracer->trace = NULL;
}
