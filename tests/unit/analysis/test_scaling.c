// What-if forecasts, scaling curves and their explanations, and the plan and statistics of tuning.
#include "analysis/advice/what_if.h"
#include "analysis/scaling/run.h"
#include "analysis/scaling/scaling.h"
#include "analysis/scaling/tuning.h"
#include "support/unit.h"
#include "team_sketch.h"

#include <string.h>

// One run on six cores with SMT: a second of serial code, and this much work for each thread.
static void add_run(struct scaling_runs *runs, int threads, double work_s, double wait_s)
{
    SCOPED(team_deinit) struct team team;
    team_init(&team, threads, 1, work_s + wait_s, 10);
    team_set_machine(&team, 12, 6);
    for (int thread = 0; thread < threads; thread++)
        team_book(&team, thread, SKETCH_REGION_SITE, STATE_WORK, work_s);
    sketch_sample(&team.sketch, "main:3 par!relax:51 tidy:9", 12)->site = SKETCH_REGION_SITE;
    sketch_sample(&team.sketch, "main:3 par!relax:52 stencil:20", work_s * threads - 12)->site =
        SKETCH_REGION_SITE;
    sketch_sample(&team.sketch, "main:2 load:5", 1);
    team_finish(&team);
    assert_null(scaling_runs_add(runs, team.profile));
}

static const char *verdict_of(struct scaling *scaling)
{
    const char *text = "";
    VECTOR_EACH (sentence, &scaling->verdict)
        text = pool_format(&scaling->pool, "%s %s", text, *sentence);
    return text;
}

static const struct finding *inflation_in(const struct scaling *scaling)
{
    VECTOR_EACH (finding, &scaling->findings.rows)
        if (finding->kind == FINDING_WORK_INFLATION)
            return finding;
    return NULL;
}

UNIT_TEST(twelve_threads_that_are_slower_than_six_are_explained)
{
    SCOPED(scaling_runs_deinit) struct scaling_runs runs = {0};
    add_run(&runs, 12, 13, 1);
    add_run(&runs, 1, 60, 0);
    add_run(&runs, 6, 10, 0);
    SCOPED(scaling_deinit) struct scaling scaling;
    scaling_init(&scaling, &runs);
    assert_int_equal(scaling.program.best_threads, 6);
    assert_int_equal(scaling.regions.items[0].best_threads, 6);
    const struct scaling_point *twelve = &scaling.program.points.items[2];
    assert_true(twelve->shares_cores && !twelve[-1].shares_cores);
    assert_close(twelve->speed_up, 61.0 / 15);
    assert_close(twelve->lost_s[CAUSE_INFLATION], 8);
    assert_close(twelve->lost_s[CAUSE_IMBALANCE], 1);
    assert_close(twelve->lost_s[CAUSE_SERIAL], 11.0 / 12);
    assert_close(twelve->lost_s[CAUSE_PREEMPTION], 0);
    assert_says(
        verdict_of(&scaling),
        "gained is lost to work inflation (8.00 s), imbalance (1.00 s) and serial code (500 ms).");
    assert_says(verdict_of(&scaling), "12 threads share 6 cores (SMT)");
    assert_int_equal(scaling.functions.count, 1);
    assert_string_equal(scaling.functions.items[0].place.name, "stencil app.c:20");
    assert_string_equal(inflation_in(&scaling)->cause, "smt");
    assert_says(inflation_in(&scaling)->remedy, "OMP_NUM_THREADS=6");
    assert_close(inflation_in(&scaling)->gain_s, 3);
}

UNIT_TEST(hardware_threads_that_help_a_little_are_no_finding)
{
    SCOPED(scaling_runs_deinit) struct scaling_runs runs = {0};
    add_run(&runs, 6, 10, 0);
    add_run(&runs, 12, 8, 0);
    SCOPED(scaling_deinit) struct scaling scaling;
    scaling_init(&scaling, &runs);
    assert_int_equal(scaling.program.best_threads, 12);
    assert_null(inflation_in(&scaling));
}

UNIT_TEST(a_reversed_speed_up_is_told_from_one_that_ends)
{
    const struct {
        double work_s;
        const char *cause;
    } cases[] = {{90, "unknown"}, {30, "memory"}, {16, NULL}};
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        SCOPED(scaling_runs_deinit) struct scaling_runs runs = {0};
        add_run(&runs, 1, 60, 0);
        add_run(&runs, 4, cases[at].work_s, 0);
        SCOPED(scaling_deinit) struct scaling scaling;
        scaling_init(&scaling, &runs);
        const struct finding *finding = inflation_in(&scaling);
        assert_int_equal(finding != NULL, cases[at].cause != NULL);
        if (!finding || !cases[at].cause)
            continue;
        assert_string_equal(finding->cause, cases[at].cause);
        assert_int_equal(finding->place.line, 20);
        assert_close(finding->predicted_s, 16);
    }
}

