#include "host/launcher.h"

#include "base/hash.h"
#include "base/memory.h"
#include "host/system_file.h"

#include <limits.h>
#include <string.h>

// An MPI launcher comes before the batch system that it runs under, whose variables it passes on.
static const struct launcher_kind {
    const char *name, *rank, *rank_count;
} kinds[] = {
    {"mpirun", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"mpiexec", "PMI_RANK", "PMI_SIZE"},
    {"mpirun_rsh", "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
    {"mpiexec", "PALS_RANKID", "PALS_NRANKS"},
    {"flux", "FLUX_TASK_RANK", "FLUX_JOB_SIZE"},
    {"srun", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
    {"a PMIx launcher", "PMIX_RANK", "PMIX_SIZE"},
};

// Variables that are the same on all ranks of a job, and between them tell jobs apart.
static const char *const job_variables[] = {
    "PMIX_NAMESPACE",
    "OMPI_MCA_ess_base_jobid",
    "OMPI_MCA_orte_precondition_transports",
    "PMI_JOBID",
    "PMI_KVSNAME",
    "MPIRUN_ID",
    "PALS_APID",
    "FLUX_JOB_ID",
    "SLURM_JOB_ID",
    "SLURM_STEP_ID",
};

static int number_in(const char *variable)
{
    const char *text = getenv(variable);
    char *end = NULL;
    long number = text ? strtol(text, &end, 10) : -1;
    return text && end != text && *end == '\0' && number >= 0 && number <= INT_MAX ? number : -1;
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
    for (; text && *text; text++)
        hash = hash_mix(hash + (unsigned char)*text);
    return hash_mix(hash + 1);
}

// Hydra puts no name for the job in the environment, but tells each of its proxies where the job's
// one mpiexec listens.
static uint64_t hash_hydra_address(uint64_t hash)
{
    enum { MOST_WRAPPERS = 8 };
    pid_t ancestor = getppid();
    for (int depth = 0; depth < MOST_WRAPPERS && ancestor > 1; depth++) {
        char words[4096];
        size_t size = system_file_read(words, sizeof words, "/proc/%d/cmdline", ancestor);
        for (const char *word = words, *next; word < words + size; word = next) {
            next = word + strlen(word) + 1;
            if (next < words + size && strstr(words, "hydra") &&
                (strcmp(word, "--control-port") == 0 || strcmp(word, "--upstream-port") == 0))
                return hash_text(hash, next);
        }
        ancestor = system_parent_of(ancestor);
    }
    return hash;
}

static void name_job(struct launcher *launcher)
{
    uint64_t hash = hash_hydra_address(0);
    for (size_t at = 0; at < COUNT_OF(job_variables); at++)
        hash = hash_text(hash, getenv(job_variables[at]));
    int batch_job = number_in("SLURM_JOB_ID");
    if (batch_job >= 0)
        snprintf(launcher->job, sizeof launcher->job, "%d-%08x", batch_job, (uint32_t)hash);
    else
        snprintf(launcher->job, sizeof launcher->job, "%08x", (uint32_t)hash);
}

void launcher_detect(struct launcher *ret)
{
    *ret = (struct launcher){.rank = -1};
    for (const struct launcher_kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++) {
        int rank = number_in(kind->rank), count = number_in(kind->rank_count);
        // A batch script and an interactive shell are task 0 too, of a step with no other task.
        if (rank < 0 || (strcmp(kind->name, "srun") == 0 && count < 2))
            continue;
        *ret = (struct launcher){kind->name, rank, count > rank ? count : 0, ""};
        name_job(ret);
        return;
    }
}
