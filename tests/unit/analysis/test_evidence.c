// Findings that rest on more than one place's times: sums of small losses, the loop that holds
// serial time, the form of a loop, and what is known of the process.
#include "advice_checks.h"

#include <math.h>
#include <string.h>

// Serial functions that take equal parts of 4 s, in a run of 10.
static void scatter(struct team *team, int functions)
{
    for (int at = 0; at < functions; at++)
        sketch_sample(&team->sketch,
                      pool_format(&team->sketch.pool, "main:3 stage%03d:%d", at, 100 + at),
                      4.0 / functions);
    for (int thread = 0; thread < team->threads; thread++)
        team_book(team, thread, REGION, STATE_WORK, 6);
}

UNIT_TEST(small_losses_of_one_cause_add_up)
{
    TEAM(2, 4, 6, 1);
    scatter(&team, 100);
    assert_advice("serial/outside_regions:100");
    assert_close(FIRST.gain_s, 2);
    assert_says(FIRST.place.name, "and 99 more places");
}

UNIT_TEST(each_place_has_its_own_gain_and_the_rest_have_one_finding)
{
    TEAM(4, 4, 6, 1);
    scatter(&team, 8);
    team_advise(&team);
    assert_int_equal(team.findings.rows.count, 6);
    assert_close(FIRST.gain_s, 3 * 0.375);
    assert_says(FIRST.place.name, "and 2 more places");
    for (size_t at = 1; at < 6; at++)
        assert_close(team.findings.rows.items[at].gain_s, 0.375);
}

UNIT_TEST(a_sum_of_small_losses_offers_no_line)
{
    TEAM(2, 0, 10, 1);
    const char *loop = "#pragma omp for schedule(dynamic)\nfor (i = 0; i < n; i++) f(i);\n";
    team_set_source(&team,
                    pool_format(&team.sketch.pool, "#pragma omp parallel\n{\n%s%s}\n", loop, loop));
    for (int line = 52; line <= 54; line += 2) {
        row_id site = team_loop(&team, line, 2000000, 1);
        WORK(site, 4.8, 4.8);
        for (int thread = 0; thread < 2; thread++)
            team_book(&team, thread, site, STATE_SCHEDULING, 0.2);
    }
    assert_advice("fine_chunks/small_chunks:52");
    assert_true(FIRST.gain_s > 0.35);
    assert_string_equal(FIRST.rewritten, "");
    assert_int_equal(FIRST.basis, BASIS_BOUND);
}

UNIT_TEST(a_large_loss_that_no_rule_explains_is_admitted)
{
    TEAM(2, 0, 10, 10);
    WORK(REGION, 5, 5);
    for (int thread = 0; thread < 2; thread++)
        team_book(&team, thread, REGION, STATE_CREATION, 5);
    assert_advice("");
    assert_says(team.findings.caveat, "No finding explains 5.00 s");
}

// A row for the loop at this line, which holds the last sample.
static struct loop_row *add_loop_row(struct team *team, int line, double self_s)
{
    struct profile *profile = team->profile;
    const struct sample_row *sample = &profile->samples.items[profile->samples.count - 1];
    row_id location = profile->stacks.items[sample->stack].location;
    const struct frame_row *frame =
        &profile->frames.items[profile->locations.items[location].frame];
    VECTOR_PUSH(&profile->loops, (struct loop_row){.site = sample->site,
                                                   .outer = NO_ID,
                                                   .function = frame->function,
                                                   .file = frame->file,
                                                   .line = line,
                                                   .last_line = line + 1,
                                                   .location = location,
                                                   .producer = "",
                                                   .callee = "",
                                                   .self_s = self_s,
                                                   .total_s = self_s,
                                                   .trips = NAN,
                                                   .iteration_s = NAN,
                                                   .bytes_per_s = NAN,
                                                   .flops_per_s = NAN,
                                                   .footprint_bytes = NAN});
    return &profile->loops.items[profile->loops.count - 1];
}

