#include "query/processes.h"

#include "base/index.h"
#include "base/memory.h"
#include "protocol/sites.h"

#include <math.h>

// A parent spends a little of its child's life on a CPU, starting and reaping it.
static const double CHILD_LIFE_MARGIN = 1.1;

// The beginning (+1) or end (-1) of something that a process did.
struct process_edge {
    row_id run, process;
    double at;
    int change;
};

typedef VECTOR(struct process_edge) edge_list;

static void add_edges(edge_list *edges, const struct profile *profile, row_id process, double from,
                      double to)
{
    if (!(to > from))
        return;
    row_id run = profile->processes.items[process].run;
    VECTOR_PUSH(edges, (struct process_edge){run, process, from, 1});
    VECTOR_PUSH(edges, (struct process_edge){run, process, to, -1});
}

static int earlier_first(const void *left, const void *right)
{
    const struct process_edge *a = left, *b = right;
    if (a->run != b->run)
        return ORDER(a->run, b->run);
    return a->at != b->at ? ORDER(a->at, b->at) : ORDER(a->change, b->change);
}

static void find_main_processes(struct processes *processes, const struct profile *profile)
{
    struct process_role *roles = processes->roles;
    VECTOR_EACH (row, &profile->region_stats)
        roles[profile->sites.items[row->site].process].is_main = true;
    for (size_t id = 0; id < profile->runs.count; id++)
        processes->runs[id] = (struct run_span){.began_s = NAN, .ended_s = NAN, .side_by_side = 1};
    for (row_id id = 0; (size_t)id < profile->processes.count; id++) {
        const struct process_row *process = &profile->processes.items[id];
        struct run_span *run = &processes->runs[process->run];
        roles[id].is_main |= profile->runs.items[process->run].lead_process == id;
        roles[id].serial_site = NO_ID;
        run->main_processes += roles[id].is_main;
        run->began_s = fmin(run->began_s, process->began_s);
        run->ended_s = fmax(run->ended_s, process->ended_s);
    }
    VECTOR_EACH (site, &profile->sites)
        if (site->kind == SITE_SERIAL)
            roles[site->process].serial_site = (row_id)(site - profile->sites.items);
    VECTOR_EACH (row, &profile->ledger) {
        row_id id = profile->threads.items[row->thread].process;
        const struct process_row *process = &profile->processes.items[id];
        roles[id].is_measured = process->method != PROCESS_NO_LEDGER || !*process->runtime;
    }
}

// A library's own threads, such as MPI's, sleep through the run. They stay out wherever the profile
// shows which threads are the program's: those in teams, or else those that call MPI or use a
// device.
static void choose_threads(struct processes *processes, const struct profile *profile)
{
    enum { UNKNOWN, CALLS_OUT, IN_TEAM };
    SCOPED(free_pointer) uint8_t *standings = memory_zeroed(profile->threads.count, 1);
    SCOPED(free_pointer) uint8_t *highest = memory_zeroed(profile->processes.count, 1);
    VECTOR_EACH (row, &profile->ledger)
        if (row->time_s[STATE_MPI] > 0 || row->time_s[STATE_DEVICE] > 0)
            standings[row->thread] = CALLS_OUT;
    VECTOR_EACH (thread, &profile->threads) {
        uint8_t *standing = &standings[thread - profile->threads.items];
        *standing = thread->in_team ? IN_TEAM : *standing;
        highest[thread->process] = GREATER(highest[thread->process], *standing);
    }
    VECTOR_EACH (thread, &profile->threads) {
        size_t id = thread - profile->threads.items;
        struct process_role *role = &processes->roles[thread->process];
        double running_s = fmax(thread->cpu_s, 0) + fmax(thread->preempted_s, 0);
        role->running_s += running_s;
        // A helper's thread that mostly sleeps is waiting for the others, as a shell does.
        processes->in_team[id] = role->is_main ? standings[id] == highest[thread->process]
                                               : 2 * running_s > thread_lifetime_s(thread);
    }
}

