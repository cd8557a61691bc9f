// `ompscope scale`
#include "cli/console.h"
#include "cli/rerun.h"
#include "cli/series.h"
#include "host/cgroup.h"
#include "report/scaling.h"
#include "stream/cpus.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

enum { DEFAULT_ROUNDS = 3, MOST_ROUNDS = 1000, SHOWN_REGIONS = 5 };

struct room {
    int cores, cpus;
};

static struct room find_room(void)
{
    SCOPED(cpus_deinit) struct cpus cpus;
    cpus_init(&cpus, 0);
    cpus_load_topology(&cpus);
    SCOPED(index_deinit) struct index cores = {0};
    VECTOR_EACH (cpu, &cpus.all) {
        int32_t core = cpu->core < 0 ? -1 - cpu->cpu : cpu->core;
        if (cpu->cpu >= 0 && cpu->allowed)
            index_add(&cores, &core, sizeof core, NULL);
    }
    struct cgroup group;
    cgroup_find(&group);
    int most = (int)fmax(fmin(cpus.allowed_count, ceil(group.quota_cpus)), 1);
    return (struct room){GREATER(LESSER((int)cores.keys.count, most), 1), most};
}

static void choose_counts(struct room room, struct thread_counts *counts)
{
    for (int threads = 1; threads < room.cores; threads *= 2)
        thread_counts_add(counts, threads);
    thread_counts_add(counts, room.cores);
    thread_counts_add(counts, room.cpus);
}

// Threads get a core each while there are enough, unless the user has chosen where they go.
static struct variation variation_for(struct pool *pool, struct room room, int threads)
{
    const char **environment = pool_zeroed(pool, 4, sizeof *environment);
    environment[0] = pool_format(pool, "OMP_NUM_THREADS=%d", threads);
    if (threads <= room.cpus && !getenv("OMP_PLACES") && !getenv("OMP_PROC_BIND") &&
        !getenv("GOMP_CPU_AFFINITY") && !getenv("KMP_AFFINITY")) {
        environment[1] = threads <= room.cores ? "OMP_PLACES=cores" : "OMP_PLACES=threads";
        environment[2] = "OMP_PROC_BIND=spread";
    }
    return (struct variation){.environment = environment, .threads = threads};
}

static struct error *print(struct invocation *call, struct scaling_runs *runs)
{
    if (!runs->rows.count)
        return NULL;
    SCOPED(scaling_deinit) struct scaling scaling;
    scaling_init(&scaling, runs);
    SCOPED(document_deinit) struct document document = {0};
    bool all =
        option_given(call, "all") || option_choice(call, "format", FORMAT_TEXT) != FORMAT_TEXT;
    report_scaling(&document, &scaling, all ? SIZE_MAX : SHOWN_REGIONS);
    return print_with_findings(call, &document, &scaling.findings, false);
}

static struct error *run_series(struct invocation *call, struct scaling_runs *runs)
{
    int rounds = DEFAULT_ROUNDS;
    TRY(option_integer(call, "repeat", 1, MOST_ROUNDS, &rounds));
    SCOPED(vector_deinit) struct thread_counts counts = {0};
    TRY(thread_counts_read(call, &counts));
    struct room room = find_room();
    if (!counts.rows.count && room.cpus == 1)
        return usage_error(
            call, "only one CPU is allowed here; name counts with --threads to run anyway");
    if (!counts.rows.count)
        choose_counts(room, &counts);
    TRY(view_check_format(call));
    SCOPED(rerun_deinit) struct rerun rerun = {0};
    TRY(rerun_init(&rerun, call));
    size_t count = counts.rows.count;
    rerun.planned = count * rounds;
    console_message("this will run `%s` %zu times, on %d to %d threads, and write to %s; Ctrl-C "
                    "keeps what is done",
                    rerun_command(&rerun), rerun.planned, counts.rows.items[0],
                    counts.rows.items[count - 1], rerun.folder);
    for (size_t at = 0; at < rerun.planned && !rerun_is_over(&rerun); at++) {
        // Rounds go down and up in turn, so that a drift in the machine's speed favours no count.
        int round = (int)(at / count);
        int threads = counts.rows.items[round % 2 ? at % count : count - 1 - at % count];
        SCOPED(profile_release)
        struct profile *profile = rerun_recorded(&rerun, variation_for(&call->pool, room, threads),
                                                 series_name(&call->pool, threads, round + 1));
        if (profile)
            rerun.failure = error_add_context(scaling_runs_add(runs, profile),
                                              "with OMP_NUM_THREADS=%d", threads);
    }
    TRY(print(call, runs));
    return rerun_conclude(&rerun);
}

// A program is a file that can be run, or a name to look up in PATH.
static bool names_profile(const char *operand)
{
    const char *extension = strrchr(operand, '.');
    struct stat status;
    if (extension && strcmp(extension, ".ompscope") == 0)
        return true;
    return stat(operand, &status) == 0 && S_ISDIR(status.st_mode);
}

static struct error *run(struct invocation *call)
{
    SCOPED(scaling_runs_deinit) struct scaling_runs runs = {0};
    if (call->operand_count == 0 || !names_profile(call->operands[0]))
        return run_series(call, &runs);
    TRY(options_refuse(call, "threads|repeat|output|input",
                       pool_format(&call->pool,
                                   "is for running a program, and %s is a profile or a folder",
                                   call->operands[0])));
    for (int at = 0; at < call->operand_count; at++)
        if (call->operands[at][0] == '-')
            return usage_error(call, "put %s before the profiles", call->operands[at]);
    SCOPED(job_list_deinit) struct job_list list = {0};
    TRY(view_list_operands(call, 0, &list));
    TRY(series_read(&list, &runs));
    return print(call, &runs);
}

const struct command scale_command = {
    .name = "scale",
    .topic = TOPIC_ADVICE,
    .purpose = "rerun a program over thread counts, and say where the speed-up went",
    .operands = "-- PROGRAM [ARGUMENT...] | PROFILE...",
    .description =
        "Records the program several times at each count, in turn: powers of two up to the cores "
        "allowed, with one thread to a core, and then all their hardware threads. For the program "
        "and each region it gives the speed-up, the best count, and the time lost to serial code, "
        "imbalance, locks, overhead, preemption and work inflation. The program must be safe to "
        "repeat; {threads} in its arguments stands for the count.\n\n"
        "Given profiles or folders of them, it runs nothing and compares those.\n\n"
        "The tables are program, regions, functions and findings.",
    .examples = "ompscope scale -- ./heat 2000\n"
                "ompscope scale --threads 1,6,12 --repeat 5 -- ./solver --jobs={threads}\n"
                "ompscope scale six.ompscope twelve.ompscope",
    .runs_program = true,
    .options =
        (const struct option_spec[]){
            {"threads", "LIST", "the counts to run, such as 1,2,4-6", 't'},
            {"repeat", "N", "runs at each count (default: 3)", 'r'},
            {"all", NULL, "show every region and every small loss", 'a'},
            {0},
        },
    .groups = {&rerun_group, &format_group},
    .run = run,
};
