// The causes of imbalance are told apart, from each other and from preemption.
#include "advice_checks.h"

#include <string.h>

UNIT_TEST(a_slope_gets_a_chunk_size_from_the_cost_of_an_iteration)
{
    TEAM(4, 0, 7, 1);
    team_set_source(&team, "#pragma omp parallel for schedule(static) reduction(+ : sum) // all\n");
    WORK(team_loop(&team, 50, 16000000, 0), 7, 5, 3, 1);
    assert_advice("imbalance/slope:50");
    // Less 62,500 chunks a thread at 0.2 µs, and the wait for the last one, of 64 µs.
    assert_close(FIRST.gain_s, 3 - 0.0125 - 24e-6);
    assert_string_equal(FIRST.rewritten,
                        "#pragma omp parallel for schedule(dynamic, 64) reduction(+ : sum)");
    assert_null(strstr(FIRST.evidence, "a slower CPU"));
}

// The loop has 10 s of work, which the runtime does not count, in so many passes.
static const char *line_for_uncounted(struct pool *pool, int passes, const char *source)
{
    TEAM(2, 0, 8, passes);
    team_set_source(&team, pool_format(pool, "#pragma omp parallel for\n%s\n", source));
    WORK(REGION, 8, 2);
    assert_advice("imbalance/slope:50");
    assert_int_equal(FIRST.basis == BASIS_ESTIMATE, *FIRST.rewritten != '\0');
    return pool_string(pool, FIRST.rewritten);
}

UNIT_TEST(an_uncounted_loop_gets_as_many_chunks_as_its_time_pays_for)
{
    static const struct {
        int passes;
        const char *loop, *chunk;
    } cases[] = {
        {1, "for (i = 0; i < n; i++) f(i);", "1 + (n) / 1024"},
        {2000, "for (i = a; i < v.size(); i++) f(i);", "1 + ((v.size()) - (a)) / 64"},
        {2000, "for (i = 0; i < 6400; i++) f(i);", "100"},
        {50000, "for (i = 0; i < n; i++) f(i);", NULL},
        {1, "for (i = 0; i < next(); i++) f(i);", NULL},
        {1, "for (i = 0; i < n; i += 8) f(i);", NULL},
    };
    SCOPED(pool_deinit) struct pool pool = {0};
    for (size_t at = 0; at < COUNT_OF(cases); at++)
        assert_string_equal(
            line_for_uncounted(&pool, cases[at].passes, cases[at].loop),
            cases[at].chunk ? pool_format(&pool, "#pragma omp parallel for schedule(dynamic, %s)",
                                          cases[at].chunk)
                            : "");
}

UNIT_TEST(a_small_imbalance_gets_no_line)
{
    TEAM(2, 0, 10, 1);
    team_set_source(&team, "#pragma omp parallel for\nfor (i = 0; i < n; i++) f(i);\n");
    WORK(REGION, 10, 8.5);
    assert_advice("imbalance/slope:50");
    assert_string_equal(FIRST.rewritten, "");
    assert_says(FIRST.remedy, "so small a wait");
}

UNIT_TEST(one_heavy_thread_is_no_slope)
{
    TEAM(4, 0, 8, 1);
    WORK(REGION, 8, 4, 4, 4);
    assert_advice("imbalance/uneven:50");
}

UNIT_TEST(chunks_dealt_in_turn_point_to_a_slower_cpu)
{
    TEAM(2, 0, 10, 1);
    team_set_source(&team, "#pragma omp parallel for schedule(static, 1)\n");
    WORK(REGION, 10, 7);
    assert_advice("imbalance/slope:50");
    assert_says(FIRST.evidence, "a slower CPU");
}

UNIT_TEST(a_busy_machine_stretches_no_gain_and_a_quiet_run_is_asked_for)
{
    TEAM(2, 0, 10, 10);
    WORK(REGION, 10, 1.6);
    team_preempt(&team, 0, REGION, STATE_WORK, 7);
    team_preempt(&team, 1, REGION, STATE_WORK, 1.5);
    assert_advice("oversubscription/preempted:50 imbalance/slope:50");
    assert_close(team.findings.rows.items[1].gain_s, 1.45);
    assert_close(FIRST.predicted_s, 3);
    assert_says(team.findings.caveat, "quiet machine");
}

UNIT_TEST(a_region_does_not_answer_for_preemption_elsewhere)
{
    TEAM(2, 9, 1, 10);
    WORK(REGION, 1, 0.2);
    team_preempt(&team, 0, SKETCH_SERIAL_SITE, STATE_WORK, 8.9);
    assert_advice("oversubscription/preempted:0 imbalance/slope:50");
    assert_string_equal(FIRST.place.name, "[whole run]");
    assert_close(FIRST.gain_s, 8.9);
    assert_true(team.findings.rows.items[1].gain_s <= 1);
}

UNIT_TEST(equal_totals_with_waits_are_jitter)
{
    TEAM(4, 0, 10, 100);
    WORK(REGION, 7, 7.1, 6.9, 7);
    assert_advice("imbalance/jitter:50");
    assert_close(FIRST.gain_s, 3);
}

UNIT_TEST(phases_that_lean_opposite_ways_are_two_findings)
{
    TEAM(2, 0, 10, 10);
    team_book(&team, 0, team_site(&team, SITE_BARRIER, 55), STATE_IMBALANCE, 3);
    WORK(REGION, 7, 7.5);
    assert_advice("imbalance/slope:55 imbalance/slope:50");
}

UNIT_TEST(a_preempted_thread_is_not_a_slow_one)
{
    TEAM(2, 0, 10, 10);
    WORK(REGION, 10, 5);
    team_preempt(&team, 0, REGION, STATE_WORK, 5);
    assert_advice("oversubscription/preempted:50");
    assert_close(FIRST.gain_s, 5);
}

UNIT_TEST(a_slow_thread_is_seen_through_preemption)
{
    TEAM(2, 0, 10, 10);
    WORK(REGION, 10, 2);
    team_preempt(&team, 0, REGION, STATE_WORK, 6);
    team_preempt(&team, 1, REGION, STATE_WORK, 1);
    assert_advice("oversubscription/preempted:50 imbalance/slope:50");
}

UNIT_TEST(a_preempted_thread_that_takes_fewer_chunks_is_no_imbalance)
{
    TEAM(2, 0, 10, 1000);
    row_id loop = team_loop(&team, 50, 100, 1);
    WORK(loop, 9, 8);
    team_preempt(&team, 0, loop, STATE_WORK, 6);
    assert_advice("oversubscription/preempted:50");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slope_gets_a_chunk_size_from_the_cost_of_an_iteration),
        cmocka_unit_test(an_uncounted_loop_gets_as_many_chunks_as_its_time_pays_for),
        cmocka_unit_test(a_small_imbalance_gets_no_line),
        cmocka_unit_test(one_heavy_thread_is_no_slope),
        cmocka_unit_test(chunks_dealt_in_turn_point_to_a_slower_cpu),
        cmocka_unit_test(a_busy_machine_stretches_no_gain_and_a_quiet_run_is_asked_for),
        cmocka_unit_test(a_region_does_not_answer_for_preemption_elsewhere),
        cmocka_unit_test(equal_totals_with_waits_are_jitter),
        cmocka_unit_test(phases_that_lean_opposite_ways_are_two_findings),
        cmocka_unit_test(a_preempted_thread_is_not_a_slow_one),
        cmocka_unit_test(a_slow_thread_is_seen_through_preemption),
        cmocka_unit_test(a_preempted_thread_that_takes_fewer_chunks_is_no_imbalance),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
