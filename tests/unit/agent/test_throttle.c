// Runs dense calls through the ledger, and holds its estimates against the simulated truth.
#include "agent/ledger/tasks.h"
#include "simulation.h"

enum { CLOCK_READ = 20, SEEDS = 6, CALLS = 200000 };

// Dense calls, of which one in `period` is long or follows a long pause.
struct workload {
    uint64_t call, between; // The means of the usual ones.
    uint64_t period, long_call, pause;
    bool sleeps;
};

struct outcome {
    uint64_t in_calls, between_calls; // The truth.
    struct agent_thread *thread;
    struct site_counters *site;
};

static uint64_t spend(struct agent_thread *thread, uint64_t usual, uint64_t rare, bool sleeps,
                      uint64_t *seed)
{
    usual = usual / 2 + random_below(seed, usual + 1);
    simulation_compute(thread, usual + (sleeps ? 0 : rare));
    if (sleeps && rare)
        simulation_sleep(rare);
    return usual + rare;
}

// With STATE_WORK, the calls are task bodies that run inside their creating calls.
static struct outcome simulate(struct workload load, enum thread_state state, uint64_t seed)
{
    seed <<= 32;
    simulation_begin(CLOCK_READ);
    struct agent_thread *thread = simulation_add_thread(false);
    bool is_task = state == STATE_WORK;
    struct outcome outcome = {.thread = thread};
    outcome.site = simulation_site(thread, is_task ? SITE_TASK : SITE_BARRIER, 0);
    for (uint64_t at = 0; at < CALLS; at++) {
        uint64_t phase = load.period ? at % load.period : 0;
        uint64_t pause = phase == load.period / 3 ? load.pause : 0;
        uint64_t long_call = phase == load.period * 2 / 3 ? load.long_call : 0;
        outcome.between_calls += spend(thread, load.between, pause, load.sleeps, &seed);
        if (is_task) {
            struct task_run run;
            struct task_creation creation =
                task_creation_begin(thread, outcome.site, CREATION_PLAIN);
            simulation_compute(thread, 30);
            task_run_begin(thread, &run, outcome.site, NULL);
            outcome.in_calls += spend(thread, load.call, long_call, load.sleeps, &seed);
            task_run_end(thread, &run, true, 0);
            simulation_compute(thread, 10);
            task_creation_end(thread, creation);
        } else {
            struct throttled_call call = throttled_begin(thread, outcome.site, state);
            outcome.in_calls += spend(thread, load.call, long_call, load.sleeps, &seed);
            throttled_end(thread, call, state);
        }
    }
    simulation_end_thread(thread);
    return outcome;
}

// Returns the share of the calls, in percent, that went untimed in the worst case.
static uint64_t check(struct workload load, enum thread_state state, uint64_t margin_percent)
{
    uint64_t least_untimed = 100;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct outcome outcome = simulate(load, state, seed);
        const struct arena_site_counters *site = &outcome.site->shared;
        assert_near(site->time[state], outcome.in_calls, outcome.in_calls * margin_percent / 100);
        // A task's creation and its body are a call each.
        uint64_t calls = state == STATE_WORK ? 2 * CALLS : CALLS;
        assert_true(site->untimed <= calls);
        least_untimed = LESSER(least_untimed, 100 * site->untimed / calls);
    }
    return least_untimed;
}

UNIT_TEST(sparse_calls_are_all_timed_and_free_of_the_clocks_cost)
{
    struct outcome outcome =
        simulate((struct workload){.call = 100, .between = 30000}, STATE_SCHEDULING, 1);
    assert_int_equal(outcome.site->shared.untimed, 0);
    // A signal that falls into a call adds its own reading of the clock.
    assert_near(outcome.site->shared.time[STATE_SCHEDULING], outcome.in_calls, MICROSECOND);
}

UNIT_TEST(dense_calls_are_seldom_timed_and_estimated_to_two_percent)
{
    const enum thread_state states[] = {STATE_SCHEDULING, STATE_IMBALANCE, STATE_WORK};
    for (size_t at = 0; at < COUNT_OF(states); at++)
        assert_true(check((struct workload){.call = 200, .between = 300}, states[at], 2) >= 95);
}

