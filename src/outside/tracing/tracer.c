#include "outside/tracing/tracer.h"

#include "base/hash.h"
#include "base/memory.h"
#include "base/vector.h"
#include "host/remote/process.h"
#include "host/system_file.h"
#include "outside/tracing/tracee.h"
#include "protocol/ring.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

// The tracer's loop. It serves threads that have stopped for a sample, and at jittered instants
// makes a round of all threads: which are runnable, and where the others are blocked.

enum {
    LEAST_PAUSE_PER_ROUND_COST = 10, // Rounds of many threads get rarer, so that they stay cheap.
    LONGEST_PAUSE_NS = 50000000,
    DETACH_PATIENCE_NS = 50000000,
};

struct rounds {
    struct trace *trace;
    struct remote_process *process;
    DIR *tasks;
    VECTOR(struct tracee) tracees;
    uint32_t thread_count, module_count;
    uint64_t count;
    uint64_t cost_ns; // Of a round, as a running mean.
    enum trace_end end;
};

static uint64_t now_ns(void)
{
    return clock_nanoseconds(CLOCK_MONOTONIC);
}

static bool send_event(struct rounds *rounds, const struct trace_event *event, const void *tail)
{
    struct trace *trace = rounds->trace;
    return ring_write(&trace->memory, &trace->ring, event, sizeof *event, tail, event->tail_bytes);
}

static uint32_t number_module(void *context, const struct arena_module *module, const char *path)
{
    struct rounds *rounds = context;
    if (rounds->module_count == CODE_MOST_MODULES || strlen(path) >= PATH_MAX)
        return CODE_NO_MODULE;
    struct trace_event event = {
        .kind = TRACE_MODULE, .tail_bytes = strlen(path) + 1, .module = *module};
    event.module.number = ++rounds->module_count;
    return send_event(rounds, &event, path) ? event.module.number : CODE_NO_MODULE;
}

static struct trace_event event_about(const struct rounds *rounds, const struct tracee *tracee,
                                      enum trace_kind kind, uint64_t time)
{
    return (struct trace_event){.time = time,
                                .thread = tracee->number,
                                .tid = tracee->files.tid,
                                .kind = kind,
                                .trigger = tracee_trigger(tracee, rounds->trace),
                                .times = tracee->times};
}

static bool send_stack(struct rounds *rounds, struct trace_event *event,
                       const struct remote_stack *stack)
{
    event->complete = stack->complete;
    event->tail_bytes = stack->count * sizeof *stack->frames;
    return send_event(rounds, event, stack->frames);
}

static struct tracee *find_tracee(struct rounds *rounds, pid_t tid)
{
    VECTOR_EACH (tracee, &rounds->tracees)
        if (tracee->files.tid == tid)
            return tracee;
    return NULL;
}

static void sample_and_resume(struct rounds *rounds, struct tracee *tracee, int status)
{
    struct trace_event event =
        event_about(rounds, tracee, TRACE_SAMPLE, run_clock_now(&rounds->trace->clock));
    struct unwind_registers registers;
    struct remote_stack stack;
    bool readable = tracee_registers(tracee, &registers, &event.in_kernel);
    if (readable)
        remote_process_walk(rounds->process, tracee->files.tid, &registers, &stack);
    uint64_t period_ns = tracee->period_ns;
    tracee_vary_period(tracee, rounds->trace, event.time);
    tracee_resume(tracee, STOP_FOR_SAMPLE, status);
    tracee->was_sampled = true;
    event.cpu = tracee_cpu(tracee);
    uint64_t unsampled_ns = tracee->times.cpu_ns - tracee->sampled_cpu_ns;
    tracee->sampled_cpu_ns = tracee->times.cpu_ns;
    event.weight_ns = status >> 16 ? unsampled_ns : period_ns;
    if (readable)
        send_stack(rounds, &event, &stack);
}

static void forget(struct rounds *rounds, struct tracee *tracee)
{
    tracee_close_event(tracee);
    task_files_deinit(&tracee->files);
    struct tracee *end = rounds->tracees.items + rounds->tracees.count--;
    memmove(tracee, tracee + 1, (size_t)(end - tracee - 1) * sizeof *tracee);
}

