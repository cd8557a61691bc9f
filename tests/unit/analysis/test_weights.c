// The clocks, the blames and the filters.
#include "protocol/sites.h"
#include "stack_sketch.h"
#include "support/unit.h"

#include <string.h>

static double self_of(struct sketch *sketch, const char *name)
{
    return sketch_total(sketch, CODE_BY_FUNCTION, name).self.value;
}

UNIT_TEST(clocks_sum_to_the_kernels_figures)
{
    SCOPED(sketch_deinit) struct sketch sketch;
    sketch_init(&sketch, 1);
    sketch.profile->threads.items[0].cpu_s = 4.5;
    sketch.profile->threads.items[0].preempted_s = 2;
    VECTOR_PUSH(&sketch.profile->off_cpu, (struct off_cpu_row){.preempted_s = 2, .blocked_s = 3.5});
    sketch_sample(&sketch, "main a", 1);
    sketch_sample(&sketch, "main b", 3);
    sketch_sample(&sketch, "main nap sys!nanosleep", 3.5)->kind = SAMPLE_BLOCKED;

    sketch_weigh(&sketch, MEASURE_CPU, (struct filter_options){0});
    assert_close(self_of(&sketch, "[unsampled]"), 0.5);
    assert_close(self_of(&sketch, "nap"), 0);
    sketch_weigh(&sketch, MEASURE_TIME, (struct filter_options){0});
    assert_close(sketch.weights.whole.value, 10);
    assert_close(self_of(&sketch, "b"), 4.5);
    assert_close(self_of(&sketch, "nap"), 3.5);
    sketch_weigh(&sketch, MEASURE_BLOCKED, (struct filter_options){0});
    assert_close(sketch.weights.whole.value, 3.5);
}

UNIT_TEST(blocked_time_without_stacks_is_not_measured)
{
    SCOPED(sketch_deinit) struct sketch sketch;
    sketch_init(&sketch, 1);
    sketch_sample(&sketch, "main", 1);
    sketch_weigh(&sketch, MEASURE_BLOCKED, (struct filter_options){0});
    assert_false(sketch.weights.measured);
}

static void add_snapshots(struct sketch *sketch, row_id thread, int first, int count, row_id site,
                          enum thread_state state)
{
    VECTOR_PUSH(&sketch->profile->snapshots,
                (struct snapshot_row){thread, first, count, site, 0, state, 0, 0});
}

UNIT_TEST(idle_blame_fits_the_ledger)
{
    SCOPED(sketch_deinit) struct sketch sketch;
    sketch_init(&sketch, 2);
    VECTOR_PUSH(
        &sketch.profile->ledger,
        (struct ledger_row){.thread = 1, .time_s = {[STATE_IDLE] = 5, [STATE_IMBALANCE] = 5}});
    add_snapshots(&sketch, 0, 0, 4, SKETCH_SERIAL_SITE, STATE_WORK);
    add_snapshots(&sketch, 0, 4, 1, SKETCH_REGION_SITE, STATE_CREATION);
    add_snapshots(&sketch, 0, 5, 5, SKETCH_REGION_SITE, STATE_WORK);
    add_snapshots(&sketch, 1, 0, 5, SKETCH_SERIAL_SITE, STATE_IDLE);
    add_snapshots(&sketch, 1, 5, 5, SKETCH_REGION_SITE, STATE_IMBALANCE);
    struct sample_row *alone = sketch_sample(&sketch, "main alone", 3.8);
    alone->idle_blame_s = 3.8;
    alone->kind = SAMPLE_KERNEL;
    struct sample_row *late = sketch_sample(&sketch, "main late", 6);
    late->idle_blame_s = 6;
    late->site = SKETCH_REGION_SITE;

    sketch_weigh(&sketch, MEASURE_IDLE_BLAME, (struct filter_options){0});
    assert_close(self_of(&sketch, "alone"), 4);
    assert_close(self_of(&sketch, "late"), 5);
    assert_close(self_of(&sketch, "[runtime]"), 1);
    assert_close(sketch.weights.whole.value, 10);
}

UNIT_TEST(a_little_blame_is_not_stretched_over_much_waiting)
{
    SCOPED(sketch_deinit) struct sketch sketch;
    sketch_init(&sketch, 2);
    VECTOR_PUSH(&sketch.profile->ledger, (struct ledger_row){.time_s[STATE_LOCK] = 8});
    sketch_sample(&sketch, "main holder", 1)->lock_blame_s = 1;
    sketch_weigh(&sketch, MEASURE_LOCK_BLAME, (struct filter_options){0});
    assert_true(self_of(&sketch, "holder") < 1.5);
    assert_close(self_of(&sketch, "holder") + self_of(&sketch, "[runtime]"), 8);
}

