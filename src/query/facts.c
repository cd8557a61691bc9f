#include "query/facts.h"

#include "base/memory.h"
#include "protocol/arena.h"
#include "protocol/sites.h"
#include "query/machine_wait.h"
#include "query/work_mix.h"

#include <math.h>

// The instances of one region with one team size. Gain is worked out for each of these.
struct team_total {
    row_id region;
    int32_t size;
    double elapsed_s, parallel_s;
    double booked_s, lost_s; // Thread time, whatever the filter.
};

struct fact_writer {
    struct facts *facts;
    const struct profile *profile;
    const struct filter *filter;
    const struct processes *processes;
    struct index team_index;
    VECTOR(struct team_total) teams;
    struct pool pool;
};

static void fact_writer_deinit(struct fact_writer *writer)
{
    index_deinit(&writer->team_index);
    vector_deinit(&writer->teams);
    pool_deinit(&writer->pool);
}

int32_t facts_find_entry(const struct facts *facts, row_id thread, row_id site, int state)
{
    row_id key[] = {thread, site};
    int32_t at = index_find(&facts->threads_at_sites, key, sizeof key);
    return at == INDEX_ABSENT ? NO_ID : facts->entry_ids.items[at].by_state[state] - 1;
}

static int32_t entry_for(struct facts *facts, row_id thread, row_id site, int state)
{
    row_id key[] = {thread, site};
    bool added;
    int32_t at = index_add(&facts->threads_at_sites, key, sizeof key, &added);
    if (added)
        (void)VECTOR_ADD(&facts->entry_ids);
    int32_t *id = &facts->entry_ids.items[at].by_state[state];
    if (!*id) {
        VECTOR_PUSH(&facts->entries,
                    (struct entry){.thread = thread, .site = site, .state = state});
        *id = (int32_t)facts->entries.count;
    }
    return *id - 1;
}

static void add_machine_waits(struct facts *facts)
{
    const struct profile *profile = facts->profile;
    SCOPED(free_pointer) double *waits = machine_wait_by_snapshot_row(profile);
    SCOPED(free_pointer) double *seen = memory_zeroed(facts->entries.count, sizeof *seen);
    for (size_t row = 0; row < profile->snapshots.count; row++) {
        seen[facts->snapshot_entries[row]] += profile->snapshots.items[row].count;
        facts->entries.items[facts->snapshot_entries[row]].machine_wait_s += waits[row];
    }
    VECTOR_EACH (entry, &facts->entries)
        if (entry->machine_wait_s > 0)
            entry->machine_wait_s *= entry->time_s / seen[entry - facts->entries.items];
}

static void add_work_mixes(struct facts *facts)
{
    const struct profile *profile = facts->profile;
    SCOPED(free_pointer) int32_t *entries = memory_zeroed(profile->samples.count, sizeof *entries);
    VECTOR_EACH (sample, &profile->samples)
        entries[sample - profile->samples.items] =
            sample->state == STATE_WORK && sample->kind != SAMPLE_EVENT
                ? facts_find_entry(facts, sample->thread, sample->site, STATE_WORK)
                : NO_ID;
    work_mixes_add(facts, entries);
}

static void add_entries(struct facts *facts)
{
    const struct profile *profile = facts->profile;
    VECTOR_EACH (row, &profile->ledger) {
        for (int state = 0; state < STATE_COUNT; state++) {
            if (!(row->time_s[state] > 0))
                continue;
            int32_t id = entry_for(facts, row->thread, row->site, state);
            facts->entries.items[id].time_s += row->time_s[state];
        }
    }
    VECTOR_EACH (row, &profile->off_cpu) {
        int32_t id = entry_for(facts, row->thread, row->site, row->state);
        facts->entries.items[id].preempted_s += fmax(row->preempted_s, 0);
        facts->entries.items[id].blocked_s += fmax(row->blocked_s, 0);
    }
    facts->snapshot_entries = memory_zeroed(profile->snapshots.count, sizeof(int32_t));
    VECTOR_EACH (row, &profile->snapshots)
        facts->snapshot_entries[row - profile->snapshots.items] =
            entry_for(facts, row->thread, row->site, row->state);

    // The kernel's clocks and the ledger's differ a little, but a part cannot exceed its whole.
    VECTOR_EACH (entry, &facts->entries) {
        double off_cpu_s = entry->preempted_s + entry->blocked_s;
        if (off_cpu_s > entry->time_s) {
            entry->preempted_s *= entry->time_s / off_cpu_s;
            entry->blocked_s *= entry->time_s / off_cpu_s;
        }
    }
    add_machine_waits(facts);
    add_work_mixes(facts);
}