// Serial time in the loop on line 54, which is called on line 53.
static void call_sweep(struct team *team, const char *above, const char *outer_body)
{
    team_set_source(team, pool_format(&team->sketch.pool,
                                      "#pragma omp parallel\n;\n"
                                      "for (s = 0; s < sweeps; s++)\n    %s\n%s\n"
                                      "for (i = 1; i < n; i++)\n    x[i] += y[i];\n",
                                      outer_body, above));
    sketch_sample(&team->sketch, "main:53 sweep:56", 4);
    team_work(team, REGION, (const double[]){6, 6});
}

UNIT_TEST(a_loop_that_only_repeats_is_passed_over)
{
    TEAM(2, 4, 6, 1);
    call_sweep(&team, "", "sweep();");
    assert_advice("serial/outside_regions:55");
    assert_says(FIRST.remedy, "cannot prove");
}

UNIT_TEST(an_outer_loop_is_passed_over_only_if_it_has_one_trip)
{
    for (int trips = 1; trips <= 100; trips *= 100) {
        TEAM(2, 4, 6, 1);
        call_sweep(&team, "", "sweep(s);");
        add_loop_row(&team, 52, 0)->trips = trips;
        assert_advice(trips == 1 ? "serial/outside_regions:55" : "serial/outside_regions:52");
    }
}

UNIT_TEST(a_recurrence_in_the_machine_code_is_named)
{
    TEAM(2, 4, 6, 1);
    call_sweep(&team, "", "sweep();");
    struct loop_row *row = add_loop_row(&team, 55, 4);
    row->dependence = DEPENDENCE_MEMORY;
    row->dependence_line = 56;
    assert_advice("serial/outside_regions:55");
    assert_says(FIRST.remedy, "has stored, at line 56");
}

UNIT_TEST(a_directive_without_effect_is_noticed)
{
    static const char *const cases[][2] = {
        {"#pragma omp parallel for", "-fopenmp"},
        {"#pragma omp for", "may lack `parallel`"},
        {"#pragma omp paralel for", "misspelt"},
        {"#pragma opm parallel for", "not spelt"},
        {"#pragma omp simd", "cannot prove"},
        {"// This could be a parallel for.", "cannot prove"},
    };
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        TEAM(2, 4, 6, 1);
        call_sweep(&team, cases[at][0], "sweep();");
        assert_advice("serial/outside_regions:55");
        assert_says(FIRST.remedy, cases[at][1]);
    }
}

UNIT_TEST(changed_source_is_named_with_the_finding)
{
    TEAM(2, 4, 6, 1);
    call_sweep(&team, "", "sweep();");
    team.profile->files.items[0].changed = true;
    assert_advice("serial/outside_regions:56");
    assert_says(FIRST.place.name, "(source changed)");
    assert_says(team.findings.caveat, "Rebuild and record again");
}

UNIT_TEST(no_schedule_is_offered_where_all_iterations_are_alike)
{
    static const struct {
        const char *body;
        bool is_alike;
    } cases[] = {
        {"y[i] = 1 - x[i] / 2;", true},
        {"for (j = 0; j < m; j++) y[i] += a[i][j];", true},
        {"for (j = 0; j < i; j++) y[i] += a[i][j];", false},
        {"for (j = at[i]; j < at[i + 1]; j++) y[i] += a[j];", false},
        {"{ m = size[i];\nfor (j = 0; j < m; j++) y[i] += a[j]; }", false},
        {"while (y[i] > 1) y[i] /= 2;", false},
        {"if (x[i]) y[i] /= x[i];", false},
        {"y[i] = f(i);", false},
    };
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        TEAM(2, 0, 8, 1);
        team_set_source(&team,
                        pool_format(&team.sketch.pool,
                                    "#pragma omp parallel for\nfor (i = 0; i < n; i++)\n%s\n",
                                    cases[at].body));
        WORK(REGION, 8, 2);
        assert_advice("imbalance/slope:50");
        assert_int_equal(*FIRST.rewritten == '\0', cases[at].is_alike);
    }
}

