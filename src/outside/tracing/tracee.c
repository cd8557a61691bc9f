#include "outside/tracing/tracee.h"

#include "base/hash.h"
#include "base/memory.h"
#include "host/stat_field.h"
#include "host/system_file.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>

// The system call that a stopped thread was in, which each processor keeps in its own way.

#if defined(__x86_64__)

enum { RESTART_UNLESS_HANDLED = 514 }; // The kernel's ERESTARTNOHAND.

static bool system_call_was_running(const struct user_regs_struct *registers)
{
    return (long long)registers->orig_rax >= 0;
}

// The kernel restarts most waits after a stop, but ends a few, such as epoll_wait, with EINTR.
// This makes those start again too, unless a signal handler runs first.
static void system_call_restart_if_cut(pid_t tid)
{
    struct user_regs_struct registers;
    // A descriptor is closed even if `close` reports EINTR.
    if (ptrace(PTRACE_GETREGS, tid, 0L, &registers) != 0 || !system_call_was_running(&registers) ||
        (long long)registers.rax != -EINTR || registers.orig_rax == SYS_close)
        return;
    registers.rax = (unsigned long long)-RESTART_UNLESS_HANDLED;
    ptrace(PTRACE_SETREGS, tid, 0L, &registers);
}

#else

// By the time of a stop, an aarch64 kernel has forgotten the call and its first argument.

static bool system_call_was_running(const struct user_regs_struct *registers)
{
    (void)registers;
    return false;
}

static void system_call_restart_if_cut(pid_t tid)
{
    (void)tid;
}

#endif

// The perf event raises this signal, and the tracer suppresses it. If the tracer is killed, the
// program at worst redraws its screen. No program sends it to a single thread (as Go does SIGURG),
// so none of the program's own signals merges with it.
enum { STOPPING_SIGNAL = SIGWINCH };
enum { LONGEST_BRIEF_MASK_NS = 10000000, LONGEST_YIELDING_TURN_NS = 100000 };

int tracee_seize(pid_t tid)
{
    return ptrace(PTRACE_SEIZE, tid, 0L, (long)PTRACE_O_TRACEEXEC) == 0 ? 0 : errno;
}

uint64_t tracee_period_ns(const struct trace *trace)
{
    return 1000000000 / (uint64_t)trace->rate_hz;
}

static bool blocks_stopping_signal(const char *status)
{
    static const char key[] = "\nSigBlk:";
    const char *mask = strstr(status, key);
    return !mask || strtoull(mask + strlen(key), NULL, 16) >> (STOPPING_SIGNAL - 1) & 1;
}

static bool open_event(struct tracee *tracee, uint64_t period_ns)
{
    struct perf_event_attr attributes = {.size = sizeof attributes,
                                         .type = PERF_TYPE_SOFTWARE,
                                         .config = PERF_COUNT_SW_TASK_CLOCK,
                                         .sample_period = period_ns,
                                         .exclude_kernel = true,
                                         .exclude_hv = true};
    struct f_owner_ex owner = {.type = F_OWNER_TID, .pid = tracee->files.tid};
    tracee->event = (int)syscall(SYS_perf_event_open, &attributes, owner.pid, -1, -1, 0L);
    tracee->last_event = tracee->event;
    tracee->period_ns = period_ns;
    return tracee->event >= 0 && fcntl(tracee->event, F_SETOWN_EX, &owner) == 0 &&
           fcntl(tracee->event, F_SETSIG, STOPPING_SIGNAL) == 0 &&
           fcntl(tracee->event, F_SETFL, O_ASYNC) == 0;
}

void tracee_vary_period(struct tracee *tracee, const struct trace *trace, uint64_t seed)
{
    uint64_t mean_ns = tracee_period_ns(trace);
    uint64_t period_ns = mean_ns - mean_ns / 4 + hash_mix(seed) % (mean_ns / 2);
    if (ioctl(tracee->event, PERF_EVENT_IOC_PERIOD, &period_ns) == 0)
        tracee->period_ns = period_ns;
}

void tracee_close_event(struct tracee *tracee)
{
    close_descriptor(&tracee->event);
    tracee->event = -1;
}

// A thread that waits by yielding is hardly ever sampled while others want its CPU, because its
// time slices are too short for the perf timer. It is recognised by those many short slices.
static void notice_yielding(struct tracee *tracee, const char *status)
{
    __typeof__(tracee->last_status) before = tracee->last_status, *now = &tracee->last_status;
    now->cpu_ns = tracee->times.cpu_ns;
    now->voluntary_switches = system_file_field(status, "voluntary_ctxt_switches");
    now->forced_switches = system_file_field(status, "nonvoluntary_ctxt_switches");
    uint64_t forced = now->forced_switches - before.forced_switches;
    tracee->yields = tracee->event >= 0 &&
                     forced > now->voluntary_switches - before.voluntary_switches &&
                     now->cpu_ns - before.cpu_ns < forced * LONGEST_YIELDING_TURN_NS;
}

