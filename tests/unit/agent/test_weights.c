// Runs the weigher against a simulated thread, whose true times are known exactly.
#include "agent/sampling/weights.h"
#include "base/macros.h"
#include "support/unit.h"

#include <math.h>

enum { STEP = 10000, MILLISECOND = 1000000, TICK = 4 * MILLISECOND, DEFAULT_PERIOD = 10137000 };
// In CALLS_ONCE, the signal waits until the one call has returned.
enum activity { COMPUTES, CALLS_BRIEFLY, CALLS_LONG, CALLS_ONCE, BLOCKS_SIGNALS, ACTIVITY_COUNT };

struct thread {
    struct weigher weigher;
    uint64_t to_next_tick;
    uint64_t seed;
    unsigned percent_missed; // Of the ticks, as when the thread shares its CPU.
    unsigned skip, signals;
    struct cpu_times times;
    double spent[ACTIVITY_COUNT], sampled[ACTIVITY_COUNT];
};

static void start(struct thread *thread, uint64_t period, bool task_clock, uint64_t *seed)
{
    thread->weigher = (struct weigher){
        .period = period, .tick = TICK, .has_task_clock = task_clock, .sees_kernel = true};
    thread->times = (struct cpu_times){0};
    thread->skip = 0;
    thread->to_next_tick = STEP * (1 + random_below(seed, TICK / STEP));
    weigher_start(&thread->weigher, thread->times);
}

static void signal_tick(struct thread *thread, enum activity activity)
{
    struct tick_weights weights = weigher_on_tick(&thread->weigher, thread->times);
    thread->sampled[activity] += (double)(weights.user + weights.kernel);
    thread->skip = weights.skip;
    thread->signals++;
}

static void run(struct thread *thread, enum activity activity, uint64_t duration)
{
    bool in_kernel = activity != COMPUTES && activity != BLOCKS_SIGNALS, pending = false;
    for (uint64_t end = thread->times.exact + duration; thread->times.exact < end;) {
        thread->times.exact += STEP;
        thread->spent[activity] += STEP;
        if (thread->weigher.has_task_clock && activity == COMPUTES &&
            thread->times.exact % thread->weigher.period < STEP)
            thread->sampled[activity] += (double)weigher_on_task_clock(&thread->weigher);
        if ((thread->to_next_tick -= STEP) > 0)
            continue;
        thread->to_next_tick = TICK;
        if (random_below(&thread->seed, 100) < thread->percent_missed)
            continue;
        *(in_kernel ? &thread->times.kernel_ticks : &thread->times.user_ticks) += TICK;
        if (thread->skip > 0)
            thread->skip--;
        else if (activity == CALLS_ONCE)
            pending = true;
        else if (activity != BLOCKS_SIGNALS)
            signal_tick(thread, activity);
    }
    if (pending)
        signal_tick(thread, activity);
}

static void assert_near(double measured, double expected, double share)
{
    if (fabs(measured - expected) > share * expected)
        fail_msg("%.0f is not within %g%% of %.0f", measured, 100 * share, expected);
}

static double sum(const double *times)
{
    double all = 0;
    for (int activity = 0; activity < ACTIVITY_COUNT; activity++)
        all += times[activity];
    return all;
}

static const uint64_t periods[] = {1013700, 5061100, 20270300};

UNIT_TEST(weights_are_fair_and_sum_to_the_clock)
{
    uint64_t seed = 1;
    for (size_t at = 0; at < 4 * COUNT_OF(periods); at++) {
        struct thread thread = {.percent_missed = at % 4 < 2 ? 0 : 50};
        start(&thread, periods[at / 4], at % 2, &seed);
        for (int round = 0; round < 8000; round++) {
            run(&thread, CALLS_LONG, random_below(&seed, 6 * MILLISECOND));
            run(&thread, COMPUTES, random_below(&seed, 6 * MILLISECOND));
            run(&thread, CALLS_BRIEFLY, random_below(&seed, MILLISECOND));
        }
        assert_near(sum(thread.sampled), sum(thread.spent), 0.01);
        assert_near(thread.sampled[COMPUTES], thread.spent[COMPUTES], 0.03);
        assert_near(thread.sampled[CALLS_BRIEFLY], thread.spent[CALLS_BRIEFLY], 0.08);
    }
}

