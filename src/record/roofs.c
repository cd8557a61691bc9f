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

static void add_roof(struct profile *profile, struct cpu_list cpus, enum roof_kind kind,
                     double capacity_bytes, double per_s)
{
    VECTOR_PUSH(&profile->roofs, (struct roof_row){.kind = kind,
                                                   .threads = (int32_t)cpus.count,
                                                   .vector_bits = peak_kernels_choose().vector_bits,
                                                   .capacity_bytes = capacity_bytes,
                                                   .per_s = per_s});
}

static void add_roofs_of_team(struct profile *profile, struct cpu_list cpus, bool may_measure)
{
    double nearer_bytes = 0;
    for (enum roof_kind kind = ROOF_L1; kind < ROOF_MEMORY; kind++) {
        double capacity = peaks_cache_bytes(cpus, (int)kind + 1);
        if (capacity <= nearer_bytes)
            continue;
        // The data must miss the level before, and stay well within this one.
        double bytes = nearer_bytes ? sqrt(nearer_bytes * capacity) : capacity / 2;
        add_roof(profile, cpus, kind, capacity, may_measure ? peaks_bandwidth(cpus, bytes) : NAN);
        nearer_bytes = capacity;
    }
    double bytes = fmin(MEMORY_TIMES_CACHE * nearer_bytes, program_peak_bytes());
    bool needs_memory = bytes > LEAST_MEMORY_TIMES_CACHE * nearer_bytes;
    add_roof(profile, cpus, ROOF_MEMORY, NAN,
             may_measure && needs_memory ? peaks_bandwidth(cpus, bytes) : NAN);
    add_roof(profile, cpus, ROOF_ARITHMETIC, NAN, may_measure ? peaks_arithmetic(cpus) : NAN);
}

void roofs_add(struct profile *profile, bool may_measure)
{
    if (!profile->loops.count)
        return;
    SCOPED(pool_deinit) struct pool pool = {0};
    struct cpu_list cpus = list_cpus(profile, &pool);
    SCOPED(free_pointer) int32_t *threads = loop_team_sizes(profile);
    double *wall_s = pool_zeroed(&pool, cpus.count + 1, sizeof *wall_s);
    VECTOR_EACH (loop, &profile->loops) {
        size_t size = LESSER((size_t)threads[loop->site], cpus.count);
        wall_s[size] += loop->self_s / threads[loop->site];
    }
    double least_s = fmax(LEAST_LOOP_S, LEAST_LOOP_SHARE * profile->runs.items->elapsed_s);
    // Only the two heaviest sizes are measured, which bounds the time that this takes.
    for (int measured = 0; measured < 2; measured++) {
        size_t heaviest = 0;
        for (size_t size = 1; size <= cpus.count; size++)
            heaviest = wall_s[size] > wall_s[heaviest] ? size : heaviest;
        if (!heaviest || wall_s[heaviest] < least_s)
            return;
        add_roofs_of_team(profile, (struct cpu_list){cpus.numbers, heaviest}, may_measure);
        wall_s[heaviest] = 0;
    }
}
