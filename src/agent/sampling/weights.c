#include "agent/sampling/weights.h"

#include "base/macros.h"

enum {
    // A difference from the clock is spread over so many periods. The task clock measures user
    // time far better than ticks measure the kernel's, so the kernel's samples take most of it.
    USER_HORIZON = 32,
    KERNEL_HORIZON = 4,
    MOST_PERIODS_UNWEIGHED = 8,
    GAP_TICKS = 3, // So many in user mode without a signal mean that it was blocked.
    MOST_MISSED_TICKS = 8,
    AMPLE_SAMPLES = 100,
    MOST_SLOWINGS = 2,
    WHOLE = 1024,
};

void weigher_start(struct weigher *weigher, struct cpu_times now)
{
    weigher->ticked = weigher->task_clock_fired = false;
    weigher->seen = now;
    weigher->unweighed = weigher->to_correct = 0;
    weigher->skipper = (struct skipper){0};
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

static int64_t longest_period(const struct weigher *weigher)
{
    return (int64_t)GREATER(weigher->period, weigher->tick);
}

static uint64_t book(struct weigher *weigher, uint64_t time, int64_t horizon)
{
    int64_t recent = LESSER((int64_t)time, longest_period(weigher));
    int64_t whole = GREATER(horizon * longest_period(weigher) / WHOLE, 1);
    int64_t correction = within(weigher->to_correct * (recent / WHOLE) / whole, recent * 3 / 4);
    weigher->to_correct -= correction;
    weigher->unweighed -= (int64_t)time + correction;
    return time + (uint64_t)correction;
}

// Ticks come faster than a low rate asks for.
static uint64_t thin_out(struct weigher *weigher, uint64_t user)
{
    weigher->user_since_sample += user;
    weigher->user_since_due += user;
    if (user == 0 || weigher->user_since_due < weigher->period)
        return 0;
    uint64_t weight = weigher->user_since_sample;
    weigher->user_since_due %= weigher->period;
    weigher->user_since_sample = 0;
    return weight;
}

// The task clock never fires on a thread that ends within its first period, so ticks cover that.
static struct tick_weights beside_task_clock(struct weigher *weigher, struct tick_weights found)
{
    found.user = weigher->task_clock_fired ? 0 : LESSER(found.user, weigher->tick);
    found.user = book(weigher, found.user, USER_HORIZON);
    found.kernel = book(weigher, found.kernel, KERNEL_HORIZON);
    weigher->unweighed =
        within(weigher->unweighed, MOST_PERIODS_UNWEIGHED * longest_period(weigher));
    // A tick stands in the middle of its time, so half of it is still to come.
    weigher->to_correct =
        weigher->unweighed + (int64_t)LESSER(found.user + found.kernel, weigher->tick) / 2;
    return found;
}

// Whoever asks for a rate near the tick's wants every sample.
static bool may_skip(const struct weigher *weigher)
{
    return weigher->task_clock_fired && weigher->period >= 2 * weigher->tick;
}

static uint64_t as_tick_count(const struct weigher *weigher, uint64_t time)
{
    return (time + weigher->tick / 2) / weigher->tick;
}

struct tick_weights weigher_on_tick(struct weigher *weigher, struct cpu_times now)
{
    uint64_t user = advance(&weigher->seen.user_ticks, now.user_ticks);
    uint64_t kernel = advance(&weigher->seen.kernel_ticks, now.kernel_ticks);
    uint64_t ticks = user + kernel;
    if (ticks == 0)
        return (struct tick_weights){0};
    uint64_t ran = advance(&weigher->seen.exact, now.exact);
    // Over skipped ticks, the task clock's signals show whether any could arrive.
    uint64_t skipped = LESSER(weigher->skipper.skip * weigher->tick,
                              (weigher->samples_since_tick + 1) * weigher->period);
    weigher->samples_since_tick = 0;
    if (user > skipped + GAP_TICKS * weigher->tick) {
        weigher->unweighed = weigher->to_correct = 0;
        weigher->skipper.skip = 0;
        return (struct tick_weights){0};
    }
    weigher->unweighed += (int64_t)ran;

    // A thread that shares its CPU or sleeps often can run between ticks. The first tick counts in
    // full, to make up for the time after the last.
    uint64_t worth = LESSER(ran, ticks + MOST_MISSED_TICKS * weigher->tick);
    worth = weigher->ticked ? worth : GREATER(worth, ticks);
    weigher->ticked = true;
    uint64_t in_user = user == ticks ? worth : worth / WHOLE * (user * WHOLE / ticks);
    struct tick_weights found = {.user = in_user, .kernel = worth - in_user};

    if (weigher->has_task_clock)
        found = beside_task_clock(weigher, found);
    else if (weigher->period > weigher->tick)
        found.user = thin_out(weigher, found.user);
    if (may_skip(weigher))
        found.kernel = skipper_on_signal(&weigher->skipper, as_tick_count(weigher, user),
                                         as_tick_count(weigher, kernel), found.kernel);
    if (weigher->needs_ticks)
        weigher->skipper.skip = 0;
    return (struct tick_weights){found.user, weigher->sees_kernel ? found.kernel : 0,
                                 weigher->skipper.skip};
}

// Each firing stands for half a period on either side.
uint64_t weigher_on_task_clock(struct weigher *weigher)
{
    bool first = !weigher->task_clock_fired;
    weigher->task_clock_fired = true;
    weigher->samples_since_tick++;
    weigher->samples_at_period++;
    return book(weigher, first ? weigher->period / 2 : weigher->period, USER_HORIZON);
}

bool weigher_has_ample_samples(const struct weigher *weigher)
{
    return weigher->slowings < MOST_SLOWINGS && weigher->samples_at_period % AMPLE_SAMPLES == 0;
}

uint64_t weigher_slow_down(struct weigher *weigher)
{
    uint64_t added = weigher->period / 2;
    weigher->period *= 2;
    weigher->samples_at_period = 0;
    weigher->slowings++;
    return book(weigher, added, USER_HORIZON);
}
