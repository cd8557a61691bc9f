#include "host/launcher.h"

#include "base/hash.h"
#include "base/memory.h"
#include "host/system_file.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

enum { MOST_JOB_VARIABLES = 3 };

// An MPI launcher comes before the batch system that it runs under, whose variables it passes on.
static const struct launcher_kind {
    const char *name, *rank, *rank_count;
    // They are the same on all ranks of a launch, and between them tell launches apart.
    const char *job[MOST_JOB_VARIABLES];
    bool may_be_hydra, may_be_srun;
} kinds[] = {
    {"mpirun", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE",
     .job = {"PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid", "OMPI_MCA_orte_precondition_transports"}},
    {"mpiexec", "PMI_RANK", "PMI_SIZE", .job = {"PMI_JOBID", "PMI_KVSNAME"}, .may_be_hydra = true,
     .may_be_srun = true},
    // With -pmi-port, Hydra tells the size only to the MPI library.
    {"mpiexec", "PMI_ID", .may_be_hydra = true},
    {"mpirun_rsh", "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", .job = {"MPIRUN_ID"}},
    // PALS tells a task only how many others share its node.
    {"mpiexec", .rank = "PALS_RANKID"},
    {"flux", "FLUX_TASK_RANK", .rank_count = "FLUX_JOB_SIZE"},
    {"srun", "SLURM_PROCID", .rank_count = "SLURM_STEP_NUM_TASKS", .may_be_srun = true},
    {"a PMIx launcher", "PMIX_RANK", .rank_count = "PMIX_SIZE", .may_be_srun = true},
};

// These name a launch only if its launcher has no name of its own for it. An mpirun starts the
// ranks of its own host directly, and only the others through a step of the batch system.
static const char *const batch_variables[] = {"PMIX_NAMESPACE", "PALS_APID", "FLUX_JOB_ID",
                                              "SLURM_JOB_ID", "SLURM_STEP_ID"};

static int number_in(const char *variable)
{
    const char *text = variable ? getenv(variable) : NULL;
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

// Gives 0 if none of them is set.
static uint64_t hash_variables(const char *const *variables, size_t count)
{
    uint64_t hash = 0;
    bool any = false;
    for (size_t at = 0; at < count && variables[at]; at++) {
        const char *value = getenv(variables[at]);
        hash = hash_text(hash, value);
        any |= value != NULL;
    }
    return any ? hash : 0;
}

// MPICH's Hydra puts no name for the launch in the environment, but tells each of its proxies where
// the one mpiexec listens. Intel's does name it. Gives 0 if neither started this process.
static uint64_t hash_hydra_launch(void)
{
    enum { MOST_WRAPPERS = 8 };
    pid_t ancestor = getppid();
    for (int depth = 0; depth < MOST_WRAPPERS && ancestor > 1; depth++) {
        char words[4096];
        size_t size = system_file_read(words, sizeof words, "/proc/%d/cmdline", ancestor);
        for (const char *word = words, *next; word < words + size; word = next) {
            next = word + strlen(word) + 1;
            if (next < words + size && strstr(words, "hydra") &&
                strcmp(word, "--control-port") == 0)
                return hash_text(0, next);
        }
        ancestor = system_parent_of(ancestor);
    }
    return hash_variables((const char *[]){"I_MPI_HYDRA_UUID"}, 1);
}

static void name_job(struct launcher *launcher, const struct launcher_kind *kind)
{
    uint64_t hash = kind->may_be_hydra ? hash_hydra_launch() : 0;
    if (!hash)
        hash = hash_variables(kind->job, MOST_JOB_VARIABLES);
    if (!hash)
        hash = hash_variables(batch_variables, COUNT_OF(batch_variables));
    int batch_job = number_in("SLURM_JOB_ID");
    if (batch_job >= 0)
        snprintf(launcher->job, sizeof launcher->job, "%d-%08x", batch_job, (uint32_t)hash);
    else
        snprintf(launcher->job, sizeof launcher->job, "%08x", (uint32_t)hash);
}

static int count_node_ranks(const struct launcher *launcher)
{
    static const char *const counts[] = {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS",
                                         "MV2_COMM_WORLD_LOCAL_SIZE", "PALS_LOCAL_SIZE"};
    for (size_t at = 0; at < COUNT_OF(counts); at++)
        if (number_in(counts[at]) > 0)
            return number_in(counts[at]);
    // Slurm's tasks may also be the daemons of another launcher.
    const char *tasks = getenv("SLURM_GTIDS");
    if (!tasks || number_in("SLURM_STEP_NUM_TASKS") != launcher->rank_count)
        return 0;
    int count = 1;
    for (; *tasks; tasks++)
        count += *tasks == ',';
    return count;
}

// `srun --pty bash` makes the shell a task, and every command that is typed there inherits that
// task's rank. Such a command has a terminal and a process group of its own. A real task has no
// terminal, or leads its session.
static bool is_typed_in_slurm_shell(void)
{
    if (!getenv("SLURM_PTY_PORT") || getpgrp() == getsid(0) || hash_hydra_launch())
        return false;
    SCOPED(close_descriptor) int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    return terminal >= 0;
}

void launcher_detect(struct launcher *ret)
{
    *ret = (struct launcher){.rank = -1};
    for (const struct launcher_kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++) {
        int rank = number_in(kind->rank), count = number_in(kind->rank_count);
        // A batch script is task 0 too, of a step with no other task.
        if (rank < 0 || (strcmp(kind->name, "srun") == 0 && count < 2) ||
            (kind->may_be_srun && is_typed_in_slurm_shell()))
            continue;
        *ret = (struct launcher){kind->name, rank, count > rank ? count : 0, "", 0};
        name_job(ret, kind);
        ret->node_rank_count = count_node_ranks(ret);
        return;
    }
}
