// How recorded stacks read, and what they sum to.
#include "stack_sketch.h"
#include "support/unit.h"

#define START "_start sys!__libc_start_main main "
#define FORK "relax agent!GOMP_parallel rt!fork "
#define WORKER FORK "sys!clone sys!start_thread rt!thread_start agent!run_body par!relax "
#define BODY "main;relax;relax [parallel app.c:50]"

UNIT_TEST(stacks_read_as_the_user_wrote_them)
{
    static const struct {
        const char *frames, *mode;
        enum thread_state state;
        enum sample_kind kind;
        const char *expected;
    } cases[] = {
        {START "a +b +c", "user", STATE_WORK, SAMPLE_USER, "main;a;b;c"},
        {START WORKER "+stencil", "user", STATE_WORK, SAMPLE_USER, BODY ";stencil"},
        {"main " WORKER "sys!exp", "system", STATE_WORK, SAMPLE_USER, BODY ";exp"},
        {"main " FORK "par!relax +par!relax", "user", STATE_WORK, SAMPLE_USER, BODY},
        {"main " WORKER "agent!GOMP_barrier rt!spin", "user", STATE_IMBALANCE, SAMPLE_USER,
         BODY ";[OpenMP imbalance]"},
        {"main " WORKER "rt!wait sys!syscall", "system", STATE_LOCK, SAMPLE_KERNEL,
         BODY ";[OpenMP lock];[kernel]"},
        {"main relax +earlier rt!fork par!relax", "user", STATE_WORK, SAMPLE_USER, BODY},
        {"main rt!wait agent!pthread_cond_wait sys!futex", "system", STATE_IMBALANCE, SAMPLE_USER,
         "main;[OpenMP imbalance]"},
        {"app+0x1130 sys!__libc_start_main main", "user", STATE_WORK, SAMPLE_USER, "main"},
        {"main rt!omp_get_thread_num", "user", STATE_WORK, SAMPLE_USER, "main;[OpenMP runtime]"},
        {"main agent!GOMP_barrier", "user", STATE_IMBALANCE, SAMPLE_USER, "main;[ompscope]"},
        {"main agent!GOMP_task sys!clock_gettime", "system", STATE_WORK, SAMPLE_USER,
         "main;[ompscope]"},
        {"main agent!sigprocmask sys!sigprocmask", "system", STATE_WORK, SAMPLE_USER,
         "main;sigprocmask"},
        {"main agent!sigprocmask sys!sigprocmask", "user", STATE_WORK, SAMPLE_USER, "main"},
        {"main agent!MPI_Recv progress poll", "user", STATE_MPI, SAMPLE_USER, "main;[MPI]"},
        {"sys!start_thread rt!spin", "system", STATE_IDLE, SAMPLE_KERNEL, "[OpenMP idle]"},
        {"main sys!qsort sys!msort compare", "user", STATE_WORK, SAMPLE_USER, "main;compare"},
        {"main rt!taskwait agent!run_task sys!qsort sys!msort", "user", STATE_WORK, SAMPLE_USER,
         "main;[libc.so.6]"},
        {"main rt!fork rt!__kmp_invoke_microtask sys!qsort", "user", STATE_WORK, SAMPLE_USER,
         "main;[libc.so.6]"},
        {"main rt!taskwait agent!run_task sys!clock_gettime", "user", STATE_WORK, SAMPLE_USER,
         "main;[ompscope]"},
        {"main agent!GOMP_task rt!task sys!malloc", "user", STATE_WORK, SAMPLE_USER,
         "main;[OpenMP runtime]"},
        {"main reader sys!read", "user", STATE_WORK, SAMPLE_KERNEL, "main;reader;[kernel]"},
        {"sys!_dl_start sys!relocate", "user", STATE_WORK, SAMPLE_USER, "[libc.so.6]"},
        {"mark![partial] sys!memcpy", "user", STATE_WORK, SAMPLE_USER, "[partial];[libc.so.6]"},
        {"main agent!GOMP_barrier rt!spin", "all", STATE_IMBALANCE, SAMPLE_USER,
         "main;GOMP_barrier;spin"},
    };
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        SCOPED(sketch_deinit) struct sketch sketch;
        sketch_init(&sketch, 1);
        struct sample_row *sample = sketch_sample(&sketch, cases[at].frames, 1);
        sample->state = cases[at].state;
        sample->kind = cases[at].kind;
        sketch_weigh(&sketch, MEASURE_CPU, (struct filter_options){.frames = cases[at].mode});
        assert_string_equal(sketch_first_stack(&sketch), cases[at].expected);
    }
}

UNIT_TEST(a_function_includes_its_constructs_once)
{
    SCOPED(sketch_deinit) struct sketch sketch;
    sketch_init(&sketch, 1);
    sketch_sample(&sketch, "main " FORK "par!relax:52", 19);
    sketch_sample(&sketch, "main " FORK "par!relax:53 stencil:9", 4);
    sketch_sample(&sketch, "main relax:40", 1);
    sketch_weigh(&sketch, MEASURE_CPU, (struct filter_options){0});
    struct code_total relax = sketch_total(&sketch, CODE_BY_FUNCTION, "relax");
    assert_close(relax.self.value, 20);
    assert_close(relax.total.value, 24);
    assert_string_equal(relax.directive, "parallel app.c:50");
    assert_close(sketch_total(&sketch, CODE_BY_CONSTRUCT, "relax").self.value, 1);
    assert_close(sketch_total(&sketch, CODE_BY_CONSTRUCT, "relax [parallel app.c:50]").total.value,
                 23);
    assert_int_equal(sketch_total(&sketch, CODE_BY_LINE, "relax").line, 52);
    assert_close(sketch_total(&sketch, CODE_BY_FILE, "/src/app.c").total.value, 24);
}

