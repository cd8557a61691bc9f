#include "agent/sampling/weights.h"

#include "base/macros.h"

enum {
    // A difference from the clock is spread over so many periods. The task clock measures user
    // time far better than ticks measure the kernel's, so the kernel's samples take most of it.
    USER_HORIZON = 32,
    KERNEL_HORIZON = 4,
    LATE_TICK_HORIZON = 16,
    MOST_PERIODS_UNWEIGHED = 8,
    // So many ticks in user mode after a signal was due mean that it was blocked.
    GAP_TICKS = 3,
    // A thread that shares its CPU, or sleeps often, can run between ticks.
    MOST_MISSED_TICKS = 8,
    // Each tick in the kernel earns this many watched ticks.
    WATCH_TICKS = 48,
    MOST_WATCH_TICKS = 4 * WATCH_TICKS,
    // Shares are in fixed point, since the program may trap inexact floating-point results.
    WHOLE = 1024,
};

// What has happened since the last signal.
struct progress {
    bool signals_were_blocked;
    struct sample_weights ticks; // The CPU time for which the new ticks stand, by their mode.
};

void weigher_start(struct weigher *weigher, struct cpu_times now)
{
    *weigher = (struct weigher){.period = weigher->period,
                                .tick = weigher->tick,
                                .interval = weigher->interval,
                                .sees_kernel = weigher->sees_kernel,
                                .seen = now,
                                // A lane's threads may each be shorter than a period.
                                .user_since_sample = weigher->user_since_sample,
                                .user_since_due = weigher->user_since_due,
                                .ticks_to_watch = WATCH_TICKS};
}

static uint64_t advance(uint64_t *seen, uint64_t now)
{
    uint64_t growth = now > *seen ? now - *seen : 0;
    *seen += growth;
    return growth;
}

static int64_t within(int64_t value, int64_t limit)
{
    return LESSER(GREATER(value, -limit), limit);
}

// Takes the CPU time for which new ticks stand out of what has passed.
static uint64_t take_worth(struct weigher *weigher, int64_t ticks)
{
    int64_t most = ticks + MOST_MISSED_TICKS * (int64_t)weigher->tick;
    int64_t passed = weigher->since_tick;
    // Without signals from the kernel, its ticks are read late, and would gain the time up to the
    // reading. So each counts as a whole, and the difference is spread over the next ones.
    if (!weigher->sees_kernel) {
        int64_t worth = ticks + GREATER((passed - ticks) / LATE_TICK_HORIZON, -ticks / 2);
        weigher->since_tick -= worth;
        return (uint64_t)LESSER(worth, most);
    }
    // The first tick counts in full, to make up for the time after the last.
    int64_t least = weigher->ticked ? 0 : ticks;
    weigher->ticked = true;
    weigher->since_tick = 0;
    return (uint64_t)GREATER(LESSER(passed, most), least);
}

static struct sample_weights weigh_ticks(struct weigher *weigher, uint64_t user, uint64_t kernel)
{
    uint64_t ticks = user + kernel, worth = take_worth(weigher, (int64_t)ticks);
    uint64_t in_user = kernel == 0 ? worth : worth / WHOLE * (user * WHOLE / ticks);
    return (struct sample_weights){in_user, worth - in_user};
}

static void update_watch(struct weigher *weigher, uint64_t user, uint64_t kernel)
{
    int64_t tick = (int64_t)weigher->tick;
    int64_t left = GREATER(weigher->ticks_to_watch - ((int64_t)user + tick / 2) / tick, 0);
    if (left == 0)
        weigher->unseen_kernel = 0;
    int64_t earned = WATCH_TICKS * (((int64_t)kernel + tick / 2) / tick);
    weigher->ticks_to_watch = LESSER(left + earned, MOST_WATCH_TICKS);
}