void tracee_read_status(struct tracee *tracee, const struct trace *trace)
{
    char status[8192];
    if (!system_file_read(status, sizeof status, "/proc/%d/task/%d/status", tracee->files.pid,
                          tracee->files.tid))
        return;
    notice_yielding(tracee, status);
    if (trace->without_perf || tracee->perf_refused)
        return;
    if (blocks_stopping_signal(status)) {
        tracee_close_event(tracee);
        return;
    }
    tracee->signal_open_cpu_ns = tracee->times.cpu_ns;
    if (tracee->event < 0 && !open_event(tracee, tracee_period_ns(trace))) {
        tracee->perf_refused = true;
        tracee_close_event(tracee);
    }
}

enum trigger tracee_trigger(const struct tracee *tracee, const struct trace *trace)
{
    // Starting a thread blocks all signals for a moment.
    bool stays_blocked = tracee->event < 0 &&
                         tracee->times.cpu_ns - tracee->signal_open_cpu_ns > LONGEST_BRIEF_MASK_NS;
    return trace->without_perf || tracee->perf_refused || stays_blocked ? TRIGGER_TIMER
                                                                        : TRIGGER_PERF;
}

void tracee_interrupt(struct tracee *tracee)
{
    if (!tracee->interrupted)
        tracee->interrupted = ptrace(PTRACE_INTERRUPT, tracee->files.tid, 0L, 0L) == 0;
}

uint16_t tracee_cpu(const struct tracee *tracee)
{
    char text[1024] = "";
    if (!system_file_reread(tracee->files.stat, text, sizeof text))
        system_file_read(text, sizeof text, "/proc/%d/task/%d/stat", tracee->files.pid,
                         tracee->files.tid);
    return (uint16_t)stat_field(text, STAT_CPU);
}

static bool is_own_signal(const struct tracee *tracee, int number)
{
    siginfo_t information;
    return number == STOPPING_SIGNAL &&
           ptrace(PTRACE_GETSIGINFO, tracee->files.tid, 0L, &information) == 0 &&
           information.si_code == POLL_IN && information.si_fd == tracee->last_event;
}

enum stop_cause tracee_stop_cause(struct tracee *tracee, int status)
{
    int number = WSTOPSIG(status), event = status >> 16;
    bool was_interrupted = tracee->interrupted;
    tracee->interrupted = false;
    if (event == 0)
        return is_own_signal(tracee, number) ? STOP_FOR_SAMPLE : STOP_FOR_SIGNAL;
    if (event == PTRACE_EVENT_STOP && number != SIGTRAP)
        return STOP_FOR_JOB_CONTROL;
    return event == PTRACE_EVENT_STOP && was_interrupted ? STOP_FOR_SAMPLE : STOP_OTHER;
}

bool tracee_registers(const struct tracee *tracee, struct unwind_registers *registers,
                      bool *in_system_call)
{
    struct user_regs_struct traced;
    if (ptrace(PTRACE_GETREGSET, tracee->files.tid, (long)NT_PRSTATUS,
               &(struct iovec){&traced, sizeof traced}) != 0)
        return false;
    unwind_registers_from_ptrace(registers, &traced);
    *in_system_call = system_call_was_running(&traced);
    return true;
}

void tracee_resume(const struct tracee *tracee, enum stop_cause cause, int status)
{
    pid_t tid = tracee->files.tid;
    // An interruption wakes a thread that has just begun to wait. So does any signal while it is
    // traced, even one that it ignores.
    if (cause == STOP_FOR_SIGNAL || (cause == STOP_FOR_SAMPLE && status >> 16))
        system_call_restart_if_cut(tid);
    if (cause == STOP_FOR_JOB_CONTROL)
        ptrace(PTRACE_LISTEN, tid, 0L, 0L);
    else
        ptrace(PTRACE_CONT, tid, 0L, cause == STOP_FOR_SIGNAL ? (long)WSTOPSIG(status) : 0L);
}

bool tracee_awaits_tracer(const struct tracee *tracee)
{
    siginfo_t information = {0};
    waitid(P_PID, (id_t)tracee->files.tid, &information, WSTOPPED | WNOHANG | WNOWAIT | __WALL);
    return information.si_pid != 0;
}