UNIT_TEST(a_body_whose_function_is_in_no_stack_still_has_its_name)
{
    SCOPED(sketch_deinit) struct sketch sketch;
    sketch_init(&sketch, 1);
    sketch_sample(&sketch, "main rt!barrier task!spawn", 2);
    sketch_weigh(&sketch, MEASURE_CPU, (struct filter_options){0});
    assert_close(sketch_total(&sketch, CODE_BY_FUNCTION, "spawn").self.value, 2);
}

UNIT_TEST(recursion_counts_once_a_sample)
{
    SCOPED(sketch_deinit) struct sketch sketch;
    sketch_init(&sketch, 1);
    sketch_sample(&sketch, "main even odd even odd even", 3);
    sketch_sample(&sketch, "main even odd", 1);
    sketch_weigh(&sketch, MEASURE_CPU, (struct filter_options){0});
    assert_close(sketch_total(&sketch, CODE_BY_FUNCTION, "even").total.value, 4);
    assert_close(sketch_total(&sketch, CODE_BY_FUNCTION, "odd").total.value, 4);
    assert_close(sketch_total(&sketch, CODE_BY_FUNCTION, "odd").self.value, 1);
}

UNIT_TEST(margins_are_binomial)
{
    SCOPED(sketch_deinit) struct sketch sketch;
    sketch_init(&sketch, 1);
    sketch_sample(&sketch, "main a", 1);
    sketch_sample(&sketch, "main b", 3);
    sketch_weigh(&sketch, MEASURE_CPU, (struct filter_options){0});
    assert_close(sketch_total(&sketch, CODE_BY_FUNCTION, "a").self_margin,
                 4 * 1.96 * sqrt(0.25 * 0.75 / 400));
    assert_close(sketch_total(&sketch, CODE_BY_FUNCTION, "main").total_margin, 0);
}

static double margin_with_second_thread_in(int32_t bucket)
{
    SCOPED(sketch_deinit) struct sketch sketch;
    sketch_init(&sketch, 2);
    sketch.profile->runs.items[0].allowed_cpus = 2;
    for (row_id thread = 0; thread < 2; thread++) {
        for (int function = 0; function < 2; function++) {
            struct sample_row *sample = sketch_sample(&sketch, function ? "main b" : "main a", 1);
            sample->thread = thread;
            sample->bucket = thread * bucket;
        }
    }
    sketch_weigh(&sketch, MEASURE_CPU, (struct filter_options){0});
    return sketch_total(&sketch, CODE_BY_FUNCTION, "a").self_margin;
}

UNIT_TEST(margins_count_instants)
{
    assert_close(margin_with_second_thread_in(0), sqrt(2) * margin_with_second_thread_in(1));
}

static struct code_tie tie_between(double a_s, double b_s)
{
    SCOPED(sketch_deinit) struct sketch sketch;
    sketch_init(&sketch, 1);
    sketch_sample(&sketch, "main a", a_s);
    sketch_sample(&sketch, "main b", b_s);
    sketch_sample(&sketch, "main c", 1);
    sketch_weigh(&sketch, MEASURE_CPU, (struct filter_options){0});
    SCOPED(code_totals_deinit) struct code_totals totals;
    code_totals_init(&totals, &sketch.weights, CODE_BY_FUNCTION);
    struct code_tie tie = code_totals_find_tie(&totals);
    tie.first = tie.second = NULL;
    return tie;
}

UNIT_TEST(rows_within_their_margins_are_a_tie_that_a_higher_rate_settles)
{
    assert_int_equal(tie_between(4, 3).rows, 0);
    struct code_tie tie = tie_between(4, 3.75);
    assert_int_equal(tie.rows, 2);
    // At that rate, the lead of 0.25 s is the root of 2 times its margin.
    assert_close(1.96 * sqrt(7.75 / tie.settling_rate_hz), 0.25 / sqrt(2));
    assert_true(isinf(tie_between(4, 4).settling_rate_hz));
}

UNIT_TEST(folded_time_names_its_library_call)
{
    SCOPED(sketch_deinit) struct sketch sketch;
    sketch_init(&sketch, 1);
    sketch_sample(&sketch, "main load sys!strlen", 1);
    sketch_sample(&sketch, "main load sys!fread sys!read", 2)->kind = SAMPLE_KERNEL;
    sketch_weigh(&sketch, MEASURE_CPU, (struct filter_options){0});
    struct code_total load = sketch_total(&sketch, CODE_BY_FUNCTION, "load");
    assert_close(load.self.value, 1);
    assert_close(load.kernel, 2);
    assert_string_equal(load.library_call, "fread");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stacks_read_as_the_user_wrote_them),
        cmocka_unit_test(a_function_includes_its_constructs_once),
        cmocka_unit_test(a_body_whose_function_is_in_no_stack_still_has_its_name),
        cmocka_unit_test(recursion_counts_once_a_sample),
        cmocka_unit_test(margins_are_binomial),
        cmocka_unit_test(margins_count_instants),
        cmocka_unit_test(rows_within_their_margins_are_a_tie_that_a_higher_rate_settles),
        cmocka_unit_test(folded_time_names_its_library_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
