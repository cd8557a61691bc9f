#include "record/roofs.h"

#include "host/peak_kernels.h"
#include "host/peaks.h"
#include "profile/loop_teams.h"

#include <math.h>
#include <sys/resource.h>

// A team size gets roofs if its loops took this much wall time, and this share of the run.
static const double LEAST_LOOP_S = 0.05, LEAST_LOOP_SHARE = 0.03;
// Memory is measured on data of this many times the last cache, but on no more than the program
// had. A program with less than the second figure lived mostly in the caches.
static const double MEMORY_TIMES_CACHE = 4, LEAST_MEMORY_TIMES_CACHE = 1.5;

struct used_cpu {
    int number;
    double cpu_s;
};

static int by_use(const void *left, const void *right)
{
    const struct used_cpu *a = left, *b = right;
    return a->cpu_s != b->cpu_s ? ORDER(b->cpu_s, a->cpu_s) : ORDER(a->number, b->number);
}

// The allowed CPUs, with those first that the program used most. So a team that was spread over
// cores and sockets is measured there.
static struct cpu_list list_cpus(const struct profile *profile, struct pool *pool)
{
    double *cpu_s = pool_zeroed(pool, PROFILE_MOST_CPUS, sizeof *cpu_s);
    VECTOR_EACH (placement, &profile->placements)
        if (placement->cpu >= 0 && placement->cpu < PROFILE_MOST_CPUS)
            cpu_s[placement->cpu] += placement->cpu_s;
    SCOPED(vector_deinit) VECTOR(struct used_cpu) used = {0};
    VECTOR_EACH (cpu, &profile->cpus)
        if (cpu->allowed)
            VECTOR_PUSH(&used, (struct used_cpu){cpu->cpu, cpu_s[cpu->cpu]});
    VECTOR_SORT(&used, by_use);
    int *numbers = pool_zeroed(pool, used.count, sizeof *numbers);
    for (size_t at = 0; at < used.count; at++)
        numbers[at] = used.items[at].number;
    return (struct cpu_list){numbers, used.count};
}

static double program_peak_bytes(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_CHILDREN, &usage);
    return 1024 * (double)usage.ru_maxrss;
}

// Some teams of one size, which are measured together.
struct measured_teams {
    struct cpu_list cpus;
    int32_t count, threads;
    bool may_measure;
};

static void add_roof(struct profile *profile, struct measured_teams teams, enum roof_kind kind,
                     double capacity_bytes, double per_s)
{
    VECTOR_PUSH(&profile->roofs, (struct roof_row){.kind = kind,
                                                   .threads = teams.threads,
                                                   .vector_bits = peak_kernels_choose().vector_bits,
                                                   .capacity_bytes = capacity_bytes / teams.count,
                                                   .per_s = per_s / teams.count});
}

static void add_roofs(struct profile *profile, struct measured_teams teams)
{
    struct cpu_list cpus = teams.cpus;
    bool may_measure = teams.may_measure;
    double nearer_bytes = 0;
    for (enum roof_kind kind = ROOF_L1; kind < ROOF_MEMORY; kind++) {
        double capacity = peaks_cache_bytes(cpus, (int)kind + 1);
        if (capacity <= nearer_bytes)
            continue;
        // The data must miss the level before, and stay well within this one.
        double bytes = nearer_bytes ? sqrt(nearer_bytes * capacity) : capacity / 2;
        add_roof(profile, teams, kind, capacity, may_measure ? peaks_bandwidth(cpus, bytes) : NAN);
        nearer_bytes = capacity;
    }
    double bytes = fmin(MEMORY_TIMES_CACHE * nearer_bytes, teams.count * program_peak_bytes());
    bool needs_memory = bytes > LEAST_MEMORY_TIMES_CACHE * nearer_bytes;
    add_roof(profile, teams, ROOF_MEMORY, NAN,
             may_measure && needs_memory ? peaks_bandwidth(cpus, bytes) : NAN);
    add_roof(profile, teams, ROOF_ARITHMETIC, NAN, may_measure ? peaks_arithmetic(cpus) : NAN);
}

// Takes the team size whose loops took most time out of `wall_s`; 0 if none took enough.
static size_t take_heaviest(const struct profile *profile, double *wall_s, size_t largest)
{
    size_t heaviest = 0;
    for (size_t size = 1; size <= largest; size++)
        heaviest = wall_s[size] > wall_s[heaviest] ? size : heaviest;
    if (wall_s[heaviest] < fmax(LEAST_LOOP_S, LEAST_LOOP_SHARE * profile->runs.items->elapsed_s))
        return 0;
    wall_s[heaviest] = 0;
    return heaviest;
}

void roofs_add(struct profile *profile, bool may_measure, struct node_ranks *ranks)
{
    SCOPED(pool_deinit) struct pool pool = {0};
    struct cpu_list cpus = list_cpus(profile, &pool);
    SCOPED(free_pointer) int32_t *threads = loop_team_sizes(profile);
    double *wall_s = pool_zeroed(&pool, cpus.count + 1, sizeof *wall_s);
    VECTOR_EACH (loop, &profile->loops) {
        size_t size = LESSER((size_t)threads[loop->site], cpus.count);
        wall_s[size] += loop->self_s / threads[loop->site];
    }
    bool is_alone = ranks->launcher->rank < 0 || ranks->launcher->rank_count == 1;
    // Only the two heaviest sizes are measured, which bounds the time that this takes.
    for (int measured = 0; measured < 2; measured++) {
        size_t size = take_heaviest(profile, wall_s, cpus.count);
        struct measured_teams teams = {
            {cpus.numbers, size}, 1, (int32_t)size, may_measure && is_alone};
        if (!is_alone && !measured && node_ranks_sign_out(ranks, teams.cpus) && may_measure)
            teams = (struct measured_teams){{ranks->cpus.items, ranks->cpus.count},
                                            ranks->launcher->node_rank_count,
                                            teams.threads,
                                            true};
        if (size)
            add_roofs(profile, teams);
    }
}