// The sanitizers tell if it still points into the summary or the profile.
UNIT_TEST(a_runs_findings_outlive_its_profile)
{
    SCOPED(scaling_runs_deinit) struct scaling_runs runs = {0};
    {
        SCOPED(team_deinit) struct team team;
        team_init(&team, 4, 0, 10, 10);
        team_set_machine(&team, 2, 2);
        for (int thread = 0; thread < 4; thread++) {
            team_book(&team, thread, SKETCH_REGION_SITE, STATE_WORK, 8);
            team_preempt(&team, thread, SKETCH_REGION_SITE, STATE_WORK, 5);
        }
        team_finish(&team);
        assert_null(scaling_runs_add(&runs, team.profile));
    }
    const struct finding *first = runs.rows.items[0].findings.rows.items;
    assert_non_null(first);
    assert_int_equal(first->kind, FINDING_OVERSUBSCRIPTION);
    assert_says(first->remedy, "OMP_NUM_THREADS=2");
}

UNIT_TEST(the_median_run_stands_for_its_count)
{
    SCOPED(scaling_runs_deinit) struct scaling_runs runs = {0};
    add_run(&runs, 2, 50, 0);
    add_run(&runs, 2, 30, 0);
    add_run(&runs, 2, 31, 0);
    SCOPED(scaling_deinit) struct scaling scaling;
    scaling_init(&scaling, &runs);
    assert_close(scaling.program.points.items[0].elapsed_s, 32);
    assert_close(scaling.program.points.items[0].most_s, 51);
    assert_says(scaling.cautions.items[0], "quieter machine");
    assert_says(verdict_of(&scaling), "nothing to compare");
}

UNIT_TEST(forecasts_follow_amdahl_and_the_changes)
{
    SCOPED(team_deinit) struct team team;
    team_init(&team, 2, 4, 6, 1);
    sketch_sample(&team.sketch, "main:2 load:5", 3);
    sketch_sample(&team.sketch, "main:4 save:5", 1);
    team_work(&team, SKETCH_REGION_SITE, (const double[]){6, 2});
    team_advise(&team);
    SCOPED(what_if_deinit) struct what_if what_if;
    assert_null(
        what_if_init(&what_if, &team.summary,
                     &(struct what_if_question){(const int[]){2, 3, 8}, 3, "relax", "load"}));
    // The work might happen to fit three threads, so no wait is sure to be left there.
    const double as_it_is_s[] = {10, 4 + 8.0 / 3, 5.5};
    const double changed_s[] = {6.5, 1 + 11.0 / 3, 1 + 11.0 / 8};
    for (size_t at = 0; at < 3; at++) {
        assert_close(what_if.points.items[at].elapsed_s, as_it_is_s[at]);
        assert_close(what_if.points.items[at].changed_s, changed_s[at]);
        assert_close(what_if.points.items[at].speed_up, 10 / as_it_is_s[at]);
    }
}

UNIT_TEST(a_run_bounds_none_on_fewer_threads_and_none_at_all_if_it_lacked_cpus)
{
    for (int cpus = 1; cpus <= 2; cpus++) {
        SCOPED(team_deinit) struct team team;
        team_init(&team, 2, 0, 10, 1);
        team_set_machine(&team, cpus, cpus);
        team_work(&team, SKETCH_REGION_SITE, (const double[]){10, 10});
        team_advise(&team);
        SCOPED(what_if_deinit) struct what_if asked, unasked;
        assert_null(what_if_init(&asked, &team.summary,
                                 &(struct what_if_question){(const int[]){1, 4}, .count = 2}));
        assert_null(what_if_init(&unasked, &team.summary, &(struct what_if_question){0}));
        assert_true(isnan(asked.points.items[0].elapsed_s));
        assert_true(isnan(asked.points.items[0].speed_up));
        assert_int_equal(isnan(asked.points.items[1].elapsed_s) != 0, cpus == 1);
        assert_int_equal(unasked.points.count, cpus == 1 ? 0 : 6);
        VECTOR_EACH (point, &unasked.points)
            assert_close(point->elapsed_s, 20.0 / point->threads);
    }
}

UNIT_TEST(no_forecast_goes_below_a_critical_sections_hold_time)
{
    SCOPED(team_deinit) struct team team;
    team_init(&team, 2, 0, 10, 1);
    team_work(&team, SKETCH_REGION_SITE, (const double[]){10, 10});
    team_book(&team, 0, team_site(&team, SITE_CRITICAL, 60), STATE_LOCK, 0)->held_s = 2;
    team_advise(&team);
    SCOPED(what_if_deinit) struct what_if what_if;
    assert_null(what_if_init(&what_if, &team.summary,
                             &(struct what_if_question){(const int[]){64}, .count = 1}));
    assert_close(what_if.points.items[0].elapsed_s, 2);
    assert_string_equal(what_if.points.items[0].limit, "locks");
}