UNIT_TEST(creating_a_task_costs_what_lies_before_and_after_its_body)
{
    struct outcome outcome = simulate((struct workload){.call = 50, .between = 50}, STATE_WORK, 1);
    assert_near(outcome.site->shared.time[STATE_TASKING], 40ULL * CALLS, CALLS);
}

UNIT_TEST(a_periodic_pattern_of_longer_calls_does_not_hide)
{
    struct workload load = {.call = 100, .between = 400, .period = 32, .long_call = 10000};
    check(load, STATE_IMBALANCE, 20);
    check(load, STATE_WORK, 20);
}

UNIT_TEST(rare_long_calls_are_booked_to_their_site)
{
    for (int sleeps = 0; sleeps < 2; sleeps++) {
        for (uint64_t length = 500 * MICROSECOND; length < 50 * MILLISECOND; length *= 8) {
            struct workload load = {100, 100, .period = 10000, length, .sleeps = sleeps};
            check(load, STATE_IMBALANCE, 5);
            check(load, STATE_WORK, 5);
        }
    }
}

UNIT_TEST(pauses_between_calls_are_not_and_leave_most_calls_untimed)
{
    for (int sleeps = 0; sleeps < 2; sleeps++) {
        struct workload load = {100, 100, .period = 1000, .pause = 400 * MICROSECOND, sleeps};
        assert_in_range(check(load, STATE_IMBALANCE, 5), 50, 100);
        assert_true(check(load, STATE_SCHEDULING, 5) >= 95);
    }
}

UNIT_TEST(long_calls_and_pauses_together_are_told_apart)
{
    for (int sleeps = 0; sleeps < 2; sleeps++) {
        struct workload load = {100, 100, 5000, 2 * MILLISECOND, 6 * MILLISECOND, sleeps};
        check(load, STATE_IMBALANCE, 10);
        check(load, STATE_WORK, 10);
    }
}

UNIT_TEST(a_signal_finds_a_single_long_call)
{
    struct workload load = {100, 100, .period = CALLS, .long_call = 100 * MILLISECOND};
    check(load, STATE_IMBALANCE, 2);
}

// Returns the number of tasks.
static uint64_t descend(struct agent_thread *thread, struct site_counters *site, int depth)
{
    uint64_t tasks = 1;
    struct task_run run;
    struct task_creation creation = task_creation_begin(thread, site, CREATION_PLAIN);
    simulation_compute(thread, 30);
    task_run_begin(thread, &run, site, NULL);
    simulation_compute(thread, 7);
    for (int side = 0; side < 2 && depth > 0; side++)
        tasks += descend(thread, site, depth - 1);
    assert_int_equal(task_run_end(thread, &run, true, 0), 7);
    task_creation_end(thread, creation);
    return tasks;
}

UNIT_TEST(recursive_tasks_smaller_than_a_clock_read_have_their_true_size)
{
    simulation_begin(CLOCK_READ);
    struct agent_thread *thread = simulation_add_thread(false);
    struct site_counters *site = simulation_site(thread, SITE_TASK, 0);
    uint64_t tasks = descend(thread, site, 12);
    simulation_end_thread(thread);
    assert_int_equal(site->shared.time[STATE_WORK], 7 * tasks);
    assert_int_equal(site->shared.time[STATE_TASKING], 30 * tasks);
}

// Each call takes `stall` longer when it is timed, as when it can no longer overlap other code.
static void check_split(uint64_t call, uint64_t between, uint64_t stall, uint64_t run_time,
                        uint64_t margin_percent)
{
    enum { IN_HOOK = 30 };
    uint64_t seed = 1, in_calls = 0, in_work = 0;
    simulation_begin(CLOCK_READ);
    simulation_take_samples();
    struct agent_thread *thread = simulation_add_thread(false);
    struct site_counters *site = simulation_site(thread, SITE_LOOP, 0);
    while (in_calls + in_work < run_time) {
        in_work += spend(thread, between, 0, false, &seed);
        simulation_compute_in(thread, CODE_AGENT, IN_HOOK);
        struct throttled_call request = throttled_begin(thread, site, STATE_SCHEDULING);
        simulation_compute_in(thread, CODE_RUNTIME, call + (request.before_cell ? stall : 0));
        in_calls += call;
        throttled_end(thread, request, STATE_SCHEDULING);
    }
    simulation_end_thread(thread);
    uint64_t margin = run_time * margin_percent / 100;
    assert_near(simulation_time_in(thread, STATE_SCHEDULING), in_calls, margin);
    assert_near(simulation_time_in(thread, STATE_WORK), in_work, margin);
}