static void serve(struct rounds *rounds, struct tracee *tracee, int status)
{
    if (!WIFSTOPPED(status)) {
        rounds->trace->stopped = false;
        if (tracee->files.tid == rounds->trace->pid)
            rounds->end = WIFEXITED(status) ? TRACE_EXITED : TRACE_KILLED;
        forget(rounds, tracee);
        return;
    }
    if (status >> 16 == PTRACE_EVENT_EXEC) {
        rounds->end = TRACE_REPLACED;
        VECTOR_EACH (each, &rounds->tracees)
            tracee_close_event(each);
    }
    enum stop_cause cause = tracee_stop_cause(tracee, status);
    rounds->trace->stopped = cause == STOP_FOR_JOB_CONTROL;
    if (cause == STOP_FOR_SAMPLE && rounds->end == TRACE_GOES_ON)
        sample_and_resume(rounds, tracee, status);
    else
        tracee_resume(tracee, cause, status);
}

// Threads that stop again at once must not keep the rounds from being made.
static void serve_stops(struct rounds *rounds)
{
    int status;
    pid_t tid;
    for (size_t left = rounds->tracees.count;
         left > 0 && (tid = waitpid(-1, &status, WNOHANG | __WALL)) > 0; left--) {
        struct tracee *tracee = find_tracee(rounds, tid);
        if (tracee)
            serve(rounds, tracee, status);
    }
}

static void add_tracee(struct rounds *rounds, pid_t tid)
{
    struct tracee *tracee = VECTOR_ADD(&rounds->tracees);
    *tracee = (struct tracee){.number = ++rounds->thread_count, .event = -1, .last_event = -1};
    task_files_init(&tracee->files, rounds->trace->pid, tid);
    task_read_times(&tracee->files, &tracee->times);
    tracee->sampled_cpu_ns = tracee->signal_open_cpu_ns = tracee->times.cpu_ns;
    tracee_read_status(tracee, rounds->trace);
}

// Asking to be told of each new thread would stop its creator, and the threads of a team are
// created on the critical path.
static void find_new_threads(struct rounds *rounds)
{
    rewinddir(rounds->tasks);
    for (const struct dirent *entry; (entry = readdir(rounds->tasks));) {
        pid_t tid = atoi(entry->d_name);
        if (tid > 0 && !find_tracee(rounds, tid) && tracee_seize(tid) == 0)
            add_tracee(rounds, tid);
    }
}

static void observe_tracee(struct rounds *rounds, struct tracee *tracee, uint64_t time)
{
    struct task_times before = tracee->times;
    if (!task_read_times(&tracee->files, &tracee->times))
        return;
    struct trace_event event = event_about(rounds, tracee, TRACE_STILL_BLOCKED, time);
    bool blocked = tracee->times.blocked;
    if (blocked && tracee->stack_is_current && before.slices != 0 &&
        before.slices == tracee->times.slices) {
        send_event(rounds, &event, NULL);
        return;
    }
    tracee->stack_is_current = false;
    struct remote_stack stack;
    if (blocked && !tracee_awaits_tracer(tracee) &&
        remote_blocked_stack(rounds->process, tracee->files.tid, &stack) == REMOTE_TAKEN) {
        event.kind = TRACE_BLOCKED;
        tracee->stack_is_current = send_stack(rounds, &event, &stack);
        return;
    }
    bool has_run = before.slices != tracee->times.slices || before.cpu_ns != tracee->times.cpu_ns;
    // A thread that was sampled accepts the signal and does not yield, so its status need not be
    // read.
    if (tracee->was_sampled && tracee->event >= 0)
        tracee->yields = false;
    else if (has_run || tracee->event < 0)
        tracee_read_status(tracee, rounds->trace);
    tracee->was_sampled = false;
    if (!blocked && tracee_trigger(tracee, rounds->trace) != TRIGGER_PERF)
        tracee_interrupt(tracee);
    event = event_about(rounds, tracee, TRACE_RUNNABLE, time);
    event.has_run = has_run;
    event.yields = tracee->yields;
    send_event(rounds, &event, NULL);
}