static struct team_total *team_for(struct fact_writer *writer, row_id region, int32_t size)
{
    int32_t key[] = {region, size};
    bool added;
    int32_t id = index_add(&writer->team_index, key, sizeof key, &added);
    if (added)
        VECTOR_PUSH(&writer->teams,
                    (struct team_total){.region = region, .size = GREATER(size, 1)});
    return &writer->teams.items[id];
}

static double parallel_time_of(const struct fact_writer *writer, const struct region_stats_row *row)
{
    bool is_outermost = writer->profile->sites.items[row->site].level == 1;
    return is_outermost ? row->share_s * writer->processes->region_weights[row->site] : 0;
}

static void add_teams(struct fact_writer *writer)
{
    const struct profile *profile = writer->profile;
    VECTOR_EACH (row, &profile->region_stats) {
        struct team_total *team = team_for(writer, row->site, row->team_size);
        team->elapsed_s += row->elapsed_s;
        team->parallel_s += parallel_time_of(writer, row);
    }
    VECTOR_EACH (row, &profile->ledger) {
        struct team_total *team =
            team_for(writer, profile->sites.items[row->site].region, row->team_size);
        team->booked_s += row->nested_s + row->absent_s;
        team->lost_s += row->absent_s;
        for (int state = 0; state < STATE_COUNT; state++) {
            team->booked_s += row->time_s[state];
            team->lost_s += state_is_loss(state) ? row->time_s[state] : 0;
        }
    }
}

// A fact about a site as a whole, which follows its region in time and in code.
static struct fact fact_at(const struct fact_writer *writer, row_id site)
{
    const struct site_row *row = &writer->profile->sites.items[site];
    int32_t basis = basis_of_region(writer->facts, row->region);
    return (struct fact){.at = {row->process, NO_ID, site, NO_ID, NO_ID, NO_ID, NO_ID},
                         .time_basis = basis,
                         .stack_basis = basis,
                         .part_basis = NO_ID};
}

static void add_fact(struct fact_writer *writer, struct fact fact, enum measure_kind measure,
                     double value)
{
    const struct filter *filter = writer->filter;
    bool passes = filter->processes[fact.process] &&
                  (fact.site == NO_ID || filter->sites[fact.site]) &&
                  (fact.state == NO_ID || filter->states[fact.state]);
    if (value == 0 || !passes)
        return;
    fact.measure = measure;
    fact.value = value;
    VECTOR_PUSH(&writer->facts->rows, fact);
}

// Adds thread time in a state, and in a region the gain that removing it would bring.
static void add_time(struct fact_writer *writer, const struct team_total *team, struct fact fact,
                     enum thread_state state, double time_s)
{
    if (!(time_s > 0))
        return;
    fact.state = state;
    add_fact(writer, fact, MEASURE_TIME, time_s);
    if (!state_is_loss(state) || writer->profile->sites.items[team->region].kind != SITE_REGION)
        return;

