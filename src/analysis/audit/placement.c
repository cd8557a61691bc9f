#include "analysis/audit/placement.h"

#include "base/text.h"

#include <hwloc/bitmap.h>
#include <math.h>
#include <string.h>

// Larger numbers in a profile are taken for damage.
enum { CPUS_MOST = 1 << 16 };

static const double LEAST_LISTED = 0.02, LEAST_ON_NODE = 0.1, MOST_IDLE = 0.25, LEAST_BUSY = 0.1;

// One run's rows.
struct run_rows {
    VECTOR(const struct cpu_row *) cpus;
    VECTOR(row_id) threads;
    VECTOR(const struct placement_row *) placements;
    hwloc_bitmap_t allowed;
    double cpu_s, setup_s;
};

// Sums by a small number, such as a CPU's or a core's.
struct sums {
    VECTOR(double) values;
};

static void sums_deinit(struct sums *sums)
{
    vector_deinit(&sums->values);
}

static void sums_add(struct sums *sums, int32_t number, double value)
{
    if (number < 0 || number >= CPUS_MOST)
        return;
    while (sums->values.count <= (size_t)number)
        (void)VECTOR_ADD(&sums->values);
    sums->values.items[number] += value;
}

static int sums_count_above(const struct sums *sums, double least)
{
    int count = 0;
    VECTOR_EACH (value, &sums->values)
        count += *value > least;
    return count;
}

static void release_bitmap(hwloc_bitmap_t *bitmap)
{
    hwloc_bitmap_free(*bitmap);
}

static const char *sums_list_above(const struct sums *sums, struct pool *pool, double least)
{
    SCOPED(release_bitmap) hwloc_bitmap_t set = hwloc_bitmap_alloc();
    VECTOR_EACH (value, &sums->values)
        if (*value > least)
            hwloc_bitmap_set(set, (unsigned)(value - sums->values.items));
    int length = hwloc_bitmap_list_snprintf(NULL, 0, set);
    char *list = pool_zeroed(pool, length + 1, 1);
    hwloc_bitmap_list_snprintf(list, length + 1, set);
    return list;
}

static const struct cpu_row *find_cpu(const struct run_rows *rows, int32_t cpu)
{
    static const struct cpu_row unknown = {.cpu = -1, .core = -1, .numa_node = -1};
    if (cpu >= 0 && (size_t)cpu < rows->cpus.count && rows->cpus.items[cpu]->cpu == cpu)
        return rows->cpus.items[cpu];
    VECTOR_EACH (row, &rows->cpus)
        if ((*row)->cpu == cpu)
            return *row;
    return &unknown;
}

static int by_thread(const void *left, const void *right)
{
    const struct placement_row *const *a = left, *const *b = right;
    return ORDER((*a)->thread, (*b)->thread);
}

static struct run_rows *sort_into_runs(const struct profile *profile)
{
    struct run_rows *runs = memory_zeroed(profile->runs.count, sizeof *runs);
    for (size_t run = 0; run < profile->runs.count; run++)
        runs[run].allowed = hwloc_bitmap_alloc();
    VECTOR_EACH (cpu, &profile->cpus) {
        VECTOR_PUSH(&runs[cpu->run].cpus, cpu);
        if (cpu->allowed && cpu->cpu >= 0 && cpu->cpu < CPUS_MOST)
            hwloc_bitmap_set(runs[cpu->run].allowed, cpu->cpu);
    }
    VECTOR_EACH (thread, &profile->threads) {
        struct run_rows *rows = &runs[profile->processes.items[thread->process].run];
        VECTOR_PUSH(&rows->threads, (row_id)(thread - profile->threads.items));
        rows->cpu_s += isnan(thread->cpu_s) ? 0 : thread->cpu_s;
        rows->setup_s += isnan(thread->setup_s) ? 0 : thread->setup_s;
    }
    VECTOR_EACH (row, &profile->placements) {
        row_id process = profile->threads.items[row->thread].process;
        VECTOR_PUSH(&runs[profile->processes.items[process].run].placements, row);
    }
    return runs;
}