UNIT_TEST(corrections_move_no_time_between_long_phases)
{
    uint64_t seed = 4;
    struct thread thread = {0};
    start(&thread, periods[0], true, &seed);
    for (int round = 0; round < 1000; round++) {
        run(&thread, CALLS_LONG, 20 * MILLISECOND + random_below(&seed, TICK));
        run(&thread, COMPUTES, 20 * MILLISECOND + random_below(&seed, TICK));
    }
    assert_near(thread.sampled[COMPUTES], thread.spent[COMPUTES], 0.01);
}

UNIT_TEST(threads_shorter_than_a_period_count_in_full)
{
    uint64_t seed = 2;
    struct thread thread = {0};
    for (int round = 0; round < 20000; round++) {
        start(&thread, periods[1], true, &seed);
        run(&thread, COMPUTES, MILLISECOND);
    }
    assert_near(sum(thread.sampled), sum(thread.spent), 0.05);
}

UNIT_TEST(time_without_signals_is_never_made_up_for)
{
    uint64_t seed = 3;
    for (int task_clock = 0; task_clock < 2; task_clock++) {
        struct thread thread = {0};
        start(&thread, periods[0], task_clock, &seed);
        for (int round = 0; round < 100; round++) {
            run(&thread, COMPUTES, 100 * MILLISECOND);
            run(&thread, BLOCKS_SIGNALS, (20 + random_below(&seed, 100)) * MILLISECOND);
        }
        assert_near(sum(thread.sampled), thread.spent[COMPUTES], 0.05);
    }
}

UNIT_TEST(rare_kernel_time_takes_few_signals_and_keeps_its_place)
{
    uint64_t seed = 5;
    struct thread thread = {0};
    start(&thread, DEFAULT_PERIOD, true, &seed);
    for (int round = 0; round < 200000; round++) {
        run(&thread, COMPUTES, random_below(&seed, 20 * MILLISECOND));
        run(&thread, round % 3 ? CALLS_BRIEFLY : CALLS_LONG, 5 * STEP);
    }
    assert_true(thread.signals < thread.times.exact / TICK / 4);
    assert_near(sum(thread.sampled), sum(thread.spent), 0.002);
    assert_near(thread.sampled[COMPUTES], thread.spent[COMPUTES], 0.003);
    assert_near(thread.sampled[CALLS_BRIEFLY], thread.spent[CALLS_BRIEFLY], 0.2);
    assert_near(thread.sampled[CALLS_LONG], thread.spent[CALLS_LONG], 0.3);
}

UNIT_TEST(kernel_time_that_begins_among_skipped_ticks_is_kept)
{
    for (uint64_t round = 0, seed = 6; round < 40; round++) {
        enum activity activity = round % 2 ? CALLS_ONCE : CALLS_LONG;
        struct thread thread = {0};
        start(&thread, DEFAULT_PERIOD, true, &seed);
        run(&thread, COMPUTES, (3000 + random_below(&seed, 1000)) * MILLISECOND);
        assert_true(thread.signals < thread.times.exact / TICK * 2 / 3);
        run(&thread, activity, 200 * MILLISECOND);
        assert_near(thread.sampled[activity], thread.spent[activity], 0.08);
    }
}

UNIT_TEST(a_burst_among_skipped_ticks_is_never_put_on_other_calls)
{
    uint64_t seed = 7;
    struct thread thread = {0};
    start(&thread, DEFAULT_PERIOD, true, &seed);
    for (int round = 0; round < 300; round++) {
        for (int step = 0; step < 600; step++) {
            run(&thread, COMPUTES, random_below(&seed, 20 * MILLISECOND));
            run(&thread, CALLS_BRIEFLY, 5 * STEP);
        }
        run(&thread, CALLS_ONCE, 40 * MILLISECOND);
    }
    assert_near(thread.sampled[CALLS_BRIEFLY], thread.spent[CALLS_BRIEFLY], 0.2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(weights_are_fair_and_sum_to_the_clock),
        cmocka_unit_test(corrections_move_no_time_between_long_phases),
        cmocka_unit_test(threads_shorter_than_a_period_count_in_full),
        cmocka_unit_test(time_without_signals_is_never_made_up_for),
        cmocka_unit_test(rare_kernel_time_takes_few_signals_and_keeps_its_place),
        cmocka_unit_test(a_burst_among_skipped_ticks_is_never_put_on_other_calls),
        cmocka_unit_test(kernel_time_that_begins_among_skipped_ticks_is_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