static const char *plan_for(enum schedule schedule, struct pool *pool)
{
    SCOPED(team_deinit) struct team team;
    team_init(&team, 2, 0, 10, 1);
    row_id loop = team_loop(&team, 50, 1000, 0);
    team.profile->sites.items[loop].schedule = schedule;
    team_work(&team, loop, (const double[]){10, 4});
    VECTOR_PUSH(&team.profile->facts,
                (struct fact_row){0, FACT_ENVIRONMENT, "OMP_WAIT_POLICY", "ACTIVE"});
    team_advise(&team);
    SCOPED(tuning_plan_deinit) struct tuning_plan plan;
    tuning_plan_init(&plan, &team.summary, (struct tuning_scope){0});
    const char *list = "";
    VECTOR_EACH (candidate, &plan.candidates)
        list = pool_format(pool, "%s%s ", list, candidate->title);
    return list;
}

UNIT_TEST(the_plan_starts_with_what_the_findings_suggest)
{
    SCOPED(pool_deinit) struct pool pool = {0};
    const char *plan = plan_for(SCHEDULE_RUNTIME, &pool);
    assert_ptr_equal(strstr(plan, "OMP_SCHEDULE=dynamic,1 "), plan);
    assert_null(strstr(plan, "active"));
    assert_null(strstr(plan, "MALLOC"));
    assert_null(strstr(plan_for(SCHEDULE_STATIC, &pool), "OMP_SCHEDULE"));
}

UNIT_TEST(a_gain_has_students_interval)
{
    const struct run_pair pairs[] = {{10, 9}, {12, 10}, {11, 8}, {15, 13}};
    struct measured_gain gain = measured_gain_of(pairs, COUNT_OF(pairs));
    assert_close(gain.gain_s, 2);
    assert_close(gain.margin_s, 3.182 * sqrt(2.0 / 12));
    assert_true(gain.is_real);
    assert_false(measured_gain_of(pairs, 1).is_real);
}

UNIT_TEST(noise_is_seldom_called_a_gain)
{
    int called = 0;
    for (uint64_t round = 0, seed = 1; round < 2000; round++) {
        struct run_pair pairs[8];
        for (size_t at = 0; at < COUNT_OF(pairs); at++) {
            pairs[at].baseline_s = 100 + (double)random_below(&seed, 20);
            pairs[at].candidate_s = 100 + (double)random_below(&seed, 20);
        }
        called += measured_gain_of(pairs, COUNT_OF(pairs)).is_real;
    }
    assert_in_range(called, 25, 80);
}

UNIT_TEST(a_finding_of_inflation_has_the_tables_figure_however_the_runs_vary)
{
    for (uint64_t round = 0, seed = 1, found = 0; found < 20; round++) {
        assert_true(round < 500);
        SCOPED(scaling_runs_deinit) struct scaling_runs runs = {0};
        for (int repeat = 0; repeat < 3; repeat++) {
            add_run(&runs, 1, 40 + (double)random_below(&seed, 40), 0);
            add_run(&runs, 2, 25 + (double)random_below(&seed, 30), (double)random_below(&seed, 9));
        }
        SCOPED(scaling_deinit) struct scaling scaling;
        scaling_init(&scaling, &runs);
        const struct finding *finding = inflation_in(&scaling);
        if (!finding)
            continue;
        found++;
        assert_close(finding->gain_s,
                     scaling.regions.items[0].points.items[1].lost_s[CAUSE_INFLATION]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(twelve_threads_that_are_slower_than_six_are_explained),
        cmocka_unit_test(hardware_threads_that_help_a_little_are_no_finding),
        cmocka_unit_test(a_reversed_speed_up_is_told_from_one_that_ends),
        cmocka_unit_test(a_runs_findings_outlive_its_profile),
        cmocka_unit_test(the_median_run_stands_for_its_count),
        cmocka_unit_test(forecasts_follow_amdahl_and_the_changes),
        cmocka_unit_test(a_run_bounds_none_on_fewer_threads_and_none_at_all_if_it_lacked_cpus),
        cmocka_unit_test(no_forecast_goes_below_a_critical_sections_hold_time),
        cmocka_unit_test(the_plan_starts_with_what_the_findings_suggest),
        cmocka_unit_test(a_gain_has_students_interval),
        cmocka_unit_test(noise_is_seldom_called_a_gain),
        cmocka_unit_test(a_finding_of_inflation_has_the_tables_figure_however_the_runs_vary),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