// Takes the thread's rows from `*next` on.
static void place_thread(struct thread_placement *thread, struct pool *pool,
                         const struct run_rows *rows, row_id id, size_t *next)
{
    SCOPED(sums_deinit) struct sums cpus = {0};
    SCOPED(sums_deinit) struct sums cores = {0};
    SCOPED(sums_deinit) struct sums nodes = {0};
    double whole_s = 0, most_s = 0;
    *thread = (struct thread_placement){.main_cpu = -1, .mates = ""};
    for (; *next < rows->placements.count && rows->placements.items[*next]->thread == id; ++*next) {
        const struct placement_row *row = rows->placements.items[*next];
        const struct cpu_row *cpu = find_cpu(rows, row->cpu);
        sums_add(&cpus, row->cpu, row->cpu_s);
        sums_add(&cores, cpu->core, row->cpu_s);
        sums_add(&nodes, cpu->numa_node, row->cpu_s);
        whole_s += row->cpu_s;
        if (row->cpu_s > most_s) {
            most_s = row->cpu_s;
            thread->main_cpu = row->cpu;
        }
    }
    thread->main_share = most_s / whole_s;
    thread->cpus = sums_list_above(&cpus, pool, LEAST_LISTED * whole_s);
    thread->cores = sums_list_above(&cores, pool, LEAST_LISTED * whole_s);
    thread->numa_nodes = sums_list_above(&nodes, pool, LEAST_LISTED * whole_s);
    thread->numa_node_count = sums_count_above(&nodes, LEAST_ON_NODE * whole_s);
}

static void find_core_sharers(struct placement *placement, struct query *query,
                              const struct run_rows *rows, double elapsed_s)
{
    struct settled {
        row_id thread, process;
        int32_t core;
    };
    SCOPED(vector_deinit) VECTOR(struct settled) busy = {0};
    VECTOR_EACH (id, &rows->threads) {
        const struct thread_row *thread = &query->profile->threads.items[*id];
        int32_t core = find_cpu(rows, placement->threads[*id].main_cpu)->core;
        if (core >= 0 && placement->threads[*id].main_share >= 0.75 &&
            thread->cpu_s + thread->preempted_s >= LEAST_BUSY * elapsed_s)
            VECTOR_PUSH(&busy, (struct settled){*id, thread->process, core});
    }
    VECTOR_EACH (one, &busy) {
        SCOPED(sums_deinit) struct sums mates = {0};
        VECTOR_EACH (other, &busy)
            if (other != one && other->core == one->core && other->process == one->process)
                sums_add(&mates, query->filter->thread_numbers[other->thread], 1);
        if (mates.values.count)
            placement->threads[one->thread].mates = sums_list_above(&mates, &query->pool, 0);
    }
}

static bool is_in_main_team(struct query *query, row_id thread)
{
    return query_role(query, query->profile->threads.items[thread].process)->is_main &&
           query->processes.in_team[thread];
}

// hwloc would make room for whatever number a damaged list names.
static bool is_sane_list(const char *list)
{
    while (*list >= '0' && *list <= '9') {
        char *end;
        if (strtol(list, &end, 10) >= CPUS_MOST)
            return false;
        if (!*end)
            return true;
        list = end + (*end == ',' || *end == '-');
    }
    return false;
}

// The share of a thread's time on a CPU that it may have taken from a team.
static double share_beside_teams(struct query *query, const struct thread_row *thread)
{
    const struct process_row *row = &query->profile->processes.items[thread->process];
    double life_s = row->ended_s - row->began_s;
    return 1 - fmin(query->processes.roles[thread->process].apart_s / life_s, 1);
}

// For each thread, the time that it spent idle but not asleep. The caller frees the result.
static double *idle_spin_by_thread(struct query *query)
{
    double *spin_s = memory_zeroed(query->profile->threads.count, sizeof *spin_s);
    const struct facts *facts = query_whole_facts(query);
    VECTOR_EACH (entry, &facts->entries)
        if (entry->state == STATE_IDLE)
            spin_s[entry->thread] += entry->time_s - entry->blocked_s;
    return spin_s;
}