    // If threads booked more than the region lasted, the losses give way, so that gain remains
    // elapsed time less the mean thread's work.
    double excess_s = team->booked_s - team->size * team->elapsed_s;
    double kept = excess_s > 0 ? fmax(1 - excess_s / team->lost_s, 0) : 1;
    double gain_s = kept * time_s / team->size;
    add_fact(writer, fact, MEASURE_GAIN, gain_s);
    if (team->elapsed_s > 0)
        add_fact(writer, fact, MEASURE_RUN_GAIN, gain_s * team->parallel_s / team->elapsed_s);
}

static int32_t add_span(struct fact_writer *writer, double from_s, double to_s)
{
    VECTOR_PUSH(&writer->facts->spans, (struct span){from_s, to_s});
    return basis_of_span(writer->facts, writer->facts->spans.count - 1);
}

// `first` is MEASURE_PART or MEASURE_USEFUL_PART.
static void add_parts(struct fact_writer *writer, struct fact fact, enum measure_kind first,
                      const struct entry *entry, double share)
{
    for (int part = PART_COMPUTING + 1; entry->mix != NO_ID && part < WORK_PART_COUNT; part++) {
        fact.part_basis = basis_of_part(entry, part);
        add_fact(writer, fact, first + part,
                 share * writer->facts->mixes.items[entry->mix].time_s[part]);
    }
}

// A helper's blocked time is not useful, so its other parts divide what is.
static void add_helper_work(struct fact_writer *writer, struct fact fact, const struct entry *entry,
                            double useful_s)
{
    add_fact(writer, fact, MEASURE_USEFUL, useful_s);
    if (entry->mix == NO_ID || !(useful_s > 0))
        return;
    const double *parts_s = writer->facts->mixes.items[entry->mix].time_s;
    for (int part = PART_COMPUTING + 1; part < WORK_PART_COUNT; part++)
        if (part != PART_BLOCKED)
            add_fact(writer, fact, MEASURE_USEFUL_PART + part,
                     useful_s * parts_s[part] / (entry->time_s - parts_s[PART_BLOCKED]));
}

// A helper's work is useful only while it runs, and only where no main process does. A main
// process's is useful except while it waits for a child.
static void add_useful_work(struct fact_writer *writer, struct fact fact, const struct entry *entry,
                            double part)
{
    if (!processes_take_part(writer->processes, writer->filter, fact.thread))
        return;
    const struct process_role *role = &writer->processes->roles[fact.process];
    double time_s = part * entry->time_s, blocked_s = part * entry->blocked_s;
    add_fact(writer, fact, MEASURE_USEFUL_PREEMPTED,
             part * entry->preempted_s * role->useful_share);
    if (!role->is_main) {
        add_helper_work(writer, fact, entry, (time_s - blocked_s) * role->useful_share);
        return;
    }

    bool is_serial = writer->profile->sites.items[fact.site].level == 0;
    double waiting_s = is_serial ? blocked_s * role->waiting_share : 0;
    add_fact(writer, fact, MEASURE_USEFUL, time_s);
    add_fact(writer, fact, MEASURE_USEFUL_BLOCKED, blocked_s - waiting_s);
    add_parts(writer, fact, MEASURE_USEFUL_PART, entry, part);
    if (!(waiting_s > 0))
        return;
    VECTOR_EACH (turn, &writer->processes->turns) {
        if (turn->process != fact.process || turn->kind != TURN_WAITING)
            continue;
        fact.time_basis = add_span(writer, turn->from_s, turn->to_s);
        double turn_s = waiting_s * (turn->to_s - turn->from_s) / role->waiting_s;
        add_fact(writer, fact, MEASURE_USEFUL, -turn_s);
        add_fact(writer, fact, MEASURE_USEFUL_PART + PART_BLOCKED, -turn_s);
    }
}

