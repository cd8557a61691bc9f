#include "record/doctor.h"

#include "base/index.h"
#include "base/units.h"
#include "host/cgroup.h"
#include "host/clock.h"
#include "host/events.h"
#include "host/system_file.h"
#include "host/task_files.h"
#include "protocol/runtime_symbols.h"
#include "record/launch/child.h"
#include "record/launch/environment.h"
#include "record/watch/shared_memory.h"
#include "stream/cpus.h"

#include <math.h>
#include <string.h>

void examination_deinit(struct examination *examination)
{
    vector_deinit(&examination->checks);
    pool_deinit(&examination->pool);
}

static void good(struct examination *examination, const char *subject, const char *finding)
{
    VECTOR_PUSH(&examination->checks, (struct check){subject, VERDICT_GOOD, finding, "", ""});
}

static void limited(struct examination *examination, const char *subject, const char *finding,
                    const char *consequence, const char *remedy)
{
    VECTOR_PUSH(&examination->checks,
                (struct check){subject, VERDICT_LIMITED, finding, consequence, remedy});
}

static void blocked(struct examination *examination, const char *subject, const char *finding,
                    const char *remedy)
{
    VECTOR_PUSH(&examination->checks,
                (struct check){subject, VERDICT_BLOCKED, finding, "There is no profile", remedy});
}

static const char *message_of(struct examination *examination, struct error *error)
{
    const char *message = error ? pool_string(&examination->pool, error->message) : NULL;
    error_destroy(error);
    return message;
}

static void examine_installation(struct examination *examination)
{
    SCOPED(free_pointer) char *agent = NULL;
    SCOPED(shared_memory_deinit) struct shared_memory memory;
    const char *no_memory = message_of(examination, shared_memory_create(&memory));
    const char *no_agent = message_of(examination, preload_find_agent(&agent));
    if (no_agent || no_memory)
        blocked(examination, "agent", "cannot start", no_agent ? no_agent : no_memory);
    else
        good(examination, "agent", "found");
}

static void examine_perf(struct examination *examination)
{
    const char *refusal = message_of(examination, events_try_task_clock());
    if (refusal)
        limited(examination, "perf events", "refused",
                "Samples come from a CPU timer on the kernel's tick, which misjudges code that "
                "runs in step with it, and --event and --count are refused",
                refusal);
    else
        good(examination, "perf events", "allowed, so samples are free of the kernel's tick");
    struct event_list events = {0};
    if (message_of(examination, events_add_counted(&events, "ipc")))
        limited(examination, "hardware counters", "none",
                "Cycles and cache misses cannot be measured; times and waits need no counter",
                refusal ? "allow perf events first"
                        : "run on real hardware, or give the virtual machine a PMU");
    else
        good(examination, "hardware counters", "present, for --event and --count");
}

static void examine_kernel(struct examination *examination)
{
    if (events_can_sample_kernel())
        good(examination, "time in the kernel", "sampled, with its callers");
    else
        limited(examination, "time in the kernel", "not sampled by so old a kernel",
                "System calls and page faults have their time by region, but not by function",
                "use Linux 5.10 or later (5.16 on aarch64); `record --event page-faults` finds "
                "the lines that fault");
}

static void examine_clock(struct examination *examination)
{
    char source[32];
    bool counter = clock_choose_source(source) == TICKS_COUNTER;
    const char *name = source[0] ? source : "unknown";
    if (counter)
        good(examination, "clock", pool_format(&examination->pool, "%s, read directly", name));
    else
        limited(examination, "clock", pool_format(&examination->pool, "%s, through libc", name),
                "Times are as exact, but each OpenMP call costs more to follow",
                "where the processor's counter is steady, boot with "
                "clocksource=" ARCH_COUNTER_CLOCKSOURCE);
}

static void examine_scheduler(struct examination *examination)
{
    if (task_has_schedstat())
        good(examination, "scheduler statistics", "present, for preempted time");
    else
        limited(examination, "scheduler statistics", "absent",
                "Time spent waiting for a CPU counts as blocked",
                "use a kernel with CONFIG_SCHED_INFO");
    char text[16];
    system_file_read(text, sizeof text, "/proc/sys/kernel/yama/ptrace_scope");
    long scope = strtol(text, NULL, 10);
    if (scope == 0 || (scope < 3 && geteuid() == 0))
        good(examination, "ptrace", "allowed, for blocked stacks and --pid");
    else
        limited(examination, "ptrace", scope == 1 ? "for launched programs only" : "refused",
                scope == 1 ? "--pid is refused"
                           : "Blocked time has no stacks, and --pid is refused",
                "`sysctl kernel.yama.ptrace_scope=0`");
}

