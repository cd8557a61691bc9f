// Measures, their sums, and the metrics that are worked out from those sums.
//
// A measure is a quantity that adds up over facts. An account holds the sum of each measure for one
// group of facts. A metric is a difference of such sums, or a ratio of them. Metrics are data, so
// the page evaluates the very formulas that are defined here and has none of its own.
#pragma once

#include "profile/work_parts.h"
#include "protocol/counters.h"
#include "protocol/states.h"

#include <math.h>
#include <stdint.h>

// Measures that are summed for each state apart. Preempted and blocked time are parts of the time,
// and the rest of it was on a CPU. Machine wait is waiting while the awaited thread was preempted.
// Gain is the wall time that a region would save without that thread time.
#define STATE_MEASURES(X)           \
    X(TIME, time_s)                 \
    X(PREEMPTED, preempted_s)       \
    X(BLOCKED, blocked_s)           \
    X(MACHINE_WAIT, machine_wait_s) \
    X(GAIN, gain_s)

#define PLAIN_MEASURES(X)                                                                     \
    SITE_COUNTERS(X)                                                                          \
    X(HELD, held_s, "from acquiring a lock to releasing it")                                  \
    X(NESTED, nested_s, "the part of a region's work that was spent in regions nested in it") \
    X(AGENT_COST, agent_cost_s, "the thread time that keeping the ledger took")               \
    X(USEFUL, useful_s, "the work that counts towards the command's efficiency")              \
    X(USEFUL_PREEMPTED, useful_preempted_s, "the part of that which waited for a CPU")        \
    X(USEFUL_BLOCKED, useful_blocked_s, "the part of that which was blocked")                 \
    X(INSTANCES, instances, "how often a region ran")                                         \
    X(ELAPSED, elapsed_s, "a region's wall time, summed over its instances")                  \
    X(SPAN, span_s, "the longest chain of task work in a region")                             \
    X(SPAN_WORK, span_work_s, "all the work that this chain was chosen from")                 \
    X(PARALLEL, parallel_s, "the command's wall time inside outermost regions")               \
    X(SERIAL, serial_s, "the command's wall time outside them")                               \
    X(HELPER, helper_s, "the part of the serial time that belongs to no main process")        \
    X(OWN_SERIAL, own_serial_s, "a main process's serial time, whatever ran beside it")       \
    X(CAPACITY, capacity_s, "the command's wall time times the size of its team")             \
    X(RUN_GAIN, run_gain_s, "the part of a region's gain that would shorten the command")     \
    X(RUN_TIME, run_time_s, "the command's wall time, which only a range or a rank narrows")

// clang-format off
#define AS_ENUM(id, ...) MEASURE_##id,
enum measure_kind {
    STATE_MEASURES(AS_ENUM)
    STATE_MEASURE_COUNT,
    LAST_STATE_MEASURE = STATE_MEASURE_COUNT - 1,
    PLAIN_MEASURES(AS_ENUM)
    // One for each part of work: its share of MEASURE_TIME in `work`, and of MEASURE_USEFUL. No fact
    // has PART_COMPUTING, which is what the other parts leave, so the parts always add up.
    MEASURE_PART,
    MEASURE_USEFUL_PART = MEASURE_PART + WORK_PART_COUNT,
    ACCOUNT_MEASURE_COUNT = MEASURE_USEFUL_PART + WORK_PART_COUNT,
    // Only samples have these, so they are summed by stack and not in an account.
    MEASURE_CPU = ACCOUNT_MEASURE_COUNT,
    MEASURE_IDLE_BLAME,
    MEASURE_LOCK_BLAME,
    MEASURE_EVENT,
};
#undef AS_ENUM

enum { ACCOUNT_SLOTS = STATE_MEASURE_COUNT * (STATE_COUNT - 1) + ACCOUNT_MEASURE_COUNT };

// A count that was not measured is NAN. A zeroed account is empty.
#define AS_ARRAY(id, name) double name[STATE_COUNT];
#define AS_MEMBER(id, name, ...) double name;
struct account {
    union {
        struct {
            STATE_MEASURES(AS_ARRAY)
            PLAIN_MEASURES(AS_MEMBER)
            double part_s[WORK_PART_COUNT], useful_part_s[WORK_PART_COUNT];
        };
        double slots[ACCOUNT_SLOTS];
    };
};
#undef AS_ARRAY
#undef AS_MEMBER
// clang-format on

// Where an account keeps a measure. The state matters only for STATE_MEASURES.
static inline int account_slot(enum measure_kind measure, int state)
{
    return measure < STATE_MEASURE_COUNT ? (int)measure * STATE_COUNT + state
                                         : STATE_MEASURE_COUNT * (STATE_COUNT - 1) + (int)measure;
}

void account_add(struct account *sum, const struct account *part, double factor);

