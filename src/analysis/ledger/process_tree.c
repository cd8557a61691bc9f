#include "analysis/ledger/process_tree.h"

#include "base/index.h"
#include "protocol/sites.h"

#include <math.h>

// A parent spends a little of its child's life on a CPU, starting and reaping it.
static const double CHILD_LIFE_MARGIN = 1.1;

// The beginning (+1) or end (-1) of something that a process did.
struct edge {
    row_id run, process;
    double at;
    int change;
};

struct edges {
    VECTOR(struct edge) rows;
};

static void edges_deinit(struct edges *edges)
{
    vector_deinit(&edges->rows);
}

static void edges_add(struct edges *edges, const struct profile *profile, row_id process,
                      double from, double to)
{
    if (!(to > from))
        return;
    row_id run = profile->processes.items[process].run;
    VECTOR_PUSH(&edges->rows, (struct edge){run, process, from, 1});
    VECTOR_PUSH(&edges->rows, (struct edge){run, process, to, -1});
}

static int earlier_first(const void *left, const void *right)
{
    const struct edge *a = left, *b = right;
    if (a->run != b->run)
        return ORDER(a->run, b->run);
    return a->at != b->at ? ORDER(a->at, b->at) : ORDER(a->change, b->change);
}

static double time_kept(const struct filter *filter, double from_s, double to_s)
{
    return (to_s - from_s) * filter_time_share(filter, from_s, to_s);
}

int *most_threads_by_process(const struct profile *profile, const bool *chosen,
                             const struct filter *filter)
{
    SCOPED(edges_deinit) struct edges edges = {0};
    VECTOR_EACH (thread, &profile->threads)
        if (chosen[thread - profile->threads.items] &&
            (!filter || filter_time_share(filter, thread->began_s, thread->ended_s) > 0))
            edges_add(&edges, profile, thread->process, thread->began_s, thread->ended_s);
    VECTOR_SORT(&edges.rows, earlier_first);
    SCOPED(free_pointer) int *alive = memory_zeroed(profile->processes.count, sizeof *alive);
    int *most = memory_zeroed(profile->processes.count, sizeof *most);
    VECTOR_EACH (edge, &edges.rows) {
        alive[edge->process] += edge->change;
        most[edge->process] = GREATER(most[edge->process], alive[edge->process]);
    }
    return most;
}

static void find_main_processes(struct process_tree *tree, const struct filter *filter)
{
    const struct profile *profile = filter->profile;
    VECTOR_EACH (stats, &profile->region_stats)
        tree->processes[profile->sites.items[stats->site].process].is_main = true;
    for (size_t id = 0; id < profile->runs.count; id++)
        tree->runs[id].began_s = tree->runs[id].ended_s = NAN;
    for (row_id id = 0; (size_t)id < profile->processes.count; id++) {
        const struct process_row *process = &profile->processes.items[id];
        struct run_span *run = &tree->runs[process->run];
        tree->processes[id].is_main |= profile->runs.items[process->run].lead_process == id;
        run->main_processes += tree->processes[id].is_main;
        run->began_s = fmin(run->began_s, process->began_s);
        run->ended_s = fmax(run->ended_s, process->ended_s);
        run->elapsed_s = time_kept(filter, run->began_s, run->ended_s);
    }
}

