#include "stream/facts.h"

#include "base/memory.h"
#include "host/clock.h"
#include "host/secrets.h"
#include "host/system_file.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/utsname.h>

// Launchers keep keys and tokens in their variables too, so theirs are named closely.
static const char *const kept_variables[] = {
    "OMP_*",           "GOMP_*",        "KMP_*",           "LIBOMP_*",
    "*_NUM_THREADS",   "MKL_DYNAMIC",   "MKL_THREADING_*", "OMPI_COMM_WORLD_*",
    "PMI_RANK",        "PMI_SIZE",      "PMIX_RANK",       "MPI_LOCAL*",
    "I_MPI_PIN*",      "SLURM_JOB_ID",  "SLURM_STEP_ID",   "SLURM_PROCID",
    "SLURM_LOCALID",   "SLURM_NTASKS*", "SLURM_NNODES",    "SLURM_CPUS_*",
    "SLURM_CPU_BIND*", "SLURM_HINT",    "PBS_JOBID",       "LSB_JOBID",
};

static void report_first_line(struct stream *stream, const char *name, const char *path)
{
    char text[128];
    if (system_file_read(text, sizeof text, "%s", path))
        stream_fact(stream, FACT_MACHINE, name, "%.*s", (int)strcspn(text, "\n"), text);
}

static void report_processor(struct stream *stream)
{
    char text[512];
    system_file_read(text, sizeof text, "/proc/cpuinfo");
    const char *line = strstr(text, "model name"), *value = line ? strstr(line, ": ") : NULL;
    if (value)
        stream_fact(stream, FACT_MACHINE, "processor", "%.*s", (int)strcspn(value + 2, "\n"),
                    value + 2);
}

void facts_report_machine(struct stream *stream)
{
    struct utsname system = {0};
    uname(&system);
    stream_fact(stream, FACT_MACHINE, "kernel", "%s %s", system.sysname, system.release);
    stream_fact(stream, FACT_MACHINE, "architecture", "%s", system.machine);
    report_processor(stream);
    stream_fact(stream, FACT_MACHINE, "memory_bytes", "%ld",
                sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    char source[32];
    clock_choose_source(source);
    stream_fact(stream, FACT_MACHINE, "clock_source", "%s", source);
    report_first_line(stream, "perf_event_paranoid", "/proc/sys/kernel/perf_event_paranoid");
    report_first_line(stream, "governor", "/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor");
    report_first_line(stream, "transparent_hugepages",
                      "/sys/kernel/mm/transparent_hugepage/enabled");
}

static bool is_kept(const char *name)
{
    for (size_t at = 0; at < COUNT_OF(kept_variables); at++)
        if (fnmatch(kept_variables[at], name, 0) == 0)
            return true;
    return false;
}

void facts_report_environment(struct stream *stream, char *const *entries)
{
    for (; *entries; entries++) {
        SCOPED(free_pointer) char *name = secrets_mask("", *entries);
        char *value = name;
        strsep(&value, "=");
        if (value && is_kept(name))
            stream_fact(stream, FACT_ENVIRONMENT, name, "%s", value);
    }
}
