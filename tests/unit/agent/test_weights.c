// Runs the instants and the weigher against a simulated thread, whose true times are known exactly.
#include "agent/sampling/instants.h"
#include "agent/sampling/weights.h"
#include "base/macros.h"
#include "support/unit.h"

#include <math.h>

enum { STEP = 10000, MILLISECOND = 1000000, TICK = 4 * MILLISECOND, DEFAULT_RATE = 200 };
// In CALLS_ONCE, the signal waits until the one call has returned. FAULTS leaves no sign of the
// kernel in the registers.
enum activity { COMPUTES, WAKES, FAULTS, CALLS_LONG, CALLS_ONCE, BLOCKS_SIGNALS, ACTIVITY_COUNT };

struct thread {
    struct weigher weigher;
    struct instants instants;
    uint64_t now, seed;
    uint64_t fires_at, stands_for; // Of the task clock, in CPU time.
    uint64_t timer_waits;          // For so much in ticks.
    unsigned percent_missed;       // Of the ticks, as when the thread shares its CPU.
    unsigned timer_signals;
    struct cpu_times times;
    double spent[ACTIVITY_COUNT], sampled[ACTIVITY_COUNT];
};

static void aim(struct thread *thread, uint64_t instant)
{
    thread->stands_for = thread->weigher.interval = instant - thread->now;
    thread->fires_at = thread->times.exact + thread->weigher.interval;
}

static void start(struct thread *thread, uint32_t rate, bool task_clock, uint64_t *seed)
{
    thread->instants = instants_at_age(rate, false, 0);
    thread->weigher =
        (struct weigher){.period = thread->instants.period, .tick = TICK, .sees_kernel = true};
    thread->times = (struct cpu_times){0};
    thread->timer_waits = 0;
    thread->now += STEP * random_below(seed, 100000);
    weigher_start(&thread->weigher, thread->times);
    if (task_clock)
        aim(thread, instants_first_after(&thread->instants, thread->now));
    thread->stands_for = thread->instants.period;
}

static void set_timer(struct thread *thread)
{
    thread->timer_waits =
        weigher_watches_ticks(&thread->weigher) ? 0 : thread->weigher.interval + TICK;
}

static void signal_tick(struct thread *thread, enum activity activity)
{
    struct sample_weights weights = weigher_on_tick(
        &thread->weigher, thread->times, activity == CALLS_LONG || activity == CALLS_ONCE);
    thread->sampled[activity] += (double)(weights.user + weights.kernel);
    thread->timer_signals++;
    set_timer(thread);
}

static void fire_task_clock(struct thread *thread, enum activity activity)
{
    thread->fires_at += thread->weigher.interval;
    if (activity != COMPUTES && activity != WAKES)
        return;
    thread->sampled[activity] +=
        (double)weigher_on_task_clock(&thread->weigher, thread->times, thread->stands_for);
    aim(thread, instants_next(&thread->instants, thread->now));
    set_timer(thread);
}

