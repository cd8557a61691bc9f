// A program that may use one CPU only, because the process that started it was bound to that one.
//
// libgomp binds a process to its first place as soon as it is loaded. So a driver that merely links
// it, such as Python with a numerical module, passes a mask of one CPU to all that it starts. The
// child's runtime then takes the machine to have one CPU.
#include "analysis/advice/advisor.h"
#include "base/text.h"

// "" if it was not set.
static const char *variable_of(const struct profile *profile, row_id run, const char *name)
{
    VECTOR_EACH (fact, &profile->facts)
        if (fact->run == run && fact->kind == FACT_ENVIRONMENT && strcmp(fact->name, name) == 0)
            return fact->value;
    return "";
}

static bool asks_for_binding(const struct profile *profile, row_id run)
{
    const char *bind = variable_of(profile, run, "OMP_PROC_BIND");
    if (*bind)
        return strcasecmp(bind, "false") != 0;
    return *variable_of(profile, run, "OMP_PLACES") ||
           *variable_of(profile, run, "GOMP_CPU_AFFINITY");
}

// The one CPU to which all of a process's threads are bound; NULL if there is no such CPU.
static const char *only_cpu_of(const struct profile *profile, row_id process)
{
    const char *cpu = NULL;
    VECTOR_EACH (thread, &profile->threads) {
        if (thread->process != process || !*thread->affinity)
            continue;
        if (strpbrk(thread->affinity, ",-") || (cpu && strcmp(cpu, thread->affinity) != 0))
            return NULL;
        cpu = thread->affinity;
    }
    return cpu;
}

// A team of one would have had the other CPUs' threads; a larger one has waited for its CPU.
static double gain_of_all_cpus(const struct costs *costs)
{
    double work_s = 0;
    VECTOR_EACH (cost, &costs->rows)
        work_s += cost->region->level == 1 ? cost->work_s * cost->weight : 0;
    return costs->threads > 1 ? costs->machine_s : work_s * (1 - 1 / costs->cpus);
}

bool advise_on_inherited_mask(struct advisor *advisor)
{
    const struct profile *profile = advisor->query->profile;
    const struct costs *costs = &advisor->costs;
    if (!costs->rows.count || costs->cpus < 2 || isinf(costs->cpus))
        return false;
    const struct region *region = costs->rows.items[0].region;
    const struct process_row *process = &profile->processes.items[region->process];
    if (process->parent == NO_ID ||
        strcmp(variable_of(profile, process->run, "OMP_NUM_THREADS"), "1") == 0)
        return false;
    const char *cpu = only_cpu_of(profile, region->process);
    const char *parents_cpu = only_cpu_of(profile, process->parent);
    if (!cpu || !parents_cpu || strcmp(cpu, parents_cpu) != 0)
        return false;
    bool binds = asks_for_binding(profile, process->run);
    advisor_report(
        advisor, source_location_at(profile, advisor->pool, "[whole run]", NO_ID, 0), NULL,
        (struct finding){
            .kind = costs->threads > 1 ? FINDING_OVERSUBSCRIPTION : FINDING_SERIAL,
            .cause = "inherited_mask",
            .headline = "The program inherited a mask of one CPU from the process that started it.",
            .evidence = pool_format(
                advisor->pool,
                "It ran %d thread%s on CPU %s alone, to which %s was bound. The command may use %s "
                "CPUs.",
                costs->threads, PLURAL(costs->threads), cpu,
                path_file_name(profile->processes.items[process->parent].executable),
                NUMBER_TEXT(costs->cpus)),
            .remedy = binds ? "Ask for binding in the environment of this program only, and not in "
                              "that of its parent. A parent that has libgomp loaded is bound to "
                              "one CPU when it starts."
                            : "Start the program with a wider mask: look for taskset, numactl, a "
                              "launcher's binding, or a call of sched_setaffinity in its parent.",
            .setting = binds ? "OMP_PROC_BIND=false" : "",
            .gain_s = gain_of_all_cpus(costs)});
    return true;
}
