// The search behind `tune`, its check of a program's output, and its reading of loops.
#include "analysis/advice/loop_body.h"
#include "analysis/scaling/output_check.h"
#include "analysis/scaling/search.h"
#include "support/unit.h"

#include <math.h>
#include <string.h>

struct fake_program {
    int racy_runs;
};

// A=1 saves a fifth, but B=1 cures the same loss and more. C=1 is wrong from its fourth run on.
static struct trial_run run_fake(void *context, const struct choice *choice, double limit_s)
{
    (void)limit_s;
    struct fake_program *program = context;
    SCOPED(pool_deinit) struct pool pool = {0};
    const char *title = choice_title(&pool, choice);
    if (strchr(title, 'C') && ++program->racy_runs > 3)
        return (struct trial_run){NAN, OUTCOME_DIFFERS, "it differs"};
    double elapsed_s = strchr(title, 'B') ? 5 : strchr(title, 'A') ? 8 : 10;
    return (struct trial_run){.elapsed_s = elapsed_s - (strpbrk(title, "CD") != NULL)};
}

static void plan_of(const char *letters, struct tuning_plan *plan)
{
    for (; *letters; letters++) {
        const char *setting = pool_format(&plan->pool, "%c=1", *letters);
        VECTOR_PUSH(
            &plan->candidates,
            (struct tuning_candidate){.title = setting, .group = setting, .variables = {setting}});
    }
}

static void search_among(const char *letters, struct tuning_plan *plan, struct tuning *ret)
{
    plan_of(letters, plan);
    search_candidates((struct trial_runner){run_fake, &(struct fake_program){0}, 10, NULL}, plan,
                      1e4, &plan->pool, ret);
}

UNIT_TEST(each_part_must_earn_its_place)
{
    SCOPED(tuning_plan_deinit) struct tuning_plan plan = {0};
    SCOPED(vector_deinit) struct tuning tuning;
    search_among("ABDE", &plan, &tuning);
    assert_string_equal(tuning.environment, "B=1 D=1");
    assert_int_equal(tuning.trials.items[1].outcome, OUTCOME_NOT_NEEDED);
    assert_int_equal(tuning.trials.items[4].outcome, OUTCOME_NO_FASTER);
    assert_true(tuning.gain.is_real && fabs(tuning.gain.gain_s - 6) < 1e-9);
}

// Each run is off by up to a tenth. A=1 saves 8%, and the others nothing.
static struct trial_run run_noisy(void *seed, const struct choice *choice, double limit_s)
{
    (void)limit_s;
    SCOPED(pool_deinit) struct pool pool = {0};
    double elapsed_s = strchr(choice_title(&pool, choice), 'A') ? 9.2 : 10;
    return (struct trial_run){.elapsed_s = elapsed_s - 1 + (double)random_below(seed, 200) / 100};
}

UNIT_TEST(spare_time_tells_a_modest_gain_from_noise)
{
    int found = 0, passengers = 0;
    for (uint64_t round = 0, seed = 1; round < 500; round++) {
        SCOPED(tuning_plan_deinit) struct tuning_plan plan = {0};
        SCOPED(vector_deinit) struct tuning tuning;
        plan_of("ABC", &plan);
        search_candidates((struct trial_runner){run_noisy, &seed, 10, NULL}, &plan, 1e4, &plan.pool,
                          &tuning);
        found += tuning.gain.is_real && strchr(tuning.title, 'A');
        passengers += tuning.gain.is_real && strpbrk(tuning.title, "BC");
    }
    assert_in_range(found, 320, 500);
    assert_in_range(passengers, 0, 25);
}

UNIT_TEST(one_wrong_result_rules_a_winner_out)
{
    SCOPED(tuning_plan_deinit) struct tuning_plan plan = {0};
    SCOPED(vector_deinit) struct tuning tuning;
    search_among("C", &plan, &tuning);
    assert_non_null(tuning.refutation);
    assert_false(tuning.gain.is_real);
}

UNIT_TEST(outputs_agree_but_for_rounding_and_what_the_baseline_varies)
{
    SCOPED(output_check_deinit) struct output_check check = {.tolerance = 1e-6};
    assert_true(output_check_learn(&check, "e=-1.0000000, n=10000000\ntook 1.5s\n"));
    assert_true(output_check_learn(&check, "e=-1.0000000, n=10000000\ntook 1.7s\n"));
    assert_null(
        output_check_difference(&check, "e=-1.0000004, n=10000000\ntook 9s\n", 0, &check.pool));
    const char *const wrong[] = {"e=-1.0000040, n=10000000\ntook 1.5s\n",
                                 "e=1.0000000, n=10000000\ntook 1.5s\n",
                                 "e=nan, n=10000000\ntook 1.5s\n",
                                 "e=-1.0000000, n=10000001\ntook 1.5s\n",
                                 "e=-1.0000000, n=10000000\n",
                                 "e=-1.0000000, n=10000000\ntook 1.5s\nerror\n"};
    for (size_t at = 0; at < COUNT_OF(wrong); at++)
        assert_non_null(output_check_difference(&check, wrong[at], 0, &check.pool));
    assert_false(output_check_learn(&check, "e=-1.0000000, n=10000000\n"));
}

