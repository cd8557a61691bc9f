// Verdicts and findings for loops whose rows are made up, so that every threshold can be met.
#include "analysis/loops/hot_loops.h"
#include "support/unit.h"
#include "team_sketch.h"

#include <math.h>
#include <string.h>

enum { THREADS = 2, LOOP_LINE = TEAM_REGION_LINE + 1 };

static void add_roof(struct team *team, enum roof_kind kind, double capacity, double per_s)
{
    VECTOR_PUSH(&team->profile->roofs, (struct roof_row){0, kind, THREADS, 256, capacity, per_s});
}

// A balanced team that spends its 10 s in one loop: x[i] += v[i], on doubles in L1, at 256 bits.
static struct loop_row *start(struct team *team)
{
    team_init(team, THREADS, 0, 10, 1);
    team_work(team, SKETCH_REGION_SITE, (double[]){10, 10});
    struct profile *profile = team->profile;
    row_id location = NO_ID;
    for (int thread = 0; thread < THREADS; thread++) {
        struct sample_row *sample = sketch_sample(&team->sketch, "main kernel:52", 10);
        sample->thread = thread;
        sample->site = SKETCH_REGION_SITE;
        location = profile->stacks.items[sample->stack].location;
    }
    add_roof(team, ROOF_L1, 64e3, 400e9);
    add_roof(team, ROOF_L2, 1e6, 200e9);
    add_roof(team, ROOF_MEMORY, NAN, 20e9);
    add_roof(team, ROOF_ARITHMETIC, NAN, 80e9);
    const struct frame_row *frame = frame_at(profile, location);
    VECTOR_PUSH(&profile->loop_accesses, (struct loop_access_row){.location = location,
                                                                  .variable = "x",
                                                                  .reads = true,
                                                                  .writes = true,
                                                                  .pattern = ACCESS_STRIDED,
                                                                  .element_bytes = 8,
                                                                  .stride_bytes = 8,
                                                                  .outer_stride_bytes = NAN,
                                                                  .bytes = 16,
                                                                  .follows_s = 10});
    VECTOR_PUSH(&profile->loops, (struct loop_row){.site = SKETCH_REGION_SITE,
                                                   .outer = NO_ID,
                                                   .function = frame->function,
                                                   .file = frame->file,
                                                   .line = LOOP_LINE,
                                                   .last_line = LOOP_LINE + 1,
                                                   .location = location,
                                                   .producer = "GNU C17 12.2.0 -O3 -fopenmp",
                                                   .is_innermost = true,
                                                   .is_decoded = true,
                                                   .samples = 2000,
                                                   .self_s = 20,
                                                   .total_s = 20,
                                                   .callee = "",
                                                   .vector_bits = 256,
                                                   .allowed_vector_bits = 256,
                                                   .element_bytes = 8,
                                                   .is_floating = true,
                                                   .dependence = DEPENDENCE_NONE_SEEN,
                                                   .instructions = 2,
                                                   .flops = 1,
                                                   .bytes = 24,
                                                   .line_bytes = 24,
                                                   .trips = 1000,
                                                   .footprint_bytes = 16e3});
    return profile->loops.items;
}

static void set_pace(struct loop_row *loop, double iteration_s)
{
    loop->iteration_s = iteration_s;
    loop->bytes_per_s = loop->bytes / iteration_s;
    loop->flops_per_s = loop->flops / iteration_s;
}

static void expect(struct team *team, const char *limit, const char *findings)
{
    assert_string_equal(team_advise(team), findings);
    SCOPED(hot_loops_deinit) struct hot_loops loops;
    hot_loops_init(&loops, &team->summary.query);
    assert_int_equal(loops.rows.count, 1);
    assert_string_equal(loop_limit_names[loops.rows.items->limit], limit);
}

#define TEAM SCOPED(team_deinit) struct team

UNIT_TEST(a_well_vectorised_loop_draws_no_finding)
{
    TEAM team;
    set_pace(start(&team), 0.25e-9);
    expect(&team, "compute", "");
}

