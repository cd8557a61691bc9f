#include "stream/cpus.h"

#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <dirent.h>
#include <hwloc.h>
#include <sched.h>
#include <string.h>

enum { MOST_CPUS = 8192 };

static struct cpu_record *cpu_numbered(struct cpus *cpus, unsigned number)
{
    while (cpus->all.count <= number)
        VECTOR_PUSH(&cpus->all, (struct cpu_record){-1, -1, -1, -1, false, 0, 0});
    cpus->all.items[number].cpu = (int32_t)number;
    return &cpus->all.items[number];
}

static void read_times(struct cpus *cpus)
{
    enum { USER, NICE, SYSTEM, IDLE, IO_WAIT, INTERRUPT, SOFT_INTERRUPT, STEAL, FIELDS };
    SCOPED(close_file) FILE *file = fopen("/proc/stat", "re");
    double hertz = (double)sysconf(_SC_CLK_TCK), field[FIELDS];
    char line[512];
    while (file && fgets(line, sizeof line, file) && text_starts_with(line, "cpu")) {
        char *rest = line + 3;
        unsigned long number = isdigit((unsigned char)*rest) ? strtoul(rest, &rest, 10) : MOST_CPUS;
        if (number >= MOST_CPUS)
            continue;
        for (int at = 0; at < FIELDS; at++)
            field[at] = strtod(rest, &rest) / hertz;
        struct cpu_record *cpu = cpu_numbered(cpus, number);
        cpu->busy_s =
            field[USER] + field[NICE] + field[SYSTEM] + field[INTERRUPT] + field[SOFT_INTERRUPT];
        cpu->steal_s = field[STEAL];
    }
}

// A running process may have bound each of its threads to other CPUs.
static void add_threads_cpus(pid_t pid, cpu_set_t allowed[static MOST_CPUS / CPU_SETSIZE])
{
    SCOPED(free_pointer) char *path = string_format("/proc/%d/task", pid);
    DIR *tasks = opendir(path);
    for (const struct dirent *entry; tasks && (entry = readdir(tasks));) {
        cpu_set_t own[MOST_CPUS / CPU_SETSIZE];
        pid_t tid = atoi(entry->d_name);
        if (tid > 0 && sched_getaffinity(tid, sizeof own, own) == 0)
            CPU_OR_S(sizeof own, allowed, allowed, own);
    }
    if (tasks)
        closedir(tasks);
}

void cpus_init(struct cpus *cpus, pid_t pid)
{
    *cpus = (struct cpus){0};
    cpu_set_t allowed[MOST_CPUS / CPU_SETSIZE] = {0};
    sched_getaffinity(pid, sizeof allowed, allowed);
    if (pid)
        add_threads_cpus(pid, allowed);
    cpus->allowed_count = CPU_COUNT_S(sizeof allowed, allowed);
    for (unsigned number = 0; number < MOST_CPUS; number++)
        if (CPU_ISSET_S(number, sizeof allowed, allowed))
            cpu_numbered(cpus, number)->allowed = true;
    read_times(cpus);
}

void cpus_deinit(struct cpus *cpus)
{
    vector_deinit(&cpus->all);
}

static int32_t index_above(hwloc_topology_t topology, hwloc_obj_t unit, hwloc_obj_type_t type)
{
    hwloc_obj_t above = hwloc_get_ancestor_obj_by_type(topology, type, unit);
    return above ? (int32_t)above->logical_index : -1;
}

// hwloc's plug-ins load OpenCL, X11 and the like, none of which knows about CPUs.
static int init_without_plugins(hwloc_topology_t *topology)
{
    static const char variable[] = "HWLOC_PLUGINS_PATH";
    bool users_own = getenv(variable) != NULL;
    setenv(variable, "", false);
    int outcome = hwloc_topology_init(topology);
    if (!users_own)
        unsetenv(variable);
    return outcome;
}

void cpus_load_topology(struct cpus *cpus)
{
    hwloc_topology_t topology;
    if (init_without_plugins(&topology) != 0)
        return;
    hwloc_topology_set_all_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
    hwloc_topology_set_type_filter(topology, HWLOC_OBJ_CORE, HWLOC_TYPE_FILTER_KEEP_ALL);
    hwloc_topology_set_type_filter(topology, HWLOC_OBJ_PACKAGE, HWLOC_TYPE_FILTER_KEEP_ALL);
    // Without groups, the NUMA nodes of one package would all get its every CPU.
    hwloc_topology_set_type_filter(topology, HWLOC_OBJ_GROUP, HWLOC_TYPE_FILTER_KEEP_STRUCTURE);
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    // This component visits every CPU, the program's among them.
    hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    bool loaded = hwloc_topology_load(topology) == 0;
    hwloc_obj_t unit = NULL;
    while (loaded && (unit = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU, unit))) {
        if (unit->os_index >= MOST_CPUS)
            continue;
        struct cpu_record *cpu = cpu_numbered(cpus, unit->os_index);
        cpu->core = index_above(topology, unit, HWLOC_OBJ_CORE);
        cpu->package = index_above(topology, unit, HWLOC_OBJ_PACKAGE);
        cpu->numa_node = hwloc_bitmap_first(unit->nodeset);
    }
    hwloc_topology_destroy(topology);
}

void cpus_report(const struct cpus *cpus, struct stream *stream)
{
    SCOPED(cpus_deinit) struct cpus now = {0};
    read_times(&now);
    VECTOR_EACH (first, &cpus->all) {
        if (first->cpu < 0)
            continue;
        const struct cpu_record *last = cpu_numbered(&now, (unsigned)first->cpu);
        struct record record = {.type = RECORD_CPU, .cpu = *first};
        record.cpu.busy_s = GREATER(last->busy_s - first->busy_s, 0);
        record.cpu.steal_s = GREATER(last->steal_s - first->steal_s, 0);
        stream_emit(stream, &record);
    }
}