// A library's own threads, such as MPI's, sleep through the run. They stay out wherever the profile
// shows which threads are the program's: those in teams, or else those that call MPI.
static void choose_threads(struct process_tree *tree, const struct profile *profile)
{
    enum standing { UNKNOWN, CALLS_MPI, IN_TEAM };
    SCOPED(free_pointer) uint8_t *standings = memory_zeroed(profile->threads.count, 1);
    SCOPED(free_pointer) uint8_t *highest = memory_zeroed(profile->processes.count, 1);
    VECTOR_EACH (row, &profile->ledger)
        if (row->time_s[STATE_MPI] > 0)
            standings[row->thread] = CALLS_MPI;
    VECTOR_EACH (thread, &profile->threads) {
        uint8_t *standing = &standings[thread - profile->threads.items];
        *standing = thread->in_team ? IN_TEAM : *standing;
        highest[thread->process] = GREATER(highest[thread->process], *standing);
    }
    VECTOR_EACH (thread, &profile->threads) {
        size_t id = thread - profile->threads.items;
        struct process_role *process = &tree->processes[thread->process];
        double running_s = fmax(thread->cpu_s, 0) + fmax(thread->preempted_s, 0);
        process->running_s += running_s;
        // A helper's thread that mostly sleeps is waiting for the others, as a shell does.
        tree->in_team[id] = process->is_main ? standings[id] == highest[thread->process]
                                             : 2 * running_s > thread->ended_s - thread->began_s;
    }
    SCOPED(free_pointer) int *most = most_threads_by_process(profile, tree->in_team, NULL);
    for (size_t id = 0; id < profile->processes.count; id++)
        tree->processes[id].threads = most[id];
}

// What dividing the wall time needs to know about a process.
struct family_member {
    row_id waiter;    // The process that waits for it, or NO_ID.
    int children;     // The living processes that it waits for.
    double blocked_s; // Outside regions.
    double busy_share, active_s, all_waiting_s;
};

// The caller frees the result.
static struct family_member *find_waiters(const struct process_tree *tree,
                                          const struct profile *profile)
{
    struct family_member *family = memory_zeroed(profile->processes.count, sizeof *family);
    VECTOR_EACH (row, &profile->off_cpu)
        if (row->state == STATE_WORK && tree->in_team[row->thread] && row->site != NO_ID &&
            profile->sites.items[row->site].level == 0)
            family[profile->threads.items[row->thread].process].blocked_s += row->blocked_s;
    SCOPED(free_pointer) row_id *forkers = memory_zeroed(profile->processes.count, sizeof *forkers);
    for (row_id id = 0; (size_t)id < profile->processes.count; id++) {
        const struct process_row *process = &profile->processes.items[id];
        row_id forker = process->parent < id ? process->parent : NO_ID;
        if (forker != NO_ID && profile->processes.items[forker].pid == process->pid)
            forker = forkers[forker]; // An exec keeps the pid.
        forkers[id] = forker;
        // A main process that was not blocked for long enough ran beside its child.
        double life_s = process->ended_s - process->began_s;
        bool waits = forker != NO_ID && (!tree->processes[forker].is_main ||
                                         life_s <= CHILD_LIFE_MARGIN * family[forker].blocked_s);
        family[id].waiter = waits ? forker : NO_ID;
        family[id].busy_share = tree->processes[id].running_s / life_s;
    }
    return family;
}

// Of the helpers that are alive together, the run is waiting for the busiest one without children.
static bool holds_up_more(const struct family_member *one, const struct family_member *other)
{
    return !one->children != !other->children ? !one->children
                                              : one->busy_share > other->busy_share;
}

// Shares out an interval in which no process began or ended. `kept_s` of it passes the filter.
static void divide_interval(struct process_tree *tree, struct family_member *family,
                            const row_id *alive, size_t count, double whole_s, double kept_s)
{
    int active = 0;
    row_id helper = NO_ID;
    for (const row_id *id = alive; id < alive + count; id++) {
        if (tree->processes[*id].is_main)
            active += !family[*id].children;
        else if (helper == NO_ID || holds_up_more(&family[*id], &family[helper]))
            helper = *id;
    }
    for (const row_id *id = alive; id < alive + count; id++) {
        struct process_role *process = &tree->processes[*id];
        if (!process->is_main) {
            process->apart_s += active ? 0 : kept_s;
            process->own_s += !active && *id == helper ? kept_s : 0;
        } else if (family[*id].children) {
            process->waiting_s += kept_s;
            family[*id].all_waiting_s += whole_s;
        } else {
            process->own_s += kept_s / active;
            family[*id].active_s += kept_s;
        }
    }
}