UNIT_TEST(narrow_vectors_are_a_finding_only_if_the_build_allowed_no_wider)
{
    for (int allowed = 128; allowed <= 256; allowed *= 2) {
        TEAM team;
        struct loop_row *loop = start(&team);
        loop->vector_bits = 128;
        loop->allowed_vector_bits = allowed;
        set_pace(loop, 0.4e-9);
        expect(&team, "compute", allowed == 128 ? "build_flags/narrow_vectors:51" : "");
    }
}

UNIT_TEST(a_loop_at_the_roof_of_memory_gains_nothing_from_vectors)
{
    TEAM team;
    struct loop_row *loop = start(&team);
    loop->vector_bits = 0;
    loop->footprint_bytes = 1e8;
    set_pace(loop, 2.6e-9);
    expect(&team, "bandwidth", "memory_access/bandwidth:52");
    assert_string_equal(team.findings.rows.items->variable, "x");
}

UNIT_TEST(a_long_loop_of_unknown_speed_can_still_show_that_it_waits_for_scattered_data)
{
    for (int instructions = 5; instructions <= 80; instructions += 75) {
        TEAM team;
        struct loop_row *loop = start(&team);
        struct loop_access_row *access = team.profile->loop_accesses.items;
        access->pattern = ACCESS_IRREGULAR;
        loop->memory_s = access->follows_s = 18;
        loop->instructions = instructions;
        set_pace(loop, NAN);
        expect(&team, instructions == 5 ? "memory" : "irregular",
               instructions == 5 ? "" : "memory_access/irregular:52");
    }
}

UNIT_TEST(only_a_number_that_is_really_divided_by_is_named)
{
    const char *const quotients[] = {"x[i] / 3.0", "(1.0/3.0) / x[i]", "x[i] / 16.0 / v[i]"};
    for (size_t at = 0; at < COUNT_OF(quotients); at++) {
        TEAM team;
        struct loop_row *loop = start(&team);
        team_set_source(&team, pool_format(&team.profile->pool,
                                           "#pragma omp parallel for\n"
                                           "for (int i = 0; i < n; i++)\n    x[i] = %s;\n",
                                           quotients[at]));
        loop->vector_bits = 0;
        loop->divides = 1;
        loop->divide_s = 18;
        set_pace(loop, 2e-9);
        expect(&team, "division", "slow_arithmetic/division:51");
        assert_says(team.findings.rows.items->remedy, at == 0 ? "Divide by 3.0" : "Divide less");
    }
}

UNIT_TEST(a_loop_at_no_known_roof_is_judged_by_where_its_samples_fall)
{
    const struct {
        double iteration_s, memory_s, footprint_bytes;
        const char *limit;
    } cases[] = {
        {2.6e-9, 18, 1e8, "memory"}, {NAN, 18, 1e8, "memory"},  {2.6e-9, 2, 1e8, "latency"},
        {NAN, 2, 1e8, "compute"},    {NAN, 18, 1e3, "compute"}, {NAN, 12, NAN, "unknown"},
    };
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        TEAM team;
        struct loop_row *loop = start(&team);
        VECTOR_EACH (roof, &team.profile->roofs)
            roof->per_s = NAN;
        loop->footprint_bytes = cases[at].footprint_bytes;
        loop->memory_s = cases[at].memory_s;
        set_pace(loop, cases[at].iteration_s);
        expect(&team, cases[at].limit, "");
    }
}

static void start_strided(struct team *team)
{
    struct loop_row *loop = start(team);
    loop->footprint_bytes = 1e8;
    team->profile->loop_accesses.items->stride_bytes = 8000;
    team->profile->loop_accesses.items->outer_stride_bytes = 8;
    set_pace(loop, 10e-9);
}

UNIT_TEST(a_small_outer_stride_calls_for_an_interchange)
{
    TEAM team;
    start_strided(&team);
    expect(&team, "strided", "memory_access/strided:52");
    assert_says(team.findings.rows.items->remedy, "Interchange");
}

