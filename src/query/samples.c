#include "query/samples.h"

#include "base/keyed.h"
#include "base/memory.h"
#include "protocol/arena.h"
#include "query/estimates.h"
#include "query/shares.h"

#include <math.h>
#include <string.h>

// Less than this is rounding.
static const double LEAST_REMAINDER_S = 1e-6;

static const struct {
    enum measure_kind kind;
    const char *name, *title;
} named_measures[] = {
    {MEASURE_CPU, "cpu", "CPU time"},
    {MEASURE_TIME, "wall", "wall-clock thread time"},
    {MEASURE_BLOCKED, "blocked", "blocked time"},
    {MEASURE_IDLE_BLAME, "idle-blame", "idle blame"},
    {MEASURE_LOCK_BLAME, "lock-blame", "lock blame"},
};

struct error *measure_from_name(const struct profile *profile, const char *name,
                                struct measure *ret)
{
    SCOPED(pool_deinit) struct pool pool = {0};
    const char *known = "";
    for (size_t at = 0; at < COUNT_OF(named_measures); at++) {
        *ret = (struct measure){named_measures[at].kind, NO_ID};
        if (strcmp(name, named_measures[at].name) == 0)
            return NULL;
        known = pool_format(&pool, "%s%s%s", known, at ? ", " : "", named_measures[at].name);
    }
    VECTOR_EACH (event, &profile->events) {
        if (event->period == 0)
            continue;
        *ret = (struct measure){MEASURE_EVENT, event - profile->events.items};
        if (strcmp(name, event->name) == 0)
            return NULL;
        known = pool_format(&pool, "%s, %s", known, event->name);
    }
    return error_format("this profile has no clock '%s'; choose from %s, or sample an event with "
                        "`record --event`",
                        name, known);
}

const char *measure_name(const struct profile *profile, struct measure measure)
{
    for (size_t at = 0; at < COUNT_OF(named_measures); at++)
        if (named_measures[at].kind == measure.kind)
            return named_measures[at].name;
    return profile->events.items[measure.event].name;
}

const char *measure_title(const struct profile *profile, struct measure measure)
{
    for (size_t at = 0; at < COUNT_OF(named_measures); at++)
        if (named_measures[at].kind == measure.kind)
            return named_measures[at].title;
    return measure_name(profile, measure);
}

double amount_margin(struct amount part, struct amount whole)
{
    if (!(whole.value > 0))
        return 0;
    double share = fmin(part.value / whole.value, 1);
    double rest_variance = fmax(whole.variance - part.variance, 0);
    return MARGIN_SIGMAS *
           sqrt((1 - share) * (1 - share) * part.variance + share * share * rest_variance);
}

double amount_share(double value, struct amount whole)
{
    return value / whole.value;
}

double amount_share_margin(struct amount part, struct amount whole)
{
    return amount_share(amount_margin(part, whole), whole);
}

// The threads that were sampled at one site, in one state and bucket of time.
struct company {
    row_id last_thread;
    int32_t threads;
};

// A process's threads are sampled at the same instants, and those that are at one site may well be
// on one line. So their samples count as one: the variance is that of the instants. Gives by how
// much that multiplies each row's; the caller frees the result. A thread's rows are neighbours.
static int32_t *count_sampled_together(const struct profile *profile, const double *values)
{
    KEYED(struct company) companies = {0};
    int32_t *together = memory_zeroed(profile->samples.count, sizeof *together);
    for (size_t id = 0; id < profile->samples.count; id++) {
        const struct sample_row *sample = &profile->samples.items[id];
        if (!(values[id] > 0))
            continue;
        struct company *company = KEYED_AT(&companies, sample->site, sample->state, sample->bucket);
        company->threads += company->threads == 0 || company->last_thread != sample->thread;
        company->last_thread = sample->thread;
        together[id] = POSITION_IN(&companies, company);
    }
    for (size_t id = 0; id < profile->samples.count; id++) {
        const struct sample_row *sample = &profile->samples.items[id];
        row_id run = profile->processes.items[profile->threads.items[sample->thread].process].run;
        // No more threads run at once than there are CPUs.
        int32_t cpus = GREATER(profile->runs.items[run].allowed_cpus, 1);
        bool at_instants = values[id] > 0 && sample->kind != SAMPLE_EVENT;
        together[id] = at_instants ? LESSER(companies.items[together[id]].threads, cpus) : 1;
    }
    KEYED_DEINIT(&companies);
    return together;
}