static int count_cores(const struct cpus *cpus)
{
    SCOPED(index_deinit) struct index cores = {0};
    VECTOR_EACH (cpu, &cpus->all) {
        int32_t core = cpu->core >= 0 ? cpu->core : -1 - cpu->cpu;
        if (cpu->allowed)
            index_add(&cores, &core, sizeof core, NULL);
    }
    return (int)cores.keys.count;
}

static void examine_cpus(struct examination *examination)
{
    struct pool *pool = &examination->pool;
    SCOPED(cpus_deinit) struct cpus cpus;
    cpus_init(&cpus, 0);
    cpus_load_topology(&cpus);
    int cores = count_cores(&cpus);
    const char *finding =
        pool_format(pool, "%d allowed, on %d core%s", cpus.allowed_count, cores, PLURAL(cores));
    struct cgroup group;
    cgroup_find(&group);
    if (group.quota_cpus < cpus.allowed_count)
        limited(examination, "CPUs",
                pool_format(pool, "%s, with a quota of %g", finding, group.quota_cpus),
                "A team of the default size is throttled, which looks like imbalance",
                pool_format(pool, "set OMP_NUM_THREADS=%d, or raise the cgroup's quota",
                            (int)fmax(group.quota_cpus, 1)));
    else
        good(examination, "CPUs", finding);
}

void doctor_examine_machine(struct examination *examination)
{
    examine_installation(examination);
    examine_perf(examination);
    examine_kernel(examination);
    examine_clock(examination);
    examine_scheduler(examination);
    examine_cpus(examination);
}

static void examine_runtime(struct examination *examination, const struct program_facts *facts)
{
    struct pool *pool = &examination->pool;
    const char *tool = getenv("OMP_TOOL");
    bool needs_ompt = facts->runtime[0] && !strstr(facts->runtime, RUNTIME_GCC);
    if (facts->has_agent)
        good(examination, "OpenMP runtime", "followed by the agent that is linked in");
    else if (facts->runtime_built_in || (facts->is_static && !facts->has_symbols))
        limited(examination, "OpenMP runtime",
                facts->runtime[0] ? pool_format(pool, "%s, linked in", facts->runtime)
                                  : "none to be seen in a stripped static program",
                facts->runtime[0]
                    ? "It is sampled from outside, so times are estimates and nothing is counted"
                    : "There are samples, but no regions or waits",
                "link with the shared runtime, or with `pkg-config --libs ompscope-agent`");
    else if (needs_ompt && tool && tool[0] && strcasecmp(tool, "enabled") != 0)
        limited(examination, "OpenMP runtime",
                pool_format(pool, "%s, with OMP_TOOL=%s", facts->runtime, tool),
                "There are samples, but no regions or waits", "unset OMP_TOOL");
    else if (facts->runtime[0])
        good(examination, "OpenMP runtime",
             pool_format(pool, "%s, followed %s", facts->runtime,
                         needs_ompt ? "through OMPT" : "at its entry points"));
    else if (facts->uses_openmp)
        good(examination, "OpenMP runtime", "under a name of its own");
    else
        limited(examination, "OpenMP runtime", "none in the program's own file",
                "There are regions only if one of its libraries uses OpenMP",
                "if it has directives, compile and link with -fopenmp");
}

static void examine_build(struct examination *examination, const struct program_facts *facts)
{
    if (facts->has_lines)
        good(examination, "debug information", "present, for lines and inlined functions");
    else
        limited(examination, "debug information",
                facts->has_symbols ? "none" : "none, and stripped",
                facts->has_symbols ? "Functions have names, but nothing has a line"
                                   : "Code is shown by its offset, without names or lines",
                "build with -g, which does not slow it, or install its debug package");
    if (facts->unoptimised)
        limited(examination, "optimisation", "off",
                "The profile shows costs that an optimised build does not have", "build with -O2");
}

struct error *doctor_examine_program(struct examination *examination, const char *name)
{
    SCOPED(free_pointer) char *path = NULL;
    struct program_facts facts;
    TRY(child_find_program(name, getenv("PATH"), &path));
    TRY(program_inspect(path, PROGRAM_WITH_DEBUG_FACTS, &facts));
    const char *obstacle = preload_obstacle(&facts);
    if (obstacle)
        blocked(examination, "program", "cannot take the agent", obstacle);
    else
        good(examination, "program",
             facts.is_elf ? "can take the agent"
                          : "a script; the programs that it starts are followed");
    if (facts.is_elf) {
        examine_runtime(examination, &facts);
        examine_build(examination, &facts);
    }
    return NULL;
}