static bool differs(struct output_check settings, const char *baseline, const char *output)
{
    SCOPED(output_check_deinit) struct output_check check = settings;
    assert_true(output_check_learn(&check, baseline));
    return output_check_difference(&check, output, 0, &check.pool);
}

UNIT_TEST(a_short_timing_is_no_result_even_if_the_baseline_never_varies_it)
{
    static const struct {
        const char *format;
        bool is_timing;
    } lines[] = {{"Elapsed time = 0.2%d (s)", true},
                 {"took 1%dms.", true},
                 {"Time (s): 0.%d", true},
                 {"runtime: 1.%d", true},
                 {"solved in 1%d seconds", true},
                 {"Triad 1%d.5 GB/s", true},
                 {"GFLOPS: 3.%d", true},
                 {"done (0.%d s)", true},
                 {"solving...%ds", true},
                 {"time:0.%d", true},
                 {"x%ds", false},
                 {"time steps: 1%d", false},
                 {"at time 3 the energy is 1.%d", false},
                 {"half-life 12.345%d s", false},
                 {"1%d sites", false},
                 {"time 1%d", false},
                 {"took 3 s for 1.%d", false}};
    for (size_t at = 0; at < COUNT_OF(lines); at++) {
        SCOPED(free_pointer) char *slow = string_format(lines[at].format, 7);
        SCOPED(free_pointer) char *fast = string_format(lines[at].format, 2);
        if (differs((struct output_check){0}, slow, fast) == lines[at].is_timing)
            fail_msg("%s", slow);
    }
}

UNIT_TEST(a_residual_needs_the_absolute_tolerance)
{
    struct output_check strict = {.tolerance = 1e-6}, loose = {.absolute_tolerance = 1e-9};
    assert_true(differs(strict, "residual 2.1e-14", "residual 3.4e-14"));
    assert_false(differs(loose, "residual 2.1e-14", "residual 3.4e-14"));
    assert_true(differs(loose, "residual 2.1e-14", "residual 3.4e-8"));
}

UNIT_TEST(a_program_may_print_its_new_thread_count)
{
    SCOPED(output_check_deinit) struct output_check check = {0};
    assert_true(output_check_learn(&check, "(4 threads) sum 7\n"));
    assert_null(output_check_difference(&check, "(2 threads) sum 7\n", 2, &check.pool));
    assert_non_null(output_check_difference(&check, "(2 threads) sum 8\n", 2, &check.pool));
    assert_non_null(output_check_difference(&check, "(2 threads) sum 7\n", 0, &check.pool));
}

static bool may_collapse(const char *statement)
{
    SCOPED(free_pointer)
    char *text = string_format("#pragma omp for reduction(+:sum) private(own)\n"
                               "for (int i = 0; i < n; i++)\n"
                               "for (int j = 0; j < n; j++) {\n%s\n}\n",
                               statement);
    SCOPED(outline_deinit) struct outline outline;
    outline_init(&outline, "loop.c", text);
    return iterations_are_independent(&outline, outline.directives.items, outline.loops.items, 2);
}

UNIT_TEST(a_nest_is_collapsed_only_if_each_iteration_has_its_own_data)
{
    assert_true(may_collapse("a[i][j] += sqrt(b[j][i]) * c;"));
    assert_true(may_collapse("double t = b[j];\na[i * n + j] = t;\nsum += t;"));
    assert_true(may_collapse("own = b[j];\na[i][j] = own;"));
    const char *const dependent[] = {"own = own + 1;",       "a[i][j] = own; own = 1;",
                                     "y[i] += a[i][j];",     "a[i][j] = a[i][j - 1];",
                                     "a[i + j] = 1;",        "a[i][index[j]]++;",
                                     "carry += a[i][j];",    "*p++ = 1;",
                                     "update(a, i, j);",     "if (a[i][j]) break;",
                                     "s->total += a[i][j];", "double *p = b; p[0] = 1;"};
    for (size_t at = 0; at < COUNT_OF(dependent); at++)
        assert_false(may_collapse(dependent[at]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_part_must_earn_its_place),
        cmocka_unit_test(spare_time_tells_a_modest_gain_from_noise),
        cmocka_unit_test(one_wrong_result_rules_a_winner_out),
        cmocka_unit_test(outputs_agree_but_for_rounding_and_what_the_baseline_varies),
        cmocka_unit_test(a_short_timing_is_no_result_even_if_the_baseline_never_varies_it),
        cmocka_unit_test(a_residual_needs_the_absolute_tolerance),
        cmocka_unit_test(a_program_may_print_its_new_thread_count),
        cmocka_unit_test(a_nest_is_collapsed_only_if_each_iteration_has_its_own_data),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