static row_id add_site(struct sketch *sketch, enum site_kind kind)
{
    struct site_row site = sketch->profile->sites.items[SKETCH_REGION_SITE];
    site.kind = kind;
    VECTOR_PUSH(&sketch->profile->sites, site);
    return (row_id)sketch->profile->sites.count - 1;
}

UNIT_TEST(a_holder_is_not_blamed_for_waits_of_another_kind)
{
    SCOPED(sketch_deinit) struct sketch sketch;
    sketch_init(&sketch, 2);
    row_id critical = add_site(&sketch, SITE_CRITICAL), mutex = add_site(&sketch, SITE_MUTEX);
    VECTOR_PUSH(&sketch.profile->ledger,
                (struct ledger_row){.site = critical, .time_s[STATE_LOCK] = 8});
    VECTOR_PUSH(&sketch.profile->ledger,
                (struct ledger_row){.site = mutex, .time_s[STATE_LOCK] = 1});
    struct sample_row *holder = sketch_sample(&sketch, "main holder", 8);
    holder->lock_blame_s = 8;
    holder->held_site = critical;
    sketch_weigh(&sketch, MEASURE_LOCK_BLAME, (struct filter_options){0});
    assert_close(self_of(&sketch, "holder"), 8);
    assert_close(self_of(&sketch, "[runtime]"), 1);
}

UNIT_TEST(waiting_for_a_thread_without_a_cpu_is_not_the_runtimes_fault)
{
    SCOPED(sketch_deinit) struct sketch sketch;
    sketch_init(&sketch, 2);
    VECTOR_PUSH(&sketch.profile->ledger,
                (struct ledger_row){.thread = 1, .time_s[STATE_IMBALANCE] = 4});
    add_snapshots(&sketch, 1, 0, 4, SKETCH_REGION_SITE, STATE_IMBALANCE);
    add_snapshots(&sketch, 0, 0, 1, SKETCH_REGION_SITE, STATE_CREATION);
    add_snapshots(&sketch, 0, 1, 3, SKETCH_REGION_SITE, STATE_CREATION);
    sketch.profile->snapshots.items[2].preempted = SNAPSHOT_WHOLE;
    sketch_weigh(&sketch, MEASURE_IDLE_BLAME, (struct filter_options){0});
    assert_close(self_of(&sketch, "[preempted]"), 3);
    assert_close(self_of(&sketch, "[runtime]"), 1);
}

UNIT_TEST(preempted_time_stays_in_its_region)
{
    SCOPED(sketch_deinit) struct sketch sketch;
    sketch_init(&sketch, 1);
    VECTOR_PUSH(&sketch.profile->off_cpu,
                (struct off_cpu_row){.site = SKETCH_REGION_SITE, .preempted_s = 2});
    sketch_sample(&sketch, "main undisturbed", 1);
    sketch_sample(&sketch, "main crowded", 1)->site = SKETCH_REGION_SITE;
    sketch_weigh(&sketch, MEASURE_TIME, (struct filter_options){0});
    assert_close(self_of(&sketch, "undisturbed"), 1);
    assert_close(self_of(&sketch, "crowded"), 3);
}

UNIT_TEST(a_linkage_stub_is_part_of_its_caller)
{
    SCOPED(sketch_deinit) struct sketch sketch;
    sketch_init(&sketch, 1);
    sketch_sample(&sketch, "main relax cos@plt", 1);
    sketch_weigh(&sketch, MEASURE_CPU, (struct filter_options){0});
    assert_close(self_of(&sketch, "relax"), 1);
}

UNIT_TEST(a_line_says_that_several_functions_share_it)
{
    SCOPED(sketch_deinit) struct sketch sketch;
    sketch_init(&sketch, 1);
    sketch_sample(&sketch, "main:5 sum<int>:9", 1);
    sketch_sample(&sketch, "main:5 sum<long>:9", 2);
    sketch_weigh(&sketch, MEASURE_CPU, (struct filter_options){0});
    assert_true(sketch_total(&sketch, CODE_BY_LINE, "sum<int>").is_shared);
    assert_false(sketch_total(&sketch, CODE_BY_LINE, "main").is_shared);
}

UNIT_TEST(inlined_code_before_a_region_is_not_charged_with_it)
{
    SCOPED(sketch_deinit) struct sketch sketch;
    sketch_init(&sketch, 1);
    sketch_sample(&sketch, "main:49 +timer:7 agent!GOMP_parallel tail_called", 1);
    sketch_sample(&sketch, "main:49 +timer:7 agent!GOMP_parallel par!main", 1);
    sketch_weigh(&sketch, MEASURE_CPU, (struct filter_options){0});
    assert_string_equal(sketch_first_stack(&sketch), "main;tail_called");
}