static void divide_wall_time(struct process_tree *tree, const struct filter *filter)
{
    const struct profile *profile = filter->profile;
    SCOPED(free_pointer) struct family_member *family = find_waiters(tree, profile);
    SCOPED(edges_deinit) struct edges edges = {0};
    VECTOR_EACH (process, &profile->processes)
        edges_add(&edges, profile, (row_id)(process - profile->processes.items), process->began_s,
                  process->ended_s);
    VECTOR_SORT(&edges.rows, earlier_first);
    SCOPED(vector_deinit) VECTOR(row_id) alive = {0};
    VECTOR_EACH (edge, &edges.rows) {
        if (alive.count)
            divide_interval(tree, family, alive.items, alive.count, edge->at - edge[-1].at,
                            time_kept(filter, edge[-1].at, edge->at));
        if (family[edge->process].waiter != NO_ID)
            family[family[edge->process].waiter].children += edge->change;
        if (edge->change > 0)
            VECTOR_PUSH(&alive, edge->process);
        for (size_t at = 0; edge->change < 0 && at < alive.count; at++)
            if (alive.items[at] == edge->process)
                alive.items[at] = alive.items[--alive.count];
    }
    for (size_t id = 0; id < profile->runs.count; id++)
        tree->runs[id].helpers_s = tree->runs[id].elapsed_s;
    for (size_t id = 0; id < profile->processes.count; id++) {
        struct process_role *process = &tree->processes[id];
        struct run_span *run = &tree->runs[profile->processes.items[id].run];
        if (!process->is_main)
            continue;
        process->weight = family[id].active_s > 0 ? process->own_s / family[id].active_s : 1;
        if (family[id].blocked_s > 0)
            process->waiting_share = fmin(family[id].all_waiting_s / family[id].blocked_s, 1);
        run->helpers_s = fmax(run->helpers_s - process->own_s, 0);
    }
}

// The outermost region that a thread was in at some snapshots; NO_ID in serial code and nested
// regions.
static row_id outermost_region_at(const struct profile *profile, const struct snapshot_row *row)
{
    bool inside = row->site != NO_ID && row->state != STATE_IDLE &&
                  profile->sites.items[row->site].level == 1;
    return inside ? profile->sites.items[row->site].region : NO_ID;
}

// Returns, for each snapshot of the run and one more, the sum of 1/k over the snapshots before it
// at which k processes were inside regions. The caller frees the result.
static double *count_side_by_side(struct process_tree *tree, const struct filter *filter, row_id id)
{
    const struct profile *profile = filter->profile;
    struct run_span *run = &tree->runs[id];
    SCOPED(edges_deinit) struct edges edges = {0};
    VECTOR_EACH (row, &profile->snapshots) {
        row_id process = profile->threads.items[row->thread].process;
        if (profile->processes.items[process].run == id && row->site != NO_ID &&
            row->state != STATE_IDLE && profile->sites.items[row->site].level > 0)
            edges_add(&edges, profile, process, row->first, row->first + row->count);
    }
    VECTOR_SORT(&edges.rows, earlier_first);
    SCOPED(free_pointer) int *inside = memory_zeroed(profile->processes.count, sizeof *inside);
    size_t snapshots = edges.rows.count ? (size_t)edges.rows.items[edges.rows.count - 1].at : 0;
    double *sums = memory_zeroed(snapshots + 1, sizeof *sums);
    double snapshot_s = profile->runs.items[id].snapshot_s;
    int processes = 0, threads = 0;
    size_t next = 0;
    for (size_t snapshot = 0; snapshot < snapshots; snapshot++) {
        for (; edges.rows.items[next].at <= (double)snapshot; next++) {
            const struct edge *edge = &edges.rows.items[next];
            int change = (inside[edge->process] + edge->change > 0) - (inside[edge->process] > 0);
            inside[edge->process] += edge->change;
            processes += change;
            threads += change * tree->processes[edge->process].threads;
        }
        if (processes > 1) {
            run->side_by_side = GREATER(run->side_by_side, processes);
            run->side_by_side_threads = GREATER(run->side_by_side_threads, threads);
        }
        double from_s = (double)snapshot * snapshot_s;
        sums[snapshot + 1] =
            sums[snapshot] +
            filter_time_share(filter, from_s, from_s + snapshot_s) / GREATER(processes, 1);
    }
    return sums;
}