static void add_samples(struct weights *weights, struct call_tree *tree,
                        const struct filter *filter, const struct estimates *estimates)
{
    const struct profile *profile = filter->profile;
    SCOPED(free_pointer) int32_t *together = count_sampled_together(profile, estimates->values);
    for (size_t id = 0; id < profile->samples.count; id++) {
        const struct sample_row *sample = &profile->samples.items[id];
        double value = estimates->values[id];
        if (!(value > 0))
            continue;
        struct sample_place place = tree ? tree->places[id] : (struct sample_place){NO_ID, NO_ID};
        int32_t node = place.node;
        // Blame is the code's, whichever mode it ran in; and an idle thread's stack is one frame.
        if (tree && sample->kind == SAMPLE_KERNEL && !measure_is_blame(weights->measure) &&
            (sample->state != STATE_IDLE || filter->frames == FRAMES_ALL))
            node = call_tree_label(tree, node, LABEL_KERNEL);
        *VECTOR_ADD(&weights->rows) =
            (struct weight){.node = node,
                            .code_node = place.node,
                            .library_call = place.library_call,
                            .thread = sample->thread,
                            .site = sample->site,
                            .state = sample->state,
                            .entry = estimates->entries ? estimates->entries[id] : NO_ID,
                            .in_focus = true,
                            .sample = sample,
                            .amount = {value, together[id] * estimate_variance(sample, value),
                                       (double)sample->count}};
    }
}

// An entry always gets a row, even an empty one, since a range may hold none of its samples.
static void add_remainders(struct weights *weights, struct call_tree *tree,
                           const struct facts *facts, const struct estimates *estimates)
{
    VECTOR_EACH (remainder, &estimates->remainders) {
        const struct entry *entry =
            remainder->entry == NO_ID ? NULL : &facts->entries.items[remainder->entry];
        if (!isfinite(remainder->value) || (!entry && remainder->value < LEAST_REMAINDER_S))
            continue;
        int32_t node = tree ? call_tree_label(tree, NO_ID, remainder->label) : NO_ID;
        *VECTOR_ADD(&weights->rows) = (struct weight){.node = node,
                                                      .code_node = node,
                                                      .library_call = NO_ID,
                                                      .thread = remainder->thread,
                                                      .site = entry ? entry->site : NO_ID,
                                                      .state = entry ? entry->state : NO_ID,
                                                      .entry = remainder->entry,
                                                      .in_focus = true,
                                                      .amount.value = remainder->value};
    }
}

static bool function_matches(const struct call_tree *tree, const struct stack_pattern *pattern,
                             const struct code_function *function)
{
    if (!pattern)
        return false;
    // A body's own name holds a file name, which "--focus heat" does not mean.
    return stack_pattern_matches(pattern, tree->functions.items[function->owner].name) ||
           stack_pattern_is(pattern, function->name);
}

static void apply_patterns(struct weights *weights, const struct filter *filter)
{
    enum { MATCHES_FOCUS = 1, MATCHES_IGNORE = 2 };
    const struct call_tree *tree = weights->tree;
    SCOPED(free_pointer) uint8_t *functions = memory_zeroed(tree->functions.count, 1);
    SCOPED(free_pointer) uint8_t *nodes = memory_zeroed(tree->nodes.count, 1);
    VECTOR_EACH (function, &tree->functions)
        functions[function - tree->functions.items] =
            (function_matches(tree, filter->focus, function) ? MATCHES_FOCUS : 0) |
            (function_matches(tree, filter->ignore, function) ? MATCHES_IGNORE : 0);
    VECTOR_EACH (node, &tree->nodes)
        nodes[node - tree->nodes.items] =
            functions[node->function] | (node->caller == NO_ID ? 0 : nodes[node->caller]);
    VECTOR_EACH (row, &weights->rows) {
        int matches = nodes[row->node];
        if (row->library_call != NO_ID)
            matches |= functions[row->library_call];
        row->in_focus = matches == (filter->focus ? MATCHES_FOCUS : 0);
    }
}

