// Callers, callees, whole stacks and the call graph, and finding a function by its name.
#include "analysis/code/call_graph.h"
#include "analysis/code/paths.h"
#include "analysis/code/relatives.h"
#include "stack_sketch.h"
#include "support/unit.h"

#include <string.h>

static void find_relatives(struct relatives *relatives, struct sketch *sketch, const char *name,
                           struct relatives_options options)
{
    SCOPED(function_choice_deinit) struct function_choice choice;
    assert_null(function_choice_init(&choice, &sketch->weights, name));
    relatives_init(relatives, &sketch->weights, &choice, &options);
}

// Each row as DEPTH NAME:LINE=TOTAL.
static const char *tree_text(struct sketch *sketch, const char *name,
                             struct relatives_options options)
{
    SCOPED(relatives_deinit) struct relatives relatives;
    find_relatives(&relatives, sketch, name, options);
    const char *text = "";
    VECTOR_EACH (row, &relatives.rows)
        text = pool_format(&sketch->pool, "%s%d %s:%d=%g, ", text, row->depth,
                           sketch->tree->functions.items[row->function].name, row->line,
                           row->total.value);
    return text;
}

UNIT_TEST(trees_have_call_lines_and_fold_on_request)
{
    SCOPED(sketch_deinit) struct sketch sketch;
    sketch_init(&sketch, 1);
    sketch_sample(&sketch, "main:5 walk:20 walk:20 walk:21 leaf:30", 4);
    sketch_sample(&sketch, "main:5 walk:21 leaf:31", 2);
    sketch_sample(&sketch, "main:6 leaf:30", 1);
    sketch_weigh(&sketch, MEASURE_CPU, (struct filter_options){0});
    assert_string_equal(
        tree_text(&sketch, "leaf", (struct relatives_options){0}),
        "0 leaf:1=7, 1 walk:21=6, 2 walk:20=4, 3 walk:20=4, 4 main:5=4, 2 main:5=2, 1 main:6=1, ");
    assert_string_equal(
        tree_text(&sketch, "leaf", (struct relatives_options){.fold_recursion = true}),
        "0 leaf:1=7, 1 walk:21=6, 2 main:5=6, 1 main:6=1, ");
    assert_string_equal(
        tree_text(&sketch, "walk",
                  (struct relatives_options){.callees = true, .fold_recursion = true}),
        "0 walk:1=6, 1 leaf:21=6, ");
    assert_string_equal(
        tree_text(&sketch, "leaf", (struct relatives_options){.depth = 1, .threshold = 0.2}),
        "0 leaf:1=7, 1 walk:21=6, ");
}

UNIT_TEST(a_region_is_no_recursion)
{
    SCOPED(sketch_deinit) struct sketch sketch;
    sketch_init(&sketch, 1);
    sketch_sample(&sketch, "main:5 relax:50 rt!fork par!relax:52", 1);
    sketch_weigh(&sketch, MEASURE_CPU, (struct filter_options){0});
    assert_string_equal(tree_text(&sketch, "relax", (struct relatives_options){0}),
                        "0 relax:1=1, 1 main:5=1, ");
    SCOPED(call_graph_deinit) struct call_graph graph;
    call_graph_init(&graph, &sketch.weights, CODE_BY_FUNCTION, 0, 0);
    assert_int_equal(graph.edges.count, 1);
}

UNIT_TEST(a_recursion_of_tasks_has_one_frame_a_level)
{
    SCOPED(sketch_deinit) struct sketch sketch;
    sketch_init(&sketch, 1);
#define LEVEL "solve:60 rt!wait task!solve:51 "
    sketch_sample(&sketch, "main:5 " LEVEL LEVEL LEVEL "solve:40", 1);
    sketch_weigh(&sketch, MEASURE_CPU, (struct filter_options){0});
    SCOPED(path_deinit) struct path path = {0};
    path_read(&path, sketch.tree, sketch.weights.rows.items[0].node, false);
    assert_int_equal(path.nodes.count, 5);
    assert_int_equal(path_repetition(&path, sketch.tree, 1).times, 3);
    path_fold_recursion(&path, sketch.tree);
    assert_int_equal(path.nodes.count, 2);
}

UNIT_TEST(random_stacks_follow_the_weights)
{
    SCOPED(sketch_deinit) struct sketch sketch;
    sketch_init(&sketch, 1);
    sketch_sample(&sketch, "light", 1);
    sketch_sample(&sketch, "heavy", 3);
    sketch_weigh(&sketch, MEASURE_CPU, (struct filter_options){0});
    SCOPED(stack_picks_deinit) struct stack_picks picks;
    stack_picks_random(&picks, &sketch.weights, 10000, 1);
    int light = 0;
    VECTOR_EACH (pick, &picks.rows)
        light += pick->node == sketch.weights.rows.items[0].node;
    assert_in_range(light, 2350, 2650);
}

