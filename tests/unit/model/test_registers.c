// The store of registers: bounded, by whole instants, even over the run, and with pairs linked.
#include "script.h"

#include "model/rows/build.h"

#include <math.h>

enum { THREADS = 4, FIRST_PERIOD_MS = 5 };

static void add(struct model *model, uint32_t thread, uint64_t instant, unsigned doublings,
                bool is_second)
{
    struct record record = {
        .process = 1,
        .thread = thread,
        .sample = {.time = AT_MS(instant * FIRST_PERIOD_MS) + is_second,
                   .weight = is_second ? 0 : FIRST_PERIOD_MS * 1000000ULL << doublings,
                   .cell = SERIAL_CELL}};
    model_add_registers(model, &record,
                        &(struct arena_registers){.instant = instant,
                                                  .code = USER(1),
                                                  .doublings = doublings,
                                                  .pair_run_ns = is_second ? 200000 : 0});
}

static struct model *begin_team(void)
{
    struct model *model = script_begin();
    for (uint32_t thread = 1; thread <= THREADS; thread++)
        PLAY(model, THREAD, thread, .thread_info.began = AT_MS(0));
    return model;
}

static register_samples finish(struct model *model)
{
    enum { MOST_CELLS = 4 * THREADS };
    assert_true(model->cells.count <= MOST_CELLS);
    struct build build = {.model = model,
                          .tick_s = 1e-6,
                          .origin = SCRIPT_ORIGIN,
                          .end = UINT64_MAX,
                          .cell_sites = (row_id[MOST_CELLS]){0}};
    register_samples samples = register_samples_build(&build);
    model_destroy(model);
    return samples;
}

UNIT_TEST(a_long_run_keeps_whole_instants_evenly_and_their_weights_make_up_for_the_rest)
{
    enum { HALF = 400000, LATE_DOUBLINGS = 3 };
    struct model *model = begin_team();
    for (uint64_t instant = 0; instant < 2 * HALF;) {
        unsigned doublings = instant < HALF ? 0 : LATE_DOUBLINGS;
        for (uint32_t thread = 1; thread <= THREADS; thread++)
            add(model, thread, instant, doublings, false);
        instant += 1U << doublings;
    }
    SCOPED(vector_deinit) register_samples samples = finish(model);
    assert_in_range(samples.count, 8000, 1 << 16);
    double counts[2] = {0}, weights_s[2] = {0};
    for (size_t at = 0; at < samples.count; at++) {
        const struct register_sample *sample = &samples.items[at];
        assert_int_equal(sample->thread, at % THREADS);
        assert_int_equal(sample->instant, samples.items[at - at % THREADS].instant);
        counts[sample->instant >= HALF]++;
        weights_s[sample->instant >= HALF] += sample->weight_s;
    }
    assert_true(fabs(counts[0] / counts[1] - 1) < 0.1);
    for (int half = 0; half < 2; half++)
        assert_true(fabs(weights_s[half] / (THREADS * HALF * FIRST_PERIOD_MS * 1e-3) - 1) < 0.1);
}

UNIT_TEST(a_second_sample_is_linked_to_its_first_or_left_out)
{
    struct model *model = begin_team();
    add(model, 2, 7, 0, false);
    add(model, 2, 7, 0, true);
    add(model, 2, 8, 0, true);
    add(model, 1, 7, 0, false);
    add(model, 3, 7, 0, true);
    SCOPED(vector_deinit) register_samples samples = finish(model);
    assert_int_equal(samples.count, 3);
    assert_int_equal(samples.items[0].partner, -1);
    assert_int_equal(samples.items[1].partner, 2);
    assert_int_equal(samples.items[2].partner, 1);
    assert_true(samples.items[2].is_second);
    assert_seconds(samples.items[1].pair_run_s, 200e-6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            a_long_run_keeps_whole_instants_evenly_and_their_weights_make_up_for_the_rest),
        cmocka_unit_test(a_second_sample_is_linked_to_its_first_or_left_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