UNIT_TEST(a_block_weighs_no_more_than_was_slept_in_its_region)
{
    SCOPED(sketch_deinit) struct sketch sketch;
    sketch_init(&sketch, 1);
    VECTOR_PUSH(&sketch.profile->off_cpu, (struct off_cpu_row){.blocked_s = 2});
    VECTOR_PUSH(&sketch.profile->off_cpu,
                (struct off_cpu_row){.site = SKETCH_REGION_SITE, .blocked_s = 3});
    sketch_sample(&sketch, "main nap", 5)->kind = SAMPLE_BLOCKED;
    sketch_weigh(&sketch, MEASURE_BLOCKED, (struct filter_options){0});
    assert_close(self_of(&sketch, "nap"), 2);
}

static void sketch_mixed_run(struct sketch *sketch)
{
    sketch_init(sketch, 3);
    sketch->profile->threads.items[2].cpu_s = 32;
    sketch_sample(sketch, "main load sys!read", 1)->kind = SAMPLE_KERNEL;
    sketch_sample(sketch, "main relax par!relax kernel", 2)->site = SKETCH_REGION_SITE;
    sketch_sample(sketch, "main relax rt!spin", 4)->state = STATE_IMBALANCE;
    sketch_sample(sketch, "main report", 8)->bucket = 7;
    sketch_sample(sketch, "helper", 16)->thread = 1;
}

UNIT_TEST(filters_keep_what_they_name)
{
    static const struct {
        struct filter_options options;
        double kept;
    } cases[] = {
        {{.focus = "relax"}, 6},
        {{.focus = "^re", .ignore = "OpenMP"}, 11},
        {{.focus = "[kernel]"}, 1},
        {{.focus = "app"}, 0},
        {{.focus = "relax [parallel app.c:50]"}, 2},
        {{.ignore = "main|unsampled"}, 16},
        {{.region = "relax"}, 2},
        {{.region = "app.c:50,serial"}, 31},
        {{.thread = "1-2"}, 48},
        {{.thread = "101"}, 16},
        {{.state = "wait"}, 4},
        {{.from = "7.5"}, 4},
        {{.from = "500ms", .to = "2s"}, 11.5},
    };
    SCOPED(sketch_deinit) struct sketch sketch;
    sketch_mixed_run(&sketch);
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        sketch_weigh(&sketch, MEASURE_CPU, cases[at].options);
        assert_close(sketch.weights.whole.value, cases[at].kept);
        assert_close(sketch.weights.unfiltered, 63);
    }
}

UNIT_TEST(a_bad_filter_says_what_there_is)
{
    static const struct {
        struct filter_options options;
        const char *hint;
    } cases[] = {
        {{.focus = "a("}, "regular expression"},
        {{.region = "rlax"}, "relax app.c:50"},
        {{.thread = "7"}, "0 to 2"},
        {{.thread = "1,"}, "empty"},
        {{.rank = "0"}, "no ranks"},
        {{.state = "busy"}, "imbalance"},
        {{.from = "soon"}, "300ms"},
        {{.from = "nan"}, "300ms"},
        {{.from = "11"}, "took 10"},
        {{.from = "2", .to = "1"}, "later"},
    };
    SCOPED(sketch_deinit) struct sketch sketch;
    sketch_mixed_run(&sketch);
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        struct filter *filter = NULL;
        struct error *error = filter_create(sketch.profile, &cases[at].options, &filter);
        assert_non_null(strstr(error ? error->message : "", cases[at].hint));
        error_destroy(error);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(clocks_sum_to_the_kernels_figures),
        cmocka_unit_test(blocked_time_without_stacks_is_not_measured),
        cmocka_unit_test(idle_blame_fits_the_ledger),
        cmocka_unit_test(a_little_blame_is_not_stretched_over_much_waiting),
        cmocka_unit_test(a_holder_is_not_blamed_for_waits_of_another_kind),
        cmocka_unit_test(waiting_for_a_thread_without_a_cpu_is_not_the_runtimes_fault),
        cmocka_unit_test(preempted_time_stays_in_its_region),
        cmocka_unit_test(a_linkage_stub_is_part_of_its_caller),
        cmocka_unit_test(a_line_says_that_several_functions_share_it),
        cmocka_unit_test(inlined_code_before_a_region_is_not_charged_with_it),
        cmocka_unit_test(a_block_weighs_no_more_than_was_slept_in_its_region),
        cmocka_unit_test(filters_keep_what_they_name),
        cmocka_unit_test(a_bad_filter_says_what_there_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