// The most team threads of each process that were alive at once, among the chosen ones unless that
// is NULL. The caller frees the result.
static int *count_threads(const struct processes *processes, const struct profile *profile,
                          const bool *chosen)
{
    SCOPED(vector_deinit) edge_list edges = {0};
    VECTOR_EACH (thread, &profile->threads) {
        size_t id = thread - profile->threads.items;
        if (processes->in_team[id] && (!chosen || chosen[id]))
            add_edges(&edges, profile, thread->process, thread->began_s, thread->ended_s);
    }
    VECTOR_SORT(&edges, earlier_first);
    SCOPED(free_pointer) int *alive = memory_zeroed(profile->processes.count, sizeof *alive);
    int *most = memory_zeroed(profile->processes.count, sizeof *most);
    VECTOR_EACH (edge, &edges) {
        alive[edge->process] += edge->change;
        most[edge->process] = GREATER(most[edge->process], alive[edge->process]);
    }
    // A lane has counted even while it was vacant, so the agent's own count is the closer bound.
    VECTOR_EACH (thread, &profile->threads) {
        int counted = profile->processes.items[thread->process].most_team_threads;
        if (thread->earlier_threads > 0 && counted > 0)
            most[thread->process] = LESSER(most[thread->process], counted);
    }
    return most;
}

// What dividing the wall time needs to know about a process.
struct family_member {
    row_id waiter;    // The process that waits for it, or NO_ID.
    int children;     // The living processes that it waits for.
    size_t last_turn; // One more than the position of its latest turn; 0 before the first.
    double blocked_s; // Outside regions.
    double busy_share, active_s, own_s;
};

// The caller frees the result.
static struct family_member *find_waiters(const struct processes *processes,
                                          const struct profile *profile)
{
    struct family_member *family = memory_zeroed(profile->processes.count, sizeof *family);
    VECTOR_EACH (row, &profile->off_cpu)
        if (row->state == STATE_WORK && processes->in_team[row->thread] &&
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
        bool waits = forker != NO_ID && (!processes->roles[forker].is_main ||
                                         life_s <= CHILD_LIFE_MARGIN * family[forker].blocked_s);
        family[id].waiter = waits ? forker : NO_ID;
        family[id].busy_share = processes->roles[id].running_s / life_s;
    }
    return family;
}

// Of the helpers that are alive together, the run is waiting for the busiest one without children.
// Those that only wait differ by chance in what starting them cost, so there it is the latest one.
static bool holds_up_more(const struct family_member *one, const struct family_member *other)
{
    const double waiting_share = 0.05;
    if (!one->children != !other->children)
        return !one->children;
    if (one->busy_share < waiting_share && other->busy_share < waiting_share)
        return one > other; // The family is in the order of the processes' starts.
    return one->busy_share > other->busy_share;
}

static void add_turn(struct processes *processes, struct family_member *family, struct turn turn)
{
    size_t *last = &family[turn.process].last_turn;
    struct turn *before = *last ? &processes->turns.items[*last - 1] : NULL;
    if (before && before->to_s == turn.from_s && before->kind == turn.kind &&
        before->sharers == turn.sharers) {
        before->to_s = turn.to_s;
        return;
    }
    VECTOR_PUSH(&processes->turns, turn);
    *last = processes->turns.count;
}

// Shares out an interval in which no process began or ended. `unowned` is its turn if no process is
// alive.
static void divide_interval(struct processes *processes, struct family_member *family,
                            const row_id *alive, size_t count, struct turn unowned)
{
    int active = 0;
    row_id helper = NO_ID;
    for (size_t at = 0; at < count; at++) {
        if (processes->roles[alive[at]].is_main)
            active += !family[alive[at]].children;
        else if (helper == NO_ID || holds_up_more(&family[alive[at]], &family[helper]))
            helper = alive[at];
    }
    double from_s = unowned.from_s, to_s = unowned.to_s;
    for (size_t at = 0; at < count; at++) {
        row_id id = alive[at];
        struct process_role *role = &processes->roles[id];
        if (!role->is_main) {
            role->apart_s += active ? 0 : to_s - from_s;
        } else if (family[id].children) {
            role->waiting_s += to_s - from_s;
            add_turn(processes, family, (struct turn){id, TURN_WAITING, 1, from_s, to_s});
        } else {
            family[id].own_s += (to_s - from_s) / active;
            family[id].active_s += to_s - from_s;
            add_turn(processes, family, (struct turn){id, TURN_MAIN, active, from_s, to_s});
        }
    }
    if (helper != NO_ID)
        unowned.process = helper;
    if (!active)
        add_turn(processes, family, unowned);
}