#define MEASURE_BIT(id) (1ULL << MEASURE_##id)
#define ALL_PART_BITS(first) (((1ULL << WORK_PART_COUNT) - 1) << MEASURE_##first)
#define STATE_BIT(id) (1U << STATE_##id)
#define AS_WAIT_BIT(id, name, group, ...) | (GROUP_##group == GROUP_WAIT ? STATE_BIT(id) : 0)
#define AS_OVERHEAD_BIT(id, name, group, ...) \
    | (GROUP_##group == GROUP_OVERHEAD ? STATE_BIT(id) : 0)
enum {
    ALL_STATES = (1U << STATE_COUNT) - 1,
    WAIT_STATES = 0 THREAD_STATES(AS_WAIT_BIT),
    OVERHEAD_STATES = 0 THREAD_STATES(AS_OVERHEAD_BIT),
};
#undef AS_WAIT_BIT
#undef AS_OVERHEAD_BIT

// The sum of some measures in some states, each given as bits. No states means all of them.
struct terms {
    uint64_t measures;
    uint32_t states;
};

// (plus − minus) ÷ per, where the difference is never negative and an empty `per` is 1.
struct metric {
    struct terms plus, minus, per;
    bool per_whole; // The divisor is that of all groups together, not the group's own.
};

// Lists the slots that the terms add up, and returns how many there are.
int terms_slots(struct terms terms, int slots[ACCOUNT_SLOTS]);
// For a metric that is not `per_whole`.
double metric_value(const struct metric *metric, const struct account *account);
double metric_value_in(const struct metric *metric, const struct account *account,
                       const struct account *whole);

// The name of each metric after `metric_`, and its formula.
#define METRICS(X)                                                                           \
    X(time, {MEASURE_BIT(TIME)})                                                             \
    X(work, {MEASURE_BIT(TIME), STATE_BIT(WORK)})                                            \
    X(wait, {MEASURE_BIT(TIME), WAIT_STATES})                                                \
    X(overhead, {MEASURE_BIT(TIME), OVERHEAD_STATES})                                        \
    X(overhead_share, {MEASURE_BIT(TIME), OVERHEAD_STATES}, .per = {MEASURE_BIT(TIME)})      \
    X(on_cpu, {MEASURE_BIT(TIME)}, {MEASURE_BIT(PREEMPTED) | MEASURE_BIT(BLOCKED)})          \
    X(preempted, {MEASURE_BIT(PREEMPTED)})                                                   \
    X(blocked, {MEASURE_BIT(BLOCKED)})                                                       \
    X(spin, {MEASURE_BIT(TIME), WAIT_STATES},                                                \
      {MEASURE_BIT(PREEMPTED) | MEASURE_BIT(BLOCKED), WAIT_STATES})                          \
    X(sleep, {MEASURE_BIT(BLOCKED), WAIT_STATES})                                            \
    X(machine_wait, {MEASURE_BIT(MACHINE_WAIT)})                                             \
    X(gain, {MEASURE_BIT(GAIN)})                                                             \
    X(count, {MEASURE_BIT(COUNT)})                                                           \
    X(instances, {MEASURE_BIT(INSTANCES)})                                                   \
    X(region_elapsed, {MEASURE_BIT(ELAPSED)})                                                \
    X(run_share, {MEASURE_BIT(PARALLEL)}, .per = {MEASURE_BIT(RUN_TIME)}, .per_whole = true) \
    X(lock_wait, {MEASURE_BIT(TIME), STATE_BIT(LOCK)})                                       \
    X(lock_spin, {MEASURE_BIT(TIME), STATE_BIT(LOCK)},                                       \
      {MEASURE_BIT(PREEMPTED) | MEASURE_BIT(BLOCKED), STATE_BIT(LOCK)})                      \
    X(hold, {MEASURE_BIT(HELD)})                                                             \
    X(hold_each, {MEASURE_BIT(HELD)}, .per = {MEASURE_BIT(COUNT)})                           \
    X(work_each, {MEASURE_BIT(TIME), STATE_BIT(WORK)}, .per = {MEASURE_BIT(COUNT)})          \
    X(tasking, {MEASURE_BIT(TIME), STATE_BIT(TASKING)})                                      \
    X(tasking_each, {MEASURE_BIT(TIME), STATE_BIT(TASKING)}, .per = {MEASURE_BIT(COUNT)})    \
    X(mpi, {MEASURE_BIT(TIME), STATE_BIT(MPI)})                                              \
    X(elapsed, {MEASURE_BIT(SERIAL) | MEASURE_BIT(PARALLEL)})                                \
    X(serial, {MEASURE_BIT(SERIAL)})                                                         \
    X(parallel, {MEASURE_BIT(PARALLEL)})                                                     \
    X(run_gain, {MEASURE_BIT(RUN_GAIN)})                                                     \
    X(capacity, {MEASURE_BIT(CAPACITY)})                                                     \
    X(useful_work, {MEASURE_BIT(USEFUL)})                                                    \
    X(useful_share, {MEASURE_BIT(USEFUL)}, {ALL_PART_BITS(USEFUL_PART)},                     \
      .per = {MEASURE_BIT(CAPACITY)})                                                        \
    X(efficiency, {MEASURE_BIT(USEFUL)}, .per = {MEASURE_BIT(CAPACITY)})

#define AS_DECLARATION(name, ...) extern const struct metric metric_##name;
METRICS(AS_DECLARATION)
#undef AS_DECLARATION

// The thread time of a part of `metric_work`, and of `metric_useful_work`.
struct metric metric_of_part(enum work_part part);
struct metric metric_of_useful_part(enum work_part part);

// The usual metrics of thread time, worked out at once.
struct account_totals {
    double time_s, on_cpu_s, preempted_s, blocked_s;
    double wait_s, overhead_s;
    double spin_s, sleep_s; // The waits on a CPU, and the blocked ones.
    double machine_wait_s;
    enum thread_state worst_loss; // The largest state that a better program would not have.
    bool lost_to_machine;         // Most of that state was lost to the machine.
};

struct account_totals account_totals_of(const struct account *account);
// The totals of one state alone.
struct account_totals account_totals_in(const struct account *account, enum thread_state state);
// Some of the time that the totals cover, as a share of it.
double account_share(const struct account_totals *totals, double time_s);
// The part of a loss that preemption explains: machine wait, or the thread's own wait for a CPU.
double account_lost_to_machine(const struct account *account, enum thread_state state);

// Time in MPI or with a device is no loss of the region's: perfect balance and a free runtime would
// leave it.
static inline bool state_is_loss(enum thread_state state)
{
    return !state_is_working(state);
}