UNIT_TEST(a_copied_variable_rules_a_schedule_out_only_if_it_may_change)
{
    static const struct {
        const char *declaration, *body;
        bool is_safe;
    } cases[] = {
        {"long s;", "y[i] = f(i) * s;", true},    {"long s;", "y[i] = s += f(i);", false},
        {"long s;", "y[i] = f(&s);", false},      {"Random s;", "y[i] = normal(s);", false},
        {"Random s;", "y[i] = s.next();", false}, {"long s[4];", "y[i] = f(s + 1);", false},
    };
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        TEAM(2, 0, 8, 1);
        team_set_source(&team, pool_format(&team.sketch.pool,
                                           "%s\n#pragma omp parallel for firstprivate(n, s)\n"
                                           "for (i = 0; i < n; i++)\n%s\n",
                                           cases[at].declaration, cases[at].body));
        team.profile->sites.items[REGION].line++;
        WORK(REGION, 8, 2);
        assert_advice("imbalance/slope:51");
        assert_int_equal(*FIRST.rewritten != '\0', cases[at].is_safe);
    }
}

UNIT_TEST(only_whole_bounds_without_effects_are_repeated_in_a_chunk_size)
{
    static const char *const cases[][2] = {
        {"double x, n;\n#pragma omp parallel for\nfor (i = 0; i < n; i++) f(i);", ""},
        {"double x; int n;\n#pragma omp parallel for\nfor (i = 0; i < n; i++) f(i);", "(n) /"},
        {"\n#pragma omp parallel for\nfor (i = 0; i < 1e6; i++) f(i);", ""},
        {"\n#pragma omp parallel for\nfor (i = 0; i < n * 0.5; i++) f(i);", ""},
        {"\n!$omp parallel do\ndo i = 1, size(a, 2)\ncall f(i)\nend do", "(size(a, 2)) /"},
        {"\n!$omp parallel do\ndo i = 1, size(f(a))\ncall f(i)\nend do", ""},
    };
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        TEAM(2, 0, 8, 1);
        team_set_source(&team, cases[at][0]);
        team.profile->sites.items[REGION].line++;
        WORK(REGION, 8, 2);
        assert_advice("imbalance/slope:51");
        assert_int_equal(*FIRST.rewritten != '\0', *cases[at][1] != '\0');
        assert_says(FIRST.rewritten, cases[at][1]);
    }
}

UNIT_TEST(a_short_loops_gain_allows_for_its_long_last_iteration)
{
    TEAM(2, 0, 8, 1);
    team_set_source(&team, "#pragma omp parallel for\nfor (i = 0; i < 20; i++)\n    f(i);\n");
    WORK(REGION, 2, 8);
    assert_advice("imbalance/slope:50");
    // Each of the second thread's ten iterations takes 0.8 s.
    assert_true(fabs(FIRST.gain_s - (3 - 0.8 / 4)) < 1e-4);
}

UNIT_TEST(sampled_trips_give_a_chunk_where_the_bounds_do_not)
{
    TEAM(2, 0, 8, 1);
    team_set_source(&team, "#pragma omp parallel for\nfor (i = 0; i < next(); i++)\n    f(i);\n");
    sketch_sample(&team.sketch, "main kernel:52", 8)->site = REGION;
    add_loop_row(&team, 51, 10)->trips = 5e6;
    WORK(REGION, 8, 2);
    assert_advice("imbalance/slope:50");
    assert_string_equal(FIRST.rewritten, "#pragma omp parallel for schedule(dynamic, 64)");
}

UNIT_TEST(an_inherited_mask_of_one_cpu_is_told_from_a_choice_of_one_thread)
{
    for (int is_inherited = 0; is_inherited < 2; is_inherited++) {
        TEAM(1, 0, 10, 1);
        struct profile *profile = team.profile;
        team_set_machine(&team, 4, 4);
        WORK(REGION, 10);
        profile->threads.items[0].affinity = "0";
        profile->processes.items[0].parent = 1;
        VECTOR_PUSH(&profile->processes, (struct process_row){.parent = NO_ID,
                                                              .pid = 7,
                                                              .command = "driver",
                                                              .executable = "driver",
                                                              .runtime = "",
                                                              .complete = true});
        VECTOR_PUSH(&profile->threads, (struct thread_row){.process = 1,
                                                           .name = "",
                                                           .start_function = NO_ID,
                                                           .affinity = is_inherited ? "0" : "0-3"});
        VECTOR_PUSH(&profile->facts,
                    (struct fact_row){0, FACT_ENVIRONMENT, "OMP_PROC_BIND", "true"});
        assert_advice(is_inherited ? "serial/inherited_mask:0" : "");
        if (is_inherited) {
            assert_close(FIRST.gain_s, 7.5);
            assert_string_equal(FIRST.setting, "OMP_PROC_BIND=false");
        }
    }
}