static void run(struct thread *thread, enum activity activity, uint64_t duration)
{
    bool in_kernel = activity >= FAULTS && activity <= CALLS_ONCE, pending = false;
    for (uint64_t end = thread->times.exact + duration; thread->times.exact < end;) {
        thread->now += STEP;
        thread->times.exact += STEP;
        thread->spent[activity] += STEP;
        if (thread->weigher.interval && thread->times.exact >= thread->fires_at)
            fire_task_clock(thread, activity);
        if (thread->now % TICK || random_below(&thread->seed, 100) < thread->percent_missed)
            continue;
        *(in_kernel ? &thread->times.kernel_ticks : &thread->times.user_ticks) += TICK;
        if (in_kernel && !thread->weigher.sees_kernel)
            continue;
        if (thread->timer_waits >= TICK)
            thread->timer_waits -= TICK;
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

static const uint32_t rates[] = {1000, DEFAULT_RATE, 50};

UNIT_TEST(weights_are_fair_and_sum_to_the_clock)
{
    uint64_t seed = 1;
    for (size_t at = 0; at < 4 * COUNT_OF(rates); at++) {
        struct thread thread = {.percent_missed = at % 4 < 2 ? 0 : 50};
        start(&thread, rates[at / 4], at % 2, &seed);
        for (int round = 0; round < 8000; round++) {
            run(&thread, CALLS_LONG, random_below(&seed, 6 * MILLISECOND));
            run(&thread, COMPUTES, random_below(&seed, 6 * MILLISECOND));
            run(&thread, FAULTS, random_below(&seed, MILLISECOND));
        }
        assert_near(sum(thread.sampled), sum(thread.spent), 0.01);
        assert_near(thread.sampled[COMPUTES], thread.spent[COMPUTES], 0.03);
        assert_near(thread.sampled[FAULTS], thread.spent[FAULTS], 0.08);
    }
}

UNIT_TEST(corrections_move_no_time_between_long_phases)
{
    uint64_t seed = 4;
    struct thread thread = {0};
    start(&thread, rates[0], true, &seed);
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
        start(&thread, rates[1], true, &seed);
        run(&thread, COMPUTES, MILLISECOND);
    }
    assert_near(sum(thread.sampled), sum(thread.spent), 0.05);
}

UNIT_TEST(time_without_signals_is_never_made_up_for)
{
    uint64_t seed = 3;
    for (int task_clock = 0; task_clock < 2; task_clock++) {
        struct thread thread = {0};
        start(&thread, rates[0], task_clock, &seed);
        for (int round = 0; round < 100; round++) {
            run(&thread, COMPUTES, 100 * MILLISECOND);
            run(&thread, BLOCKS_SIGNALS, (20 + random_below(&seed, 100)) * MILLISECOND);
        }
        assert_near(sum(thread.sampled), thread.spent[COMPUTES], 0.05);
    }
}

UNIT_TEST(what_runs_just_after_a_sleep_gets_its_share)
{
    uint64_t seed = 8;
    struct thread thread = {0};
    start(&thread, DEFAULT_RATE, true, &seed);
    for (int round = 0; round < 20000; round++) {
        thread.now += STEP * random_below(&seed, 1000);
        run(&thread, WAKES, MILLISECOND);
        run(&thread, COMPUTES, random_below(&seed, 16 * MILLISECOND));
    }
    assert_near(thread.sampled[WAKES], thread.spent[WAKES], 0.04);
    assert_near(sum(thread.sampled), sum(thread.spent), 0.002);
}

UNIT_TEST(a_thread_that_only_computes_takes_no_signals_on_ticks)
{
    uint64_t seed = 9;
    struct thread thread = {0};
    start(&thread, DEFAULT_RATE, true, &seed);
    run(&thread, COMPUTES, 1000 * MILLISECOND);
    unsigned at_first = thread.timer_signals;
    run(&thread, COMPUTES, 2000 * MILLISECOND);
    assert_int_equal(thread.timer_signals, at_first);
}

UNIT_TEST(little_of_the_kernels_time_goes_unsampled_however_rare_it_is)
{
    uint64_t seed = 5;
    for (uint64_t steps = 2; steps <= 128; steps *= 2) {
        struct thread thread = {0};
        start(&thread, DEFAULT_RATE, true, &seed);
        for (int round = 0; round < 20000; round++) {
            run(&thread, COMPUTES, random_below(&seed, 20 * MILLISECOND));
            run(&thread, FAULTS, steps * STEP);
        }
        assert_near(thread.sampled[COMPUTES], thread.spent[COMPUTES], 0.006);
        assert_near(sum(thread.sampled), sum(thread.spent), 0.005);
    }
}

UNIT_TEST(kernel_time_that_begins_among_unwatched_ticks_is_kept)
{
    for (uint64_t round = 0, seed = 6; round < 40; round++) {
        enum activity activity = round % 2 ? CALLS_ONCE : CALLS_LONG;
        struct thread thread = {0};
        start(&thread, DEFAULT_RATE, true, &seed);
        run(&thread, COMPUTES, (3000 + random_below(&seed, 1000)) * MILLISECOND);
        assert_true(!weigher_watches_ticks(&thread.weigher));
        run(&thread, activity, 200 * MILLISECOND);
        assert_near(thread.sampled[activity], thread.spent[activity], 0.08);
    }
}

UNIT_TEST(a_burst_among_unwatched_ticks_is_never_put_on_other_calls)
{
    uint64_t seed = 7;
    struct thread thread = {0};
    start(&thread, DEFAULT_RATE, true, &seed);
    for (int round = 0; round < 300; round++) {
        for (int step = 0; step < 600; step++) {
            run(&thread, COMPUTES, random_below(&seed, 20 * MILLISECOND));
            run(&thread, FAULTS, 5 * STEP);
        }
        run(&thread, CALLS_ONCE, 40 * MILLISECOND);
    }
    assert_near(thread.sampled[CALLS_ONCE], thread.spent[CALLS_ONCE], 0.1);
    assert_true(thread.sampled[FAULTS] < thread.spent[FAULTS]);
}

UNIT_TEST(a_kernel_that_is_unsampled_still_has_its_time)
{
    uint64_t seed = 11;
    for (int task_clock = 0; task_clock < 2; task_clock++) {
        struct thread thread = {0};
        start(&thread, DEFAULT_RATE, task_clock, &seed);
        thread.weigher.sees_kernel = false;
        for (int round = 0; round < 20000; round++) {
            run(&thread, COMPUTES, random_below(&seed, MILLISECOND));
            run(&thread, FAULTS, random_below(&seed, 9 * MILLISECOND));
            thread.sampled[FAULTS] +=
                (double)weigher_take_kernel_time(&thread.weigher, thread.times);
        }
        assert_near(thread.sampled[FAULTS], thread.spent[FAULTS], 0.02);
        assert_near(thread.sampled[COMPUTES], thread.spent[COMPUTES], 0.08);
    }
}

UNIT_TEST(threads_that_start_apart_meet_at_the_same_instants)
{
    struct instants instants = instants_at_age(DEFAULT_RATE, true, 0);
    uint64_t seed = 10, punctual = instants_first_after(&instants, 0), count = 0;
    for (uint64_t late = punctual + instants.period / 10; punctual < 1000 * MILLISECOND; count++) {
        punctual = instants_next(&instants, punctual);
        assert_int_equal(instants_next(&instants, late - 1), punctual);
        late = punctual + 1 + random_below(&seed, instants.period / 10);
    }
    assert_in_range(count, DEFAULT_RATE, DEFAULT_RATE + 5);
}

UNIT_TEST(only_the_default_rate_thins_and_only_after_ten_seconds)
{
    uint64_t first = instants_at_age(DEFAULT_RATE, true, 0).period;
    assert_int_equal(instants_at_age(DEFAULT_RATE, true, 9).period, first);
    assert_int_equal(instants_at_age(DEFAULT_RATE, true, 10).period, 2 * first);
    assert_int_equal(instants_at_age(DEFAULT_RATE, true, 60).period, 8 * first);
    assert_int_equal(instants_at_age(DEFAULT_RATE, true, 86400).period, 8 * first);
    assert_int_equal(instants_at_age(DEFAULT_RATE, false, 86400).period, first);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(weights_are_fair_and_sum_to_the_clock),
        cmocka_unit_test(corrections_move_no_time_between_long_phases),
        cmocka_unit_test(threads_shorter_than_a_period_count_in_full),
        cmocka_unit_test(time_without_signals_is_never_made_up_for),
        cmocka_unit_test(what_runs_just_after_a_sleep_gets_its_share),
        cmocka_unit_test(a_thread_that_only_computes_takes_no_signals_on_ticks),
        cmocka_unit_test(little_of_the_kernels_time_goes_unsampled_however_rare_it_is),
        cmocka_unit_test(a_kernel_that_is_unsampled_still_has_its_time),
        cmocka_unit_test(threads_that_start_apart_meet_at_the_same_instants),
        cmocka_unit_test(only_the_default_rate_thins_and_only_after_ten_seconds),
        cmocka_unit_test(a_burst_among_unwatched_ticks_is_never_put_on_other_calls),
        cmocka_unit_test(kernel_time_that_begins_among_unwatched_ticks_is_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