static void divide_wall_time(struct processes *processes, const struct profile *profile)
{
    SCOPED(free_pointer) struct family_member *family = find_waiters(processes, profile);
    SCOPED(vector_deinit) edge_list edges = {0};
    VECTOR_EACH (process, &profile->processes)
        add_edges(&edges, profile, (row_id)(process - profile->processes.items), process->began_s,
                  process->ended_s);
    VECTOR_SORT(&edges, earlier_first);
    SCOPED(vector_deinit) VECTOR(row_id) alive = {0};
    VECTOR_EACH (edge, &edges) {
        if (edge > edges.items && edge[-1].run == edge->run && edge[-1].at < edge->at)
            divide_interval(processes, family, alive.items, alive.count,
                            (struct turn){profile->runs.items[edge->run].lead_process, TURN_HELPER,
                                          1, edge[-1].at, edge->at});
        if (family[edge->process].waiter != NO_ID)
            family[family[edge->process].waiter].children += edge->change;
        if (edge->change > 0)
            VECTOR_PUSH(&alive, edge->process);
        for (size_t at = 0; edge->change < 0 && at < alive.count; at++)
            if (alive.items[at] == edge->process)
                alive.items[at] = alive.items[--alive.count];
    }
    for (size_t id = 0; id < profile->processes.count; id++) {
        struct process_role *role = &processes->roles[id];
        role->weight = family[id].active_s > 0 ? family[id].own_s / family[id].active_s : 1;
        if (family[id].blocked_s > 0)
            role->waiting_share = fmin(role->waiting_s / family[id].blocked_s, 1);
    }
}

static bool is_inside_a_region(const struct profile *profile, const struct snapshot_row *row,
                               row_id run)
{
    return profile->processes.items[profile->threads.items[row->thread].process].run == run &&
           row->state != STATE_IDLE && profile->sites.items[row->site].level > 0;
}

// Returns, for each snapshot of the run and one more, the sum of 1/k over the snapshots before it
// at which k processes were inside regions. The caller frees the result.
static double *count_side_by_side(struct processes *processes, const struct profile *profile,
                                  row_id id)
{
    struct run_span *run = &processes->runs[id];
    SCOPED(vector_deinit) edge_list edges = {0};
    VECTOR_EACH (row, &profile->snapshots)
        if (is_inside_a_region(profile, row, id))
            add_edges(&edges, profile, profile->threads.items[row->thread].process, row->first,
                      row->first + row->count);
    VECTOR_SORT(&edges, earlier_first);
    SCOPED(free_pointer) int *inside = memory_zeroed(profile->processes.count, sizeof *inside);
    size_t snapshots = edges.count ? (size_t)edges.items[edges.count - 1].at : 0;
    double *sums = memory_zeroed(snapshots + 1, sizeof *sums);
    int open = 0, threads = 0;
    size_t next = 0;
    for (size_t snapshot = 0; snapshot < snapshots; snapshot++) {
        for (; edges.items[next].at <= (double)snapshot; next++) {
            const struct process_edge *edge = &edges.items[next];
            int change = (inside[edge->process] + edge->change > 0) - (inside[edge->process] > 0);
            inside[edge->process] += edge->change;
            open += change;
            threads += change * processes->roles[edge->process].threads;
        }
        if (open > 1) {
            run->side_by_side = GREATER(run->side_by_side, open);
            run->side_by_side_threads = GREATER(run->side_by_side_threads, threads);
        }
        sums[snapshot + 1] = sums[snapshot] + 1.0 / GREATER(open, 1);
    }
    return sums;
}