static struct progress read_progress(struct weigher *weigher, struct cpu_times now)
{
    uint64_t user = advance(&weigher->seen.user_ticks, now.user_ticks);
    uint64_t kernel = advance(&weigher->seen.kernel_ticks, now.kernel_ticks);
    uint64_t ran = advance(&weigher->seen.exact, now.exact);
    if (user > weigher->interval + GAP_TICKS * weigher->tick) {
        weigher->since_tick = 0;
        return (struct progress){.signals_were_blocked = true};
    }
    weigher->since_tick += (int64_t)ran;
    weigher->unweighed += (int64_t)ran;
    if (user + kernel == 0)
        return (struct progress){0};
    struct sample_weights ticks = weigh_ticks(weigher, user, kernel);
    update_watch(weigher, user, kernel);
    weigher->unseen_kernel += ticks.kernel;
    weigher->unweighed -= (int64_t)ticks.kernel;
    return (struct progress){.ticks = ticks};
}

// Adds a part of the difference from the exact clock to a weight that is booked already. A sample
// stands in the middle of its `spacing`, so half of that is still to come.
static uint64_t correct(struct weigher *weigher, uint64_t weight, uint64_t spacing, int64_t horizon)
{
    int64_t period = (int64_t)GREATER(weigher->period, weigher->tick);
    weigher->unweighed = within(weigher->unweighed, MOST_PERIODS_UNWEIGHED * period);
    int64_t missing = weigher->unweighed + (int64_t)spacing / 2;
    int64_t recent = LESSER((int64_t)weight, period);
    int64_t correction =
        within(missing / horizon * (recent * WHOLE / period) / WHOLE, recent * 3 / 4);
    weigher->unweighed -= correction;
    return weight + (uint64_t)correction;
}

uint64_t weigher_on_task_clock(struct weigher *weigher, struct cpu_times now, uint64_t stands_for)
{
    if (read_progress(weigher, now).signals_were_blocked)
        return 0;
    weigher->unweighed -= (int64_t)stands_for;
    return correct(weigher, stands_for, weigher->period, USER_HORIZON);
}

// Ticks may come faster than the rate asks for.
static uint64_t thin_out(struct weigher *weigher, uint64_t user)
{
    weigher->user_since_sample += user;
    weigher->user_since_due += user;
    if (user == 0 ||
        (weigher->period > 2 * weigher->tick && weigher->user_since_due < weigher->period))
        return 0;
    weigher->user_since_due %= weigher->period;
    uint64_t weight = weigher->user_since_sample;
    weigher->user_since_sample = 0;
    return weight;
}

struct sample_weights weigher_on_tick(struct weigher *weigher, struct cpu_times now,
                                      bool after_system_call)
{
    struct sample_weights ticks = read_progress(weigher, now).ticks, weights = {0};
    bool in_kernel = after_system_call || (ticks.kernel > 0 && ticks.user == 0);
    if (in_kernel && weigher->sees_kernel) {
        weights.kernel = weigher->unseen_kernel;
        weigher->unseen_kernel = 0;
    }
    if (weigher->interval == 0)
        weights.user = thin_out(weigher, ticks.user);
    else if (weights.kernel > 0)
        weights.kernel = correct(weigher, weights.kernel, weigher->tick, KERNEL_HORIZON);
    return weights;
}

uint64_t weigher_take_kernel_time(struct weigher *weigher, struct cpu_times now)
{
    read_progress(weigher, now);
    uint64_t weight = weigher->unseen_kernel;
    weigher->unseen_kernel = 0;
    return weight > 0 && weigher->interval > 0
               ? correct(weigher, weight, weigher->tick, KERNEL_HORIZON)
               : weight;
}

// Whoever asks for a rate above the tick's wants every sample.
bool weigher_watches_ticks(const struct weigher *weigher)
{
    return (weigher->ticks_to_watch > 0 && weigher->sees_kernel) || weigher->interval == 0 ||
           weigher->period < weigher->tick;
}