// Only the snapshots say when the regions of different processes were open together.
static void weigh_regions(struct process_tree *tree, const struct filter *filter, row_id run)
{
    const struct profile *profile = filter->profile;
    SCOPED(free_pointer) double *sums = count_side_by_side(tree, filter, run);
    if (tree->runs[run].side_by_side < 2)
        return;
    struct weighed {
        double snapshots, weight;
    };
    SCOPED(free_pointer) struct weighed *sites = memory_zeroed(profile->sites.count, sizeof *sites);
    double snapshot_s = profile->runs.items[run].snapshot_s;
    VECTOR_EACH (row, &profile->snapshots) {
        row_id region = outermost_region_at(profile, row);
        if (region == NO_ID || row->count <= 0 ||
            profile->processes.items[profile->threads.items[row->thread].process].run != run)
            continue;
        int32_t end = row->first + row->count;
        sites[region].snapshots +=
            time_kept(filter, row->first * snapshot_s, end * snapshot_s) / snapshot_s;
        sites[region].weight += sums[end] - sums[row->first];
    }
    VECTOR_EACH (site, &profile->sites) {
        size_t id = site - profile->sites.items;
        if (profile->processes.items[site->process].run == run)
            tree->region_weights[id] = sites[id].snapshots > 0
                                           ? sites[id].weight / sites[id].snapshots
                                           : tree->processes[site->process].weight;
    }
}

// Regions come first, since a construct is told apart by the region that it was reached from.
static void match_sites(struct process_tree *tree, const struct profile *profile)
{
    SCOPED(index_deinit) struct index keys = {0};
    SCOPED(vector_deinit) VECTOR(row_id) firsts = {0};
    for (int pass = 0; pass < 2; pass++) {
        for (row_id id = 0; (size_t)id < profile->sites.count; id++) {
            const struct site_row *site = &profile->sites.items[id];
            if ((site->region != id) != pass)
                continue;
            int32_t key[] = {profile->processes.items[site->process].run,
                             site->kind,
                             site->level,
                             site->location,
                             site->file,
                             site->line,
                             pass ? tree->first_sites[site->region] : NO_ID};
            bool added;
            int32_t at = index_add(&keys, key, sizeof key, &added);
            if (added)
                VECTOR_PUSH(&firsts, id);
            bool is_own = profile->sites.items[firsts.items[at]].process == site->process;
            tree->first_sites[id] = is_own ? id : firsts.items[at];
        }
    }
}

void process_tree_init(struct process_tree *tree, const struct filter *filter, struct pool *pool)
{
    const struct profile *profile = filter->profile;
    *tree = (struct process_tree){
        .runs = pool_zeroed(pool, profile->runs.count, sizeof *tree->runs),
        .processes = pool_zeroed(pool, profile->processes.count, sizeof *tree->processes),
        .in_team = pool_zeroed(pool, profile->threads.count, sizeof(bool)),
        .first_sites = pool_zeroed(pool, profile->sites.count, sizeof(row_id)),
        .region_weights = pool_zeroed(pool, profile->sites.count, sizeof(double)),
    };
    find_main_processes(tree, filter);
    choose_threads(tree, profile);
    divide_wall_time(tree, filter);
    match_sites(tree, profile);
    for (size_t id = 0; id < profile->sites.count; id++)
        tree->region_weights[id] = 1;
    for (row_id id = 0; (size_t)id < profile->runs.count; id++) {
        tree->runs[id].side_by_side = 1;
        if (tree->runs[id].main_processes > 1)
            weigh_regions(tree, filter, id);
    }
}