static void count_threads(struct machine_use *use, const struct placement *placement,
                          struct query *query, const struct run_row *run,
                          const struct run_rows *rows, const double *idle_spin_s)
{
    SCOPED(release_bitmap) hwloc_bitmap_t team = hwloc_bitmap_alloc();
    SCOPED(release_bitmap) hwloc_bitmap_t own = hwloc_bitmap_alloc();
    bool known = true;
    VECTOR_EACH (id, &rows->threads) {
        const struct thread_row *thread = &query->profile->threads.items[*id];
        double demand_s = thread->cpu_s + thread->preempted_s;
        bool busy = demand_s >= LEAST_BUSY * run->elapsed_s;
        if (!is_in_main_team(query, *id)) {
            // A runtime's hidden helper threads spin for a while, which must not count as work.
            demand_s -= thread->in_team ? 0 : idle_spin_s[*id];
            demand_s *= share_beside_teams(query, thread);
            if (demand_s >= LEAST_BUSY * run->elapsed_s) {
                use->other_threads++;
                use->other_demand_s += demand_s;
            }
        } else if (!isnan(demand_s)) {
            use->team_cpu_s += thread->cpu_s;
            use->team_preempted_s += thread->preempted_s;
            use->roaming_threads += busy && placement->threads[*id].numa_node_count > 1;
            if (is_sane_list(thread->affinity) &&
                hwloc_bitmap_list_sscanf(own, thread->affinity) == 0)
                hwloc_bitmap_or(team, team, own);
            else
                known &= !busy;
        }
    }
    use->team_cpus = known ? hwloc_bitmap_weight(team) : 0;
}

// If the team threads' time on a core is well over the longest thread's life, two of them must have
// run on it at once.
static void count_shared_cores(struct machine_use *use, struct query *query,
                               const struct run_span *run, const struct run_rows *rows)
{
    SCOPED(sums_deinit) struct sums team = {0};
    double longest_s = 0;
    VECTOR_EACH (row, &rows->placements) {
        if (!is_in_main_team(query, (*row)->thread))
            continue;
        const struct thread_row *thread = &query->profile->threads.items[(*row)->thread];
        sums_add(&team, find_cpu(rows, (*row)->cpu)->core, (*row)->cpu_s);
        longest_s = fmax(longest_s, thread->ended_s - thread->began_s);
    }
    // Processes may have had the core one after another.
    if (run->main_processes > 1)
        longest_s = run->ended_s - run->began_s;
    // In a very short run, one sample may outweigh a thread's life.
    const double least_overlap_s = 0.02;
    use->shared_cores = sums_count_above(&team, 1.25 * longest_s + least_overlap_s);
}

static void count_cpus(struct machine_use *use, const struct run_row *run,
                       const struct run_rows *rows)
{
    SCOPED(sums_deinit) struct sums cores = {0};
    SCOPED(sums_deinit) struct sums busy_cores = {0};
    SCOPED(sums_deinit) struct sums nodes = {0};
    use->cpus = run->allowed_cpus;
    use->host_cpus = (int)rows->cpus.count;
    use->foreign_s = use->steal_s = rows->cpus.count ? 0 : NAN;
    VECTOR_EACH (row, &rows->cpus) {
        const struct cpu_row *cpu = *row;
        if (!cpu->allowed)
            continue;
        bool idle = cpu->busy_s < MOST_IDLE * run->elapsed_s;
        use->idle_cpus += idle;
        use->foreign_s += cpu->busy_s;
        use->steal_s += cpu->steal_s;
        sums_add(&cores, cpu->core, 1);
        sums_add(&busy_cores, cpu->core, !idle);
        sums_add(&nodes, cpu->numa_node, 1);
    }
    use->cores = sums_count_above(&cores, 0);
    use->idle_cores = use->cores - sums_count_above(&busy_cores, 0);
    use->numa_nodes = sums_count_above(&nodes, 0);
}