static void add_states(struct fact_writer *writer, const struct team_total *team, struct fact fact,
                       const struct ledger_row *row)
{
    for (int state = 0; state < STATE_COUNT; state++) {
        if (!(row->time_s[state] > 0))
            continue;
        int32_t id = facts_find_entry(writer->facts, row->thread, row->site, state);
        const struct entry *entry = &writer->facts->entries.items[id];
        double part = row->time_s[state] / entry->time_s;
        fact.state = state;
        fact.time_basis = fact.stack_basis = id;
        add_time(writer, team, fact, state, row->time_s[state]);
        add_fact(writer, fact, MEASURE_PREEMPTED, part * entry->preempted_s);
        add_fact(writer, fact, MEASURE_BLOCKED, part * entry->blocked_s);
        add_fact(writer, fact, MEASURE_MACHINE_WAIT, part * entry->machine_wait_s);
        add_parts(writer, fact, MEASURE_PART, entry, part);
        if (state == STATE_WORK)
            add_useful_work(writer, fact, entry, part);
    }
}

static double count_or_nan(int64_t count)
{
    return count < 0 ? NAN : (double)count;
}

static double timed_calls(const struct ledger_row *row)
{
    return fmax((double)row->count + (double)row->chunks - (double)row->untimed, 0);
}

// The agent's cost is known for each thread, and is shared out by the calls that it timed.
static double *agent_cost_of_a_call(struct fact_writer *writer)
{
    const struct profile *profile = writer->profile;
    double *costs_s = pool_zeroed(&writer->pool, profile->threads.count, sizeof *costs_s);
    VECTOR_EACH (row, &profile->ledger)
        costs_s[row->thread] += timed_calls(row);
    VECTOR_EACH (thread, &profile->threads) {
        double *cost_s = &costs_s[thread - profile->threads.items];
        *cost_s = (double)thread->transitions *
                  profile->processes.items[thread->process].transition_cost_s / fmax(*cost_s, 1);
    }
    return costs_s;
}

static void add_ledger_row(struct fact_writer *writer, const struct ledger_row *row,
                           double call_cost_s)
{
    row_id region = writer->profile->sites.items[row->site].region;
    const struct team_total *team = team_for(writer, region, row->team_size);
    struct fact fact = fact_at(writer, row->site);
    fact.position = row->position;
    add_time(writer, team, fact, STATE_WORK, row->nested_s);
    add_time(writer, team, fact, STATE_CREATION, row->absent_s);

    fact.thread = row->thread;
    add_fact(writer, fact, MEASURE_NESTED, row->nested_s);
    add_states(writer, team, fact, row);

    if (row->site != region)
        fact.time_basis = fact.stack_basis = basis_of_site(writer->facts, row->site);
#define ADD_COUNTER(id, name, ...) add_fact(writer, fact, MEASURE_##id, count_or_nan(row->name));
    SITE_COUNTERS(ADD_COUNTER)
#undef ADD_COUNTER
    add_fact(writer, fact, MEASURE_HELD, row->count < 0 ? NAN : row->held_s);
    add_fact(writer, fact, MEASURE_AGENT_COST, call_cost_s * timed_calls(row));
}

static void add_wall_time(struct fact_writer *writer, struct fact fact, enum measure_kind measure,
                          double time_s)
{
    row_id run = writer->profile->processes.items[fact.process].run;
    add_fact(writer, fact, measure, time_s);
    add_fact(writer, fact, MEASURE_CAPACITY, time_s * writer->processes->runs[run].kept_threads);
}

// A fact about a process's serial code, spread over the run as `time_basis` is.
static struct fact serial_fact(const struct fact_writer *writer, row_id process, int32_t time_basis)
{
    row_id site = writer->processes->roles[process].serial_site;
    struct fact fact = {.at = {process, NO_ID, NO_ID, NO_ID, NO_ID, NO_ID, NO_ID},
                        .stack_basis = NO_ID,
                        .part_basis = NO_ID};
    if (site != NO_ID)
        fact = fact_at(writer, site);
    fact.time_basis = time_basis;
    return fact;
}