void weights_init(struct weights *weights, struct call_tree *tree, const struct filter *filter,
                  const struct facts *facts, struct measure measure)
{
    SCOPED(estimates_deinit) struct estimates estimates;
    estimates_init(&estimates, filter->profile, facts, measure);
    *weights = (struct weights){.tree = tree, .measure = measure, .measured = estimates.measured};
    size_t rows = estimates.remainders.count;
    for (size_t id = 0; id < filter->profile->samples.count; id++)
        rows += estimates.values[id] > 0;
    VECTOR_RESERVE(&weights->rows, rows);
    add_samples(weights, tree, filter, &estimates);
    add_remainders(weights, tree, facts, &estimates);
    if (filter->parts & FILTER_STACKS)
        apply_patterns(weights, filter);
    VECTOR_EACH (row, &weights->rows)
        amount_add(&weights->whole, row->amount);
    weights->unfiltered = weights->whole.value;
}

void weights_deinit(struct weights *weights)
{
    vector_deinit(&weights->rows);
}

bool weight_passes(const struct filter *filter, const struct weight *weight)
{
    if (weight->site == NO_ID)
        return filter->threads[weight->thread] && !(filter->parts & (FILTER_SITES | FILTER_STATES));
    return filter_keeps(filter, weight->thread, weight->site, weight->state);
}

struct span sample_span(const struct profile *profile, const struct sample_row *sample)
{
    const struct thread_row *thread = &profile->threads.items[sample->thread];
    double width_s = profile->runs.items[profile->processes.items[thread->process].run].bucket_s;
    return (struct span){fmax(sample->bucket * width_s, thread->began_s),
                         fmin((sample->bucket + 1) * width_s, thread->ended_s)};
}

// Keeps a share of the samples, each with its weight.
static void keep_share(struct amount *amount, double share)
{
    *amount =
        (struct amount){amount->value * share, amount->variance * share, amount->samples * share};
}

// A remainder that is part of no entry has no time, and so it is in no range.
static double share_in_range(const struct filter *filter, const struct weight *weight,
                             const double *time_shares)
{
    if (!(filter->parts & FILTER_TIME))
        return 1;
    if (weight->sample)
        return span_share(sample_span(filter->profile, weight->sample),
                          (struct span){filter->from_s, filter->to_s});
    return weight->entry == NO_ID ? 0 : time_shares[weight->entry];
}

int32_t weight_part_basis(const struct facts *facts, const struct weight *weight)
{
    if (!weight->sample || weight->entry == NO_ID)
        return NO_ID;
    return basis_of_part(&facts->entries.items[weight->entry],
                         sample_work_part(facts->profile, weight->sample));
}

// A part without samples follows the entry. The factors leave the sum of the parts as it is.
static void set_part_factors(double *factors, const struct work_mix *mix,
                             const struct evidence *samples)
{
    struct evidence all = {0}, time = {0};
    for (int part = 0; part < WORK_PART_COUNT; part++)
        evidence_add(&all, samples[part].seen, evidence_share(samples[part], 0));
    for (int part = 0; part < WORK_PART_COUNT; part++) {
        factors[part] = evidence_share(samples[part], evidence_share(all, 0));
        evidence_add(&time, mix->time_s[part], factors[part]);
    }
    for (int part = 0; part < WORK_PART_COUNT; part++)
        factors[part] = time.kept > 0 ? factors[part] * time.seen / time.kept : 1;
}

double *weights_part_factors(const struct weights *weights, const struct filter *filter,
                             const struct facts *facts)
{
    size_t count = facts->mixes.count * WORK_PART_COUNT;
    SCOPED(free_pointer) struct evidence *samples = memory_zeroed(count, sizeof *samples);
    VECTOR_EACH (row, &weights->rows) {
        int32_t basis = weight_part_basis(facts, row);
        if (basis != NO_ID)
            evidence_add(&samples[basis], row->amount.value,
                         row->in_focus ? share_in_range(filter, row, NULL) : 0);
    }
    double *factors = memory_zeroed(count, sizeof *factors);
    for (size_t at = 0; at < count; at += WORK_PART_COUNT)
        set_part_factors(&factors[at], &facts->mixes.items[at / WORK_PART_COUNT], &samples[at]);
    return factors;
}

static void keep_passing(struct weights *weights, const struct filter *filter,
                         const double *time_shares)
{
    if (!filter->parts)
        return;
    VECTOR_EACH (row, &weights->rows)
        keep_share(&row->amount,
                   weight_passes(filter, row) ? share_in_range(filter, row, time_shares) : 0);
}