static void count_other_ranks(struct placement *placement, const struct profile *profile,
                              const struct run_rows *runs, size_t id)
{
    struct machine_use *use = &placement->runs[id];
    SCOPED(release_bitmap) hwloc_bitmap_t together = hwloc_bitmap_alloc();
    use->other_rank = -1;
    for (size_t other = 0; other < profile->runs.count; other++) {
        const struct run_row *run = &profile->runs.items[other];
        if (other != id && (!hwloc_bitmap_intersects(runs[id].allowed, runs[other].allowed) ||
                            strcmp(run->host, profile->runs.items[id].host) != 0))
            continue;
        use->sharing_ranks++;
        use->sharing_threads += placement->runs[other].team_threads;
        use->own_s += runs[other].cpu_s + runs[other].setup_s +
                      (isnan(run->recorder_cpu_s) ? 0 : run->recorder_cpu_s);
        hwloc_bitmap_or(together, together, runs[other].allowed);
        if (other != id && use->other_rank < 0)
            use->other_rank = run->rank;
    }
    use->sharing_cpus = hwloc_bitmap_weight(together);
    use->foreign_s = use->foreign_s < use->own_s ? 0 : use->foreign_s - use->own_s;
    double capacity_s = use->cpus * profile->runs.items[id].elapsed_s;
    use->foreign_share = use->foreign_s > capacity_s ? 1 : use->foreign_s / capacity_s;
    use->steal_share = use->steal_s / capacity_s;
}

static void count_own_delays(struct machine_use *use, const struct run_row *run,
                             const struct run_rows *rows)
{
    if (run->recorder_cpu_s > 0) {
        // The recorder takes a CPU from the program as often as that wants the last one.
        double wanted_cpus =
            (use->own_s - run->recorder_cpu_s + use->team_preempted_s) / run->elapsed_s;
        double crowded = fmin(fmax(wanted_cpus - (use->sharing_cpus - 1), 0), 1);
        use->behind_recorder_s = fmin(crowded * run->recorder_cpu_s, use->team_preempted_s);
    }
    if (use->sharing_threads + use->other_threads > use->sharing_cpus)
        use->behind_setup_s = fmin(rows->setup_s, use->team_preempted_s - use->behind_recorder_s);
}

static void place_run(struct placement *placement, struct query *query, struct run_rows *rows,
                      size_t id, const double *idle_spin_s)
{
    const struct run_row *run = &query->profile->runs.items[id];
    VECTOR_SORT(&rows->placements, by_thread);
    size_t next = 0;
    VECTOR_EACH (thread, &rows->threads)
        place_thread(&placement->threads[*thread], &query->pool, rows, *thread, &next);
    find_core_sharers(placement, query, rows, run->elapsed_s);
    count_threads(&placement->runs[id], placement, query, run, rows, idle_spin_s);
    count_shared_cores(&placement->runs[id], query, &query->processes.runs[id], rows);
    count_cpus(&placement->runs[id], run, rows);
}

void placement_init(struct placement *placement, struct query *query)
{
    const struct profile *profile = query->profile;
    placement->threads =
        pool_zeroed(&query->pool, profile->threads.count, sizeof *placement->threads);
    placement->runs = pool_zeroed(&query->pool, profile->runs.count, sizeof *placement->runs);
    SCOPED(free_pointer) struct run_rows *runs = sort_into_runs(profile);
    SCOPED(free_pointer) double *idle_spin_s = idle_spin_by_thread(query);
    for (row_id id = 0; (size_t)id < profile->processes.count; id++) {
        int *most = &placement->runs[profile->processes.items[id].run].team_threads;
        if (query_role(query, id)->is_main)
            *most = GREATER(*most, GREATER(query->processes.roles[id].threads,
                                           query_span_of(query, id)->side_by_side_threads));
    }
    for (size_t id = 0; id < profile->runs.count; id++)
        place_run(placement, query, &runs[id], id, idle_spin_s);
    for (size_t id = 0; id < profile->runs.count; id++) {
        count_other_ranks(placement, profile, runs, id);
        count_own_delays(&placement->runs[id], &profile->runs.items[id], &runs[id]);
    }
    for (struct run_rows *rows = runs; rows < runs + profile->runs.count; rows++) {
        vector_deinit(&rows->cpus);
        vector_deinit(&rows->threads);
        vector_deinit(&rows->placements);
        hwloc_bitmap_free(rows->allowed);
    }
}

bool fact_is_notable(const struct fact_row *fact)
{
    if (fact->kind != FACT_ENVIRONMENT)
        return strcmp(fact->name, "processor") == 0;
    const char *name = fact->name;
    return text_starts_with(name, "OMP_") || text_starts_with(name, "GOMP_") ||
           text_starts_with(name, "KMP_") || strstr(name, "_NUM_THREADS");
}