static bool is_in_run(const struct profile *profile, row_id site, row_id run)
{
    return profile->processes.items[profile->sites.items[site].process].run == run;
}

// Only the snapshots say when the regions of different processes were open together.
static void weigh_regions(struct processes *processes, const struct profile *profile, row_id run)
{
    SCOPED(free_pointer) double *sums = count_side_by_side(processes, profile, run);
    if (processes->runs[run].side_by_side < 2)
        return;
    SCOPED(free_pointer) double *seen = memory_zeroed(profile->sites.count, sizeof *seen);
    SCOPED(free_pointer) double *weighed = memory_zeroed(profile->sites.count, sizeof *weighed);
    VECTOR_EACH (row, &profile->snapshots) {
        if (!is_inside_a_region(profile, row, run))
            continue;
        row_id region = profile->sites.items[row->site].region;
        seen[region] += row->count;
        weighed[region] += sums[row->first + row->count] - sums[row->first];
    }
    double *weights = processes->region_weights, parallel_s = 0;
    for (row_id site = 0; (size_t)site < profile->sites.count; site++)
        if (is_in_run(profile, site, run))
            weights[site] = seen[site] > 0
                                ? weighed[site] / seen[site]
                                : processes->roles[profile->sites.items[site].process].weight;

    // How far the regions overlap is an estimate, but the run's length is not.
    VECTOR_EACH (row, &profile->region_stats)
        parallel_s += is_in_run(profile, row->site, run) ? row->share_s * weights[row->site] : 0;
    double elapsed_s = processes->runs[run].ended_s - processes->runs[run].began_s;
    for (row_id site = 0; (size_t)site < profile->sites.count; site++)
        if (is_in_run(profile, site, run) && parallel_s > elapsed_s)
            weights[site] *= elapsed_s / parallel_s;
}

// Regions come first, since a construct is told apart by the region that it was reached from.
static void match_sites(struct processes *processes, const struct profile *profile)
{
    SCOPED(index_deinit) struct index keys = {0};
    SCOPED(vector_deinit) VECTOR(row_id) firsts = {0};
    for (int pass = 0; pass < 2; pass++) {
        for (row_id id = 0; (size_t)id < profile->sites.count; id++) {
            const struct site_row *site = &profile->sites.items[id];
            if ((site->region != id) != pass || site->same_as != NO_ID)
                continue;
            int32_t key[] = {profile->processes.items[site->process].run,
                             site->kind,
                             site->level,
                             site->location,
                             site->file,
                             site->line,
                             pass ? processes->first_sites[site->region] : NO_ID};
            bool added;
            int32_t at = index_add(&keys, key, sizeof key, &added);
            if (added)
                VECTOR_PUSH(&firsts, id);
            bool is_own = profile->sites.items[firsts.items[at]].process == site->process;
            processes->first_sites[id] = is_own ? id : firsts.items[at];
        }
        for (row_id id = 0; (size_t)id < profile->sites.count; id++)
            if (profile->sites.items[id].same_as != NO_ID)
                processes->first_sites[id] =
                    processes->first_sites[profile->sites.items[id].same_as];
    }
}

// The levels fall along the way, so following these never goes in a circle.
static void find_enclosing_regions(struct processes *processes, const struct profile *profile)
{
    const struct site_row *sites = profile->sites.items;
    for (size_t id = 0; id < profile->sites.count; id++)
        processes->enclosing_regions[id] = NO_ID;
    VECTOR_EACH (row, &profile->region_stats)
        if (sites[row->outer].level > 0 && sites[row->outer].level < sites[row->site].level)
            processes->enclosing_regions[row->site] = row->outer;
}

