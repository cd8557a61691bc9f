#include "record/attach.h"

#include "base/text.h"
#include "host/system_file.h"
#include "outside/identity.h"
#include "record/watch/suspension.h"

enum { MOST_ENVIRONMENT_BYTES = 1 << 20, REPORT_PERIOD_NS = 250000000 };

static struct error *check_process(pid_t pid)
{
    char text[4096];
    if (!system_file_read(text, sizeof text, "/proc/%d/status", pid))
        return error_format("there is no process %d", pid);
    int64_t process = system_file_field(text, "Tgid");
    if (process != pid)
        return error_format("%d is a thread; give its process, --pid %d", pid, (int)process);
    if (pid == getpid())
        return error_format("process %d is this ompscope itself", pid);
    SCOPED(free_pointer) char *path = string_format("/proc/%d/exe", pid);
    struct program_facts facts = {0};
    error_destroy(program_inspect(path, PROGRAM_LOADING_FACTS, &facts));
    if (facts.is_32_bit)
        return error_format("process %d runs a 32-bit program; build it for 64 bits", pid);
    return NULL;
}

struct error *attach_target_init(struct attach_target *target, pid_t pid)
{
    *target = (struct attach_target){0};
    TRY(check_process(pid));
    struct identity identity;
    identity_read(&identity, pid);
    const char *name = path_file_name(identity.executable);
    target->name = pool_string(&target->pool, name[0] ? name : "process");
    target->command = pool_string(&target->pool, identity.command);
    char *text = pool_zeroed(&target->pool, MOST_ENVIRONMENT_BYTES, 1);
    size_t size = system_file_read(text, MOST_ENVIRONMENT_BYTES, "/proc/%d/environ", pid);
    for (char *entry = text; entry < text + size; entry += strlen(entry) + 1)
        VECTOR_PUSH(&target->environment, entry);
    VECTOR_PUSH(&target->environment, NULL);
    return NULL;
}

void attach_target_deinit(struct attach_target *target)
{
    vector_deinit(&target->environment);
    pool_deinit(&target->pool);
}

static bool target_is_stopped(void *sampled)
{
    return sampled_count(sampled).stopped > 0;
}

void attach_follow(struct sampled *sampled, struct run_log *log, struct child *signals,
                   double duration_s)
{
    struct suspension suspension = {
        .log = log, .child = signals, .program_is_stopped = target_is_stopped, .context = sampled};
    uint64_t until_ns = 0;
    for (child_attend(signals); !signals->interrupted && sampled_is_running(sampled);
         child_attend(signals)) {
        // The duration is wall time, so that a process which stays stopped cannot hold ompscope up.
        uint64_t wall_ns = clock_nanoseconds(CLOCK_MONOTONIC) - log->clock.first.nanoseconds;
        double left_ns = duration_s > 0 ? duration_s * 1e9 - (double)wall_ns : REPORT_PERIOD_NS;
        if (left_ns <= 0)
            return;
        if (!suspension.stopped) {
            until_ns = run_log_elapsed_ns(log) + (uint64_t)LESSER(left_ns, REPORT_PERIOD_NS);
            sampled_report(sampled);
            run_log_flush(log);
        }
        // The tracer's end is a SIGCHLD, so that ends this wait too.
        suspension_sleep(&suspension, &(struct pollfd){signals->signals, POLLIN, 0}, 1, until_ns);
    }
}
