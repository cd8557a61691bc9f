#include "query/account.h"

#include <stddef.h>

_Static_assert(sizeof(struct account) == ACCOUNT_SLOTS * sizeof(double), "members match slots");
_Static_assert(ACCOUNT_MEASURE_COUNT <= 64 && STATE_COUNT < 32, "each has a bit in struct terms");

#define AS_DEFINITION(name, ...) const struct metric metric_##name = {.plus = __VA_ARGS__};
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
METRICS(AS_DEFINITION)

struct metric metric_of_part(enum work_part part)
{
    if (part == PART_COMPUTING)
        return (struct metric){.plus = metric_work.plus, .minus = {ALL_PART_BITS(PART)}};
    return (struct metric){.plus = {MEASURE_BIT(PART) << part}};
}

struct metric metric_of_useful_part(enum work_part part)
{
    if (part == PART_COMPUTING)
        return (struct metric){.plus = metric_useful_work.plus,
                               .minus = {ALL_PART_BITS(USEFUL_PART)}};
    return (struct metric){.plus = {MEASURE_BIT(USEFUL_PART) << part}};
}

void account_add(struct account *sum, const struct account *part, double factor)
{
    for (int slot = 0; slot < ACCOUNT_SLOTS; slot++)
        sum->slots[slot] += factor * part->slots[slot];
}

int terms_slots(struct terms terms, int slots[ACCOUNT_SLOTS])
{
    int count = 0;
    for (uint64_t measures = terms.measures; measures; measures &= measures - 1) {
        enum measure_kind measure = __builtin_ctzll(measures);
        uint32_t states = terms.states ? terms.states : ALL_STATES;
        for (states = measure < STATE_MEASURE_COUNT ? states : 1; states; states &= states - 1)
            slots[count++] = account_slot(measure, __builtin_ctz(states));
    }
    return count;
}

static double sum_of(struct terms terms, const struct account *account)
{
    int slots[ACCOUNT_SLOTS];
    double sum = 0;
    for (int at = 0, count = terms_slots(terms, slots); at < count; at++)
        sum += account->slots[slots[at]];
    return sum;
}

double metric_value_in(const struct metric *metric, const struct account *account,
                       const struct account *whole)
{
    double value = sum_of(metric->plus, account) - sum_of(metric->minus, account);
    // Unlike fmax, this keeps a NAN.
    if (value < 0)
        value = 0;
    if (!metric->per.measures)
        return value;
    return value / sum_of(metric->per, metric->per_whole ? whole : account);
}

double metric_value(const struct metric *metric, const struct account *account)
{
    return metric_value_in(metric, account, NULL);
}

double account_share(const struct account_totals *totals, double time_s)
{
    return time_s / totals->time_s;
}

double account_lost_to_machine(const struct account *account, enum thread_state state)
{
    // A thread that would wait anyway loses nothing by being preempted.
    return thread_states[state].group == GROUP_WAIT ? account->machine_wait_s[state]
                                                    : account->preempted_s[state];
}

// The value of a metric of thread time, counting only some states.
static double value_in_states(struct metric metric, const struct account *account, uint32_t states)
{
    metric.plus.states = metric.minus.states =
        states & (metric.plus.states ? metric.plus.states : ALL_STATES);
    return metric.plus.states ? metric_value(&metric, account) : 0;
}

static struct account_totals totals_in_states(const struct account *account, uint32_t states)
{
    return (struct account_totals){
        .time_s = value_in_states(metric_time, account, states),
        .on_cpu_s = value_in_states(metric_on_cpu, account, states),
        .preempted_s = value_in_states(metric_preempted, account, states),
        .blocked_s = value_in_states(metric_blocked, account, states),
        .wait_s = value_in_states(metric_wait, account, states),
        .overhead_s = value_in_states(metric_overhead, account, states),
        .spin_s = value_in_states(metric_spin, account, states),
        .sleep_s = value_in_states(metric_sleep, account, states),
        .machine_wait_s = value_in_states(metric_machine_wait, account, states),
    };
}

struct account_totals account_totals_of(const struct account *account)
{
    struct account_totals totals = totals_in_states(account, ALL_STATES);
    enum thread_state worst = STATE_OTHER;
    for (int state = 0; state < STATE_COUNT; state++)
        if (state_is_loss(state) && account->time_s[state] > account->time_s[worst])
            worst = state;
    totals.worst_loss = worst;
    totals.lost_to_machine = account_lost_to_machine(account, worst) > account->time_s[worst] / 2;
    return totals;
}

struct account_totals account_totals_in(const struct account *account, enum thread_state state)
{
    struct account_totals totals = totals_in_states(account, 1U << state);
    totals.worst_loss = state;
    return totals;
}