UNIT_TEST(an_inactive_nested_region_costs_its_forks_and_barriers)
{
    TEAM(2, 0, 10, 1);
    struct profile *profile = team.profile;
    row_id inner = team_site(&team, SITE_REGION, 70);
    profile->sites.items[inner].region = inner;
    profile->sites.items[inner].level = 2;
    VECTOR_PUSH(&profile->region_stats, (struct region_stats_row){.site = inner,
                                                                  .outer = REGION,
                                                                  .team_size = 1,
                                                                  .instances = 10000000,
                                                                  .elapsed_s = 20,
                                                                  .share_s = 20,
                                                                  .span_s = NAN,
                                                                  .span_work_s = NAN});
    for (int thread = 0; thread < 2; thread++) {
        team_book(&team, thread, REGION, STATE_WORK, 0)->nested_s = 10;
        team_book(&team, thread, inner, STATE_WORK, 1);
        team_book(&team, thread, inner, STATE_CREATION, 2);
        struct ledger_row *row = team_book(&team, thread, inner, STATE_IMBALANCE, 7);
        row->position = 0;
        row->team_size = 1;
    }
    assert_advice("fine_regions/inactive:70");
    assert_close(FIRST.gain_s, 9);
}

UNIT_TEST(free_locks_are_not_a_reason_to_run_on_one_thread)
{
    TEAM(2, 0, 1, 2000);
    team_work(&team, SKETCH_REGION_SITE, (const double[]){0.15, 0.15});
    row_id rare = team_site(&team, SITE_LOCK, 55), usual = team_site(&team, SITE_LOCK, 60);
    for (int thread = 0; thread < 2; thread++) {
        team_book(&team, thread, rare, STATE_OTHER, 0.25)->count = 5e6;
        team_book(&team, thread, usual, STATE_OTHER, 0.59)->count = 3e7;
    }
    assert_advice("lock_contention/free_locks:60");
    assert_says(FIRST.evidence, "70,000,000 times, at 2 places");
    assert_close(FIRST.gain_s, 0.84);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_losses_of_one_cause_add_up),
        cmocka_unit_test(each_place_has_its_own_gain_and_the_rest_have_one_finding),
        cmocka_unit_test(a_sum_of_small_losses_offers_no_line),
        cmocka_unit_test(a_large_loss_that_no_rule_explains_is_admitted),
        cmocka_unit_test(a_loop_that_only_repeats_is_passed_over),
        cmocka_unit_test(an_outer_loop_is_passed_over_only_if_it_has_one_trip),
        cmocka_unit_test(a_recurrence_in_the_machine_code_is_named),
        cmocka_unit_test(a_directive_without_effect_is_noticed),
        cmocka_unit_test(changed_source_is_named_with_the_finding),
        cmocka_unit_test(no_schedule_is_offered_where_all_iterations_are_alike),
        cmocka_unit_test(a_copied_variable_rules_a_schedule_out_only_if_it_may_change),
        cmocka_unit_test(only_whole_bounds_without_effects_are_repeated_in_a_chunk_size),
        cmocka_unit_test(a_short_loops_gain_allows_for_its_long_last_iteration),
        cmocka_unit_test(sampled_trips_give_a_chunk_where_the_bounds_do_not),
        cmocka_unit_test(an_inherited_mask_of_one_cpu_is_told_from_a_choice_of_one_thread),
        cmocka_unit_test(an_inactive_nested_region_costs_its_forks_and_barriers),
        cmocka_unit_test(free_locks_are_not_a_reason_to_run_on_one_thread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