static void size_teams(struct processes *processes, const struct profile *profile)
{
    for (size_t id = 0; id < profile->processes.count; id++) {
        const struct process_role *role = &processes->roles[id];
        struct run_span *run = &processes->runs[profile->processes.items[id].run];
        if (role->is_main)
            run->kept_threads = GREATER(run->kept_threads, role->kept_threads);
    }
    for (size_t id = 0; id < profile->runs.count; id++) {
        struct run_span *run = &processes->runs[id];
        row_id lead = profile->runs.items[id].lead_process;
        if (lead == NO_ID || !processes->roles[lead].threads)
            continue;
        // Where --thread leaves part of each team, the teams that ran side by side shrink alike.
        double kept = fmin((double)run->kept_threads / processes->roles[lead].threads, 1);
        run->kept_threads =
            GREATER(run->kept_threads, (int)lround(run->side_by_side_threads * kept));
    }
}

// A helper's work is useful while no main process runs, on at most as many threads as a team has.
static void weigh_helpers(struct processes *processes, const struct profile *profile)
{
    SCOPED(free_pointer) double *room_s = memory_zeroed(profile->runs.count, sizeof *room_s);
    SCOPED(free_pointer) double *work_s = memory_zeroed(profile->runs.count, sizeof *work_s);
    VECTOR_EACH (turn, &processes->turns) {
        row_id run = profile->processes.items[turn->process].run;
        if (turn->kind == TURN_HELPER)
            room_s[run] += (turn->to_s - turn->from_s) * processes->runs[run].kept_threads;
    }
    for (size_t id = 0; id < profile->processes.count; id++) {
        struct process_role *role = &processes->roles[id];
        role->useful_share = 1;
        if (role->is_main)
            continue;
        role->useful_share = fmin(role->apart_s * GREATER(role->threads, 1) / role->running_s, 1);
        work_s[profile->processes.items[id].run] += role->useful_share * role->running_s;
    }
    for (size_t id = 0; id < profile->processes.count; id++) {
        row_id run = profile->processes.items[id].run;
        if (!processes->roles[id].is_main && work_s[run] > room_s[run])
            processes->roles[id].useful_share *= room_s[run] / work_s[run];
    }
}

void processes_init(struct processes *processes, const struct filter *filter)
{
    const struct profile *profile = filter->profile;
    *processes = (struct processes){0};
    struct pool *pool = &processes->pool;
    processes->runs = pool_zeroed(pool, profile->runs.count, sizeof *processes->runs);
    processes->roles = pool_zeroed(pool, profile->processes.count, sizeof *processes->roles);
    processes->in_team = pool_zeroed(pool, profile->threads.count, sizeof(bool));
    processes->first_sites = pool_zeroed(pool, profile->sites.count, sizeof(row_id));
    processes->enclosing_regions = pool_zeroed(pool, profile->sites.count, sizeof(row_id));
    processes->region_weights = pool_zeroed(pool, profile->sites.count, sizeof(double));

    find_main_processes(processes, profile);
    choose_threads(processes, profile);
    SCOPED(free_pointer) int *threads = count_threads(processes, profile, NULL);
    SCOPED(free_pointer) int *kept_threads = count_threads(processes, profile, filter->threads);
    for (size_t id = 0; id < profile->processes.count; id++) {
        processes->roles[id].threads = threads[id];
        processes->roles[id].kept_threads = kept_threads[id];
    }
    divide_wall_time(processes, profile);
    match_sites(processes, profile);
    find_enclosing_regions(processes, profile);
    for (size_t id = 0; id < profile->sites.count; id++)
        processes->region_weights[id] = 1;
    for (row_id id = 0; (size_t)id < profile->runs.count; id++)
        if (processes->runs[id].main_processes > 1)
            weigh_regions(processes, profile, id);
    size_teams(processes, profile);
    weigh_helpers(processes, profile);
}

void processes_deinit(struct processes *processes)
{
    vector_deinit(&processes->turns);
    pool_deinit(&processes->pool);
}

bool processes_take_part(const struct processes *processes, const struct filter *filter,
                         row_id thread)
{
    row_id process = filter->profile->threads.items[thread].process;
    return filter->threads[thread] &&
           (processes->in_team[thread] || !processes->roles[process].is_main);
}