UNIT_TEST(samples_correct_brief_calls_that_timing_lengthens)
{
    check_split(100, 100, 150, 2000 * MILLISECOND, 6);
}

UNIT_TEST(a_few_samples_do_not_upset_the_timing_of_longer_calls)
{
    check_split(2000, 4000, 0, 20 * MILLISECOND, 2);
}

UNIT_TEST(samples_find_the_cost_of_timed_tasks_that_calibration_misses)
{
    enum { TASKS = 4000000, WORK = 100, UNCALIBRATED = 80 };
    uint64_t seed = 1, work = 0;
    simulation_begin(CLOCK_READ);
    simulation_take_samples();
    struct agent_thread *thread = simulation_add_thread(false);
    struct site_counters *site = simulation_site(thread, SITE_TASK, 0);
    for (int at = 0; at < TASKS; at++) {
        struct task_run run;
        task_run_begin(thread, &run, site, NULL);
        simulation_compute_in(thread, at % 2 ? CODE_AGENT : CODE_RUNTIME, UNCALIBRATED);
        work += spend(thread, WORK, 0, false, &seed);
        task_run_end(thread, &run, true, 0);
    }
    simulation_end_thread(thread);
    assert_near(site->shared.time[STATE_WORK], work, work / 4);
}

UNIT_TEST(a_pause_that_is_booked_elsewhere_does_not_bring_back_full_timing)
{
    enum { BURSTS = 10 };
    simulation_begin(CLOCK_READ);
    struct agent_thread *thread = simulation_add_thread(false);
    struct site_counters *site = simulation_site(thread, SITE_BARRIER, 0);
    struct site_counters *elsewhere = simulation_site(thread, SITE_TASKWAIT, 1);
    for (int at = 1; at <= CALLS; at++) {
        struct throttled_call call = throttled_begin(thread, site, STATE_IMBALANCE);
        simulation_compute(thread, 100);
        throttled_end(thread, call, STATE_IMBALANCE);
        if (at % (CALLS / BURSTS) != 0)
            continue;
        struct charge_target before = ledger_enter(thread, elsewhere, STATE_TASK_WAIT);
        simulation_sleep(20 * MILLISECOND);
        ledger_move(thread, before);
    }
    simulation_end_thread(thread);
    assert_in_range(site->shared.untimed, CALLS * 9 / 10, CALLS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sparse_calls_are_all_timed_and_free_of_the_clocks_cost),
        cmocka_unit_test(dense_calls_are_seldom_timed_and_estimated_to_two_percent),
        cmocka_unit_test(creating_a_task_costs_what_lies_before_and_after_its_body),
        cmocka_unit_test(a_periodic_pattern_of_longer_calls_does_not_hide),
        cmocka_unit_test(rare_long_calls_are_booked_to_their_site),
        cmocka_unit_test(pauses_between_calls_are_not_and_leave_most_calls_untimed),
        cmocka_unit_test(long_calls_and_pauses_together_are_told_apart),
        cmocka_unit_test(a_signal_finds_a_single_long_call),
        cmocka_unit_test(recursive_tasks_smaller_than_a_clock_read_have_their_true_size),
        cmocka_unit_test(samples_correct_brief_calls_that_timing_lengthens),
        cmocka_unit_test(a_few_samples_do_not_upset_the_timing_of_longer_calls),
        cmocka_unit_test(samples_find_the_cost_of_timed_tasks_that_calibration_misses),
        cmocka_unit_test(a_pause_that_is_booked_elsewhere_does_not_bring_back_full_timing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