// Gives the time until the next one.
static uint64_t make_round(struct rounds *rounds)
{
    uint64_t began_cpu_ns = clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    uint64_t time = run_clock_now(&rounds->trace->clock);
    find_new_threads(rounds);
    VECTOR_EACH (tracee, &rounds->tracees)
        observe_tracee(rounds, tracee, time);
    send_event(rounds, &(struct trace_event){.kind = TRACE_ROUND_END, .time = time}, NULL);
    uint64_t cost_ns = clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - began_cpu_ns;
    // The next round stands for the whole pause before it, so the pause must not depend on what
    // this round saw. The cost is therefore smoothed over many rounds.
    cost_ns = rounds->cost_ns = (31 * rounds->cost_ns + cost_ns) / 32;
    uint64_t pause_ns =
        GREATER(tracee_period_ns(rounds->trace), cost_ns * LEAST_PAUSE_PER_ROUND_COST);
    pause_ns = LESSER(pause_ns, GREATER((uint64_t)LONGEST_PAUSE_NS, cost_ns));
    return pause_ns / 2 + hash_mix(++rounds->count) % pause_ns;
}

// False if the tracer is to end.
static bool await_stop(uint64_t until_ns)
{
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    sigaddset(&awaited, SIGTERM);
    uint64_t now = now_ns(), wait = until_ns > now ? until_ns - now : 0;
    return sigtimedwait(&awaited, NULL, &(struct timespec){wait / 1000000000, wait % 1000000000}) !=
           SIGTERM;
}

static bool any_is_interrupted(const struct rounds *rounds)
{
    VECTOR_EACH (tracee, &rounds->tracees)
        if (tracee->interrupted)
            return true;
    return false;
}

// Cancels the stops that are under way, so that none reaches the program after the tracer ends.
static void prepare_to_detach(struct rounds *rounds)
{
    VECTOR_EACH (tracee, &rounds->tracees)
        tracee_close_event(tracee);
    uint64_t deadline = now_ns() + DETACH_PATIENCE_NS;
    do {
        await_stop(now_ns() + 1000000);
        serve_stops(rounds);
    } while (any_is_interrupted(rounds) && now_ns() < deadline);
}

// Leaves the process stopped at the program's first instruction. False if it ends first.
static bool await_exec(pid_t pid)
{
    int status;
    while (waitpid(pid, &status, __WALL) == pid && WIFSTOPPED(status)) {
        if (status >> 16 == PTRACE_EVENT_EXEC)
            return true;
        struct tracee tracee = {.files.tid = pid, .last_event = -1};
        tracee_resume(&tracee, tracee_stop_cause(&tracee, status), status);
    }
    return false;
}

// The first thread must have been seized, and all signals blocked. Runs until the process ends or
// SIGTERM comes.
static enum trace_end rounds_run(struct trace *trace)
{
    SCOPED(free_pointer) char *path = string_format("/proc/%d/task", trace->pid);
    struct rounds rounds = {.trace = trace, .tasks = opendir(path)};
    if (!rounds.tasks || (trace->before_exec && !await_exec(trace->pid)))
        return TRACE_DETACHED;
    identity_read(&trace->identity, trace->pid);
    rounds.process = remote_process_create(trace->pid, number_module, &rounds);
    add_tracee(&rounds, trace->pid);
    if (trace->before_exec)
        tracee_resume(rounds.tracees.items, STOP_OTHER, 0);
    for (uint64_t next_round = 0; rounds.end == TRACE_GOES_ON;) {
        if (now_ns() >= next_round)
            next_round = (trace->stopped ? LONGEST_PAUSE_NS : make_round(&rounds)) + now_ns();
        if (!await_stop(next_round))
            rounds.end = TRACE_DETACHED;
        serve_stops(&rounds);
    }
    if (rounds.end == TRACE_DETACHED)
        prepare_to_detach(&rounds);
    return rounds.end;
}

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