static void count_event(struct team *team, const char *name, int64_t count)
{
    struct profile *profile = team->profile;
    VECTOR_PUSH(&profile->event_counts, (struct event_count_row){(row_id)profile->events.count, 0,
                                                                 SKETCH_REGION_SITE, count});
    VECTOR_PUSH(&profile->events, (struct event_row){.name = name});
}

UNIT_TEST(counters_confirm_or_overrule_a_stall)
{
    TEAM stalled, busy;
    start_strided(&stalled);
    count_event(&stalled, "cycles", 1000);
    count_event(&stalled, "instructions", 200);
    expect(&stalled, "strided", "memory_access/strided:52");
    assert_says(stalled.findings.rows.items->evidence, "Counters show 0.20 instructions a cycle");

    start_strided(&busy);
    count_event(&busy, "cycles", 1000);
    count_event(&busy, "instructions", 2800);
    expect(&busy, "compute", "");
}

UNIT_TEST(only_a_scalar_loop_without_obstacles_is_a_finding)
{
    const struct {
        enum loop_dependence dependence;
        bool has_branches;
        double trips;
        const char *limit, *findings;
    } cases[] = {
        {DEPENDENCE_NONE_SEEN, false, 1000, "scalar", "scalar_loop/not_vectorised:51"},
        {DEPENDENCE_REDUCTION, false, 1000, "scalar", "scalar_loop/reduction:51"},
        {DEPENDENCE_NONE_SEEN, true, 1000, "scalar", ""},
        {DEPENDENCE_UNKNOWN, false, 1000, "scalar", ""},
        {DEPENDENCE_MEMORY, false, 1000, "dependence", ""},
        {DEPENDENCE_NONE_SEEN, false, 3, "short_trips", ""},
    };
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        TEAM team;
        struct loop_row *loop = start(&team);
        loop->vector_bits = 0;
        loop->instructions = 6;
        loop->dependence = cases[at].dependence;
        loop->has_branches = cases[at].has_branches;
        loop->trips = cases[at].trips;
        set_pace(loop, 1.2e-9);
        expect(&team, cases[at].limit, cases[at].findings);
    }
}

UNIT_TEST(code_that_was_not_decoded_is_unknown)
{
    TEAM team;
    start_strided(&team);
    team.profile->loops.items->is_decoded = false;
    expect(&team, "unknown", "");
}

UNIT_TEST(a_tentative_gain_ranks_below_a_somewhat_smaller_loss)
{
    SCOPED(findings_deinit) struct findings findings = {.elapsed_s = 10};
    findings_add(&findings,
                 (struct finding){FINDING_SCALAR_LOOP, .gain_s = 6, .is_tentative = true});
    findings_add(&findings, (struct finding){FINDING_IMBALANCE, .gain_s = 4});
    findings_add(&findings, (struct finding){FINDING_SERIAL, .gain_s = 1});
    assert_int_equal(findings.rows.items[0].kind, FINDING_IMBALANCE);
    assert_int_equal(findings.rows.items[1].kind, FINDING_SCALAR_LOOP);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_well_vectorised_loop_draws_no_finding),
        cmocka_unit_test(narrow_vectors_are_a_finding_only_if_the_build_allowed_no_wider),
        cmocka_unit_test(a_loop_at_the_roof_of_memory_gains_nothing_from_vectors),
        cmocka_unit_test(
            a_long_loop_of_unknown_speed_can_still_show_that_it_waits_for_scattered_data),
        cmocka_unit_test(only_a_number_that_is_really_divided_by_is_named),
        cmocka_unit_test(a_loop_at_no_known_roof_is_judged_by_where_its_samples_fall),
        cmocka_unit_test(a_small_outer_stride_calls_for_an_interchange),
        cmocka_unit_test(counters_confirm_or_overrule_a_stall),
        cmocka_unit_test(only_a_scalar_loop_without_obstacles_is_a_finding),
        cmocka_unit_test(code_that_was_not_decoded_is_unknown),
        cmocka_unit_test(a_tentative_gain_ranks_below_a_somewhat_smaller_loss),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