static void add_random_stack(struct sketch *sketch, uint64_t *seed)
{
    static const char *const frames[] = {"a",     "b",      "c",     "+a",   "+d",
                                         "par!a", "task!b", "sys!s", "rt!r", "agent!g"};
    const char *text = "main";
    for (uint64_t depth = random_below(seed, 9); depth > 0; depth--)
        text = pool_format(&sketch->pool, "%s %s:%d", text,
                           frames[random_below(seed, COUNT_OF(frames))],
                           1 + (int)random_below(seed, 3));
    struct sample_row *sample =
        sketch_sample(sketch, text, 0.01 * (double)(1 + random_below(seed, 9)));
    sample->kind = random_below(seed, 4) ? SAMPLE_USER : SAMPLE_KERNEL;
    sample->state = random_below(seed, 2) ? STATE_WORK : (int32_t)random_below(seed, STATE_COUNT);
}

static void check_sums(struct sketch *sketch, enum code_grouping grouping)
{
    SCOPED(code_totals_deinit) struct code_totals totals;
    code_totals_init(&totals, &sketch->weights, grouping);
    double self = 0;
    VECTOR_EACH (row, &totals.rows) {
        self += row->self.value;
        assert_true(row->self.value <= row->total.value + 1e-9);
        assert_true(row->total.value <= totals.whole.value + 1e-9);
        for (int way = 0; way < 4 && grouping == CODE_BY_FUNCTION; way++) {
            SCOPED(relatives_deinit) struct relatives relatives;
            find_relatives(
                &relatives, sketch, row->name,
                (struct relatives_options){.callees = way & 1, .fold_recursion = way & 2});
            assert_close(relatives.rows.items[0].total.value, row->total.value);
        }
    }
    assert_close(self, totals.whole.value);
}

UNIT_TEST(sums_agree_for_any_stacks)
{
    static const char *const modes[] = {"user", "system", "all"};
    for (uint64_t round = 0; round < 60; round++) {
        uint64_t seed = round << 32;
        SCOPED(sketch_deinit) struct sketch sketch;
        sketch_init(&sketch, 1);
        for (int stack = 0; stack < 40; stack++)
            add_random_stack(&sketch, &seed);
        sketch_weigh(&sketch, MEASURE_CPU, (struct filter_options){.frames = modes[round % 3]});
        for (int grouping = 0; grouping < CODE_GROUPING_COUNT; grouping++)
            check_sums(&sketch, grouping);
    }
}

UNIT_TEST(names_are_found_or_near_matches_listed)
{
    static const struct {
        const char *name;
        enum name_match match;
        const char *hint;
    } cases[] = {
        {"grid::relax", NAME_FOUND, ""},
        {"norm", NAME_FOUND, ""},
        {"MAIN", NAME_FOUND, ""},
        {"read@libc.so.6", NAME_FOUND, ""},
        {"read@app.c:1", NAME_FOUND, ""},
        {"read", NAME_AMBIGUOUS, "read@libc.so.6"},
        {"relax", NAME_AMBIGUOUS, "mesh::relax@app.c:1"},
        {"nrom", NAME_NEAR, "grid::norm<double>"},
        {"rela", NAME_NEAR, "grid::relax"},
        {"quicksort", NAME_UNKNOWN, "main"},
        {"", NAME_UNKNOWN, "empty"},
    };
    SCOPED(sketch_deinit) struct sketch sketch;
    sketch_init(&sketch, 1);
    sketch_sample(&sketch, "main grid::relax mesh::relax grid::norm<double> read sys!read", 1);
    sketch_weigh(&sketch, MEASURE_CPU, (struct filter_options){.frames = "system"});
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        SCOPED(function_choice_deinit) struct function_choice choice;
        struct error *error = function_choice_init(&choice, &sketch.weights, cases[at].name);
        assert_int_equal(choice.match, cases[at].match);
        assert_non_null(strstr(error ? error->message : "", cases[at].hint));
        error_destroy(error);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(trees_have_call_lines_and_fold_on_request),
        cmocka_unit_test(a_region_is_no_recursion),
        cmocka_unit_test(a_recursion_of_tasks_has_one_frame_a_level),
        cmocka_unit_test(random_stacks_follow_the_weights),
        cmocka_unit_test(sums_agree_for_any_stacks),
        cmocka_unit_test(names_are_found_or_near_matches_listed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