static void drop_the_rest(struct weights *weights)
{
    size_t kept = 0;
    weights->whole = (struct amount){0};
    VECTOR_EACH (row, &weights->rows) {
        if (!row->in_focus || !(row->amount.value > 0))
            continue;
        amount_add(&weights->whole, row->amount);
        weights->rows.items[kept++] = *row;
    }
    weights->rows.count = kept;
}

void weights_narrow(struct weights *weights, const struct filter *filter)
{
    keep_passing(weights, filter, NULL);
    drop_the_rest(weights);
}

// Samples are placed in time more coarsely than entries, so an entry's rows are scaled to its time
// in the range. If it has none there, its remainder takes all.
static void fit_to_range(struct weights *weights, const struct filter *filter,
                         const struct facts *facts, const double *time_shares)
{
    SCOPED(free_pointer) double *sums_s = memory_zeroed(facts->entries.count, sizeof *sums_s);
    VECTOR_EACH (row, &weights->rows)
        if (row->entry != NO_ID)
            sums_s[row->entry] += row->amount.value;
    VECTOR_EACH (row, &weights->rows) {
        if (row->entry == NO_ID || !weight_passes(filter, row))
            continue;
        double time_s = facts->entries.items[row->entry].time_s * time_shares[row->entry];
        if (sums_s[row->entry] > 0) {
            double scale = time_s / sums_s[row->entry];
            row->amount.value *= scale;
            row->amount.variance *= scale * scale;
        } else if (!row->sample) {
            row->amount.value = time_s;
        }
    }
}

// Idle threads and a library's own threads say nothing about what the serial code was doing.
static bool shows_its_region(const struct filter *filter, const struct processes *processes,
                             const struct weight *row)
{
    return row->site != NO_ID && row->state != STATE_IDLE &&
           processes_take_part(processes, filter, row->thread);
}

// A remainder has no stack. It is taken to be in focus as far as the samples of its entry are, or
// else those of its region. An idle thread's stack is always the same, so that one is known.
static double *share_by_stacks(struct weights *weights, const struct filter *filter,
                               const struct facts *facts, const struct processes *processes)
{
    size_t count = basis_count(facts);
    SCOPED(free_pointer) struct evidence *sampled = memory_zeroed(count, sizeof *sampled);
    VECTOR_EACH (row, &weights->rows) {
        if (row->sample && row->entry != NO_ID)
            evidence_add(&sampled[row->entry], row->amount.value, row->in_focus);
        if (row->sample && shows_its_region(filter, processes, row))
            evidence_add_around(sampled, facts, processes, row->site, row->amount.value,
                                row->in_focus);
    }

    double *shares = memory_zeroed(count, sizeof *shares);
    SCOPED(free_pointer) struct evidence *all = memory_zeroed(count, sizeof *all);
    VECTOR_EACH (row, &weights->rows) {
        double share = row->in_focus;
        if (!row->sample && row->entry != NO_ID) {
            int32_t region = basis_of_region(facts, weight_region(facts->profile, row));
            if (row->state != STATE_IDLE)
                share = evidence_share(sampled[region], share);
            share = shares[row->entry] = evidence_share(sampled[row->entry], share);
        }
        if (shows_its_region(filter, processes, row))
            evidence_add_around(all, facts, processes, row->site, row->amount.value, share);
        keep_share(&row->amount, share);
        row->in_focus = true;
    }

    const struct site_row *sites = facts->profile->sites.items;
    for (row_id site = 0; (size_t)site < facts->profile->sites.count; site++) {
        double region = evidence_share(all[basis_of_region(facts, sites[site].region)], 0);
        shares[basis_of_region(facts, site)] = region;
        shares[basis_of_site(facts, site)] =
            evidence_share(all[basis_of_site(facts, site)], region);
    }
    return shares;
}

double *weights_narrow_time(struct weights *weights, const struct filter *filter,
                            const struct facts *facts, const struct processes *processes,
                            const double *time_shares)
{
    keep_passing(weights, filter, time_shares);
    if (time_shares)
        fit_to_range(weights, filter, facts, time_shares);
    double *shares =
        filter->parts & FILTER_STACKS ? share_by_stacks(weights, filter, facts, processes) : NULL;
    drop_the_rest(weights);
    return shares;
}