// `is_kept` is false if no chosen thread took part. The region's time is then still not serial.
static void add_region_stats(struct fact_writer *writer, const struct region_stats_row *row,
                             bool is_kept)
{
    struct fact fact = fact_at(writer, row->site);
    double parallel_s = parallel_time_of(writer, row);
    if (is_kept) {
        add_fact(writer, fact, MEASURE_INSTANCES, count_or_nan(row->instances));
        add_fact(writer, fact, MEASURE_ELAPSED, row->elapsed_s);
        add_fact(writer, fact, MEASURE_SPAN, isnan(row->span_s) ? 0 : row->span_s);
        add_fact(writer, fact, MEASURE_SPAN_WORK, isnan(row->span_work_s) ? 0 : row->span_work_s);
        add_wall_time(writer, fact, MEASURE_PARALLEL, parallel_s);
    }
    if (parallel_s == 0)
        return;
    fact = serial_fact(writer, fact.process, fact.time_basis);
    add_wall_time(writer, fact, MEASURE_SERIAL, -parallel_s);
    add_fact(writer, fact, MEASURE_OWN_SERIAL, -row->share_s);
}

static void add_ledger(struct fact_writer *writer)
{
    const struct profile *profile = writer->profile;
    const bool *threads = writer->filter->threads;
    const double *call_costs_s = agent_cost_of_a_call(writer);
    bool *has_kept_thread = pool_zeroed(&writer->pool, profile->sites.count, sizeof(bool));
    VECTOR_EACH (row, &profile->ledger) {
        if (!threads[row->thread])
            continue;
        has_kept_thread[profile->sites.items[row->site].region] = true;
        add_ledger_row(writer, row, call_costs_s[row->thread]);
    }
    VECTOR_EACH (row, &profile->region_stats)
        add_region_stats(writer, row, has_kept_thread[row->site]);

    // What no thread booked is `other`. It is no thread's own, so choosing threads leaves it out.
    bool *lacks_threads = pool_zeroed(&writer->pool, profile->processes.count, sizeof(bool));
    VECTOR_EACH (thread, &profile->threads)
        lacks_threads[thread->process] |= !threads[thread - profile->threads.items];
    VECTOR_EACH (team, &writer->teams) {
        struct fact fact = fact_at(writer, team->region);
        if (has_kept_thread[team->region] && !lacks_threads[fact.process])
            add_time(writer, team, fact, STATE_OTHER,
                     team->size * team->elapsed_s - team->booked_s);
    }
}

static void add_turns(struct fact_writer *writer)
{
    VECTOR_EACH (turn, &writer->processes->turns) {
        if (turn->kind == TURN_WAITING)
            continue;
        double length_s = turn->to_s - turn->from_s;
        struct fact fact =
            serial_fact(writer, turn->process, add_span(writer, turn->from_s, turn->to_s));
        if (fact.site != NO_ID || !(writer->filter->parts & FILTER_SITES)) {
            add_wall_time(writer, fact, MEASURE_SERIAL, length_s / turn->sharers);
            add_fact(writer, fact, turn->kind == TURN_MAIN ? MEASURE_OWN_SERIAL : MEASURE_HELPER,
                     length_s);
        }
        fact.site = fact.stack_basis = NO_ID;
        add_fact(writer, fact, MEASURE_RUN_TIME, length_s / turn->sharers);
    }
}

void facts_init(struct facts *facts, const struct filter *filter, const struct processes *processes)
{
    *facts = (struct facts){.profile = filter->profile};
    add_entries(facts);
    SCOPED(fact_writer_deinit)
    struct fact_writer writer = {
        .facts = facts, .profile = filter->profile, .filter = filter, .processes = processes};
    add_teams(&writer);
    add_ledger(&writer);
    add_turns(&writer);
}

void facts_deinit(struct facts *facts)
{
    vector_deinit(&facts->rows);
    vector_deinit(&facts->entries);
    vector_deinit(&facts->mixes);
    vector_deinit(&facts->spans);
    free(facts->snapshot_entries);
    index_deinit(&facts->threads_at_sites);
    vector_deinit(&facts->entry_ids);
}
