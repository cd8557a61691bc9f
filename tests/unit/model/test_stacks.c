// Putting workers' stacks under their openers', and keeping long runs small.
#include "script.h"

#include "model/state.h"

#include <math.h>
#include <string.h>

// Thread 1 opens the outer team, whose worker 2 opens the inner team, whose worker is 3.
enum { OUTER_CELL = 16, INNER_CELL = 24, OUTER_TEAM = 64, INNER_TEAM = 128 };

#define OUTER(ms) ((struct instance_key){AT_MS(ms), OUTER_TEAM, 0})
#define INNER(ms) ((struct instance_key){AT_MS(ms), INNER_TEAM, 0})
#define STACK(...) \
    .frames = (code_ref[]){__VA_ARGS__}, .frame_count = COUNT_OF(((code_ref[]){__VA_ARGS__}))
#define WORKER_START RUNTIME(1), RUNTIME(2), USER(0xc)

static struct model *begin_teams(void)
{
    struct model *model = script_begin();
    for (uint32_t thread = 1; thread <= 3; thread++) {
        PLAY(model, THREAD, thread, .thread_info.began = AT_MS(0));
        for (uint16_t level = 1; level <= 2; level++)
            PLAY(model, CELL, thread,
                 .cell = {{.count = 1,
                           .kind = SITE_REGION,
                           .level = level,
                           .code = USER(level),
                           .position = thread != level,
                           .team_size = 2},
                          level == 1 ? OUTER_CELL : INNER_CELL});
    }
    PLAY(model, REGION_STATS, 2, .stats = {{.cell = INNER_CELL, .from = OUTER_CELL}, 32});
    return model;
}

static struct arena_sample sample_in(struct instance_key instance, enum sample_kind kind)
{
    return (struct arena_sample){.time = instance.begin,
                                 .weight = 1000,
                                 .instance = instance,
                                 .kind = kind,
                                 .complete = true,
                                 .cell = instance.team == INNER_TEAM ? INNER_CELL : OUTER_CELL};
}

static void end_outer(struct model *model, uint64_t ms, uint64_t caller, enum sample_kind kind)
{
    PLAY(model, SAMPLE, 1, .sample = sample_in(OUTER(ms), kind),
         STACK(RUNTIME(3), RUNTIME(4), USER(caller)));
}

static void end_inner(struct model *model, uint64_t ms, uint64_t outer_ms, enum sample_kind kind)
{
    struct arena_sample sample = sample_in(INNER(ms), kind);
    sample.outer = OUTER(outer_ms);
    PLAY(model, SAMPLE, 2, .sample = sample, STACK(RUNTIME(4), USER(0x20), WORKER_START));
}

// Outermost first: addresses in the program, "r" for the runtime, and "?" for a marker.
static const struct sample_row *find_stack(const struct profile *profile, const char *expected)
{
    SCOPED(pool_deinit) struct pool pool = {0};
    VECTOR_EACH (sample, &profile->samples) {
        const char *text = "";
        for (row_id at = sample->stack; at != NO_ID; at = profile->stacks.items[at].caller) {
            const struct location_row *location =
                &profile->locations.items[profile->stacks.items[at].location];
            text = location->module == 0
                       ? pool_format(&pool, " %x%s", (unsigned)location->address, text)
                       : pool_format(&pool, " %s%s", location->module == NO_ID ? "?" : "r", text);
        }
        if (strcmp(text + 1, expected) == 0)
            return sample;
    }
    fail_msg("no sample has the stack %s", expected);
    return profile->samples.items;
}

UNIT_TEST(each_instance_has_its_own_opener_in_any_order)
{
    struct model *model = begin_teams();
    PLAY(model, SAMPLE, 2, .sample = sample_in(OUTER(10), SAMPLE_USER),
         STACK(USER(0x21), WORKER_START));
    PLAY(model, SAMPLE, 1, .sample = sample_in(OUTER(10), SAMPLE_USER),
         STACK(USER(0x21), RUNTIME(4), USER(0xa)));
    end_outer(model, 10, 0xa, SAMPLE_INSTANCE);
    end_outer(model, 20, 0xb, SAMPLE_INSTANCE);
    script_clock(model, 1100);
    PLAY(model, SAMPLE, 2, .sample = sample_in(OUTER(20), SAMPLE_BLOCKED), STACK(WORKER_START));
    SCOPED(profile_release) struct profile *profile = script_end(model, 3000);
    assert_int_equal(find_stack(profile, "b r r")->kind, SAMPLE_BLOCKED);
    assert_true(fabs(find_stack(profile, "a r 21")->instance_s - 0.001) < 0.0001);
    assert_int_equal(profile->samples.items[0].stack, profile->samples.items[1].stack);
}

UNIT_TEST(nested_teams_are_followed_outward)
{
    struct model *model = begin_teams();
    PLAY(model, SAMPLE, 3, .sample = sample_in(INNER(11), SAMPLE_USER),
         STACK(USER(0x30), WORKER_START));
    PLAY(model, SAMPLE, 2, .sample = sample_in(INNER(11), SAMPLE_USER),
         STACK(USER(0x31), RUNTIME(4), USER(0x20), WORKER_START));
    end_inner(model, 11, 10, SAMPLE_INSTANCE);
    for (uint64_t ms = 1100; ms < 9000; ms += 1100)
        script_clock(model, ms);
    end_outer(model, 10, 0xa, SAMPLE_INSTANCE);
    end_outer(model, 9000, 0xb, SAMPLE_INSTANCE);
    SCOPED(profile_release) struct profile *profile = script_end(model, 10000);
    assert_int_equal(find_stack(profile, "a r 20 r 30")->thread, 2);
    assert_int_equal(find_stack(profile, "a r 20 r 31")->thread, 1);
}

UNIT_TEST(an_instance_that_never_ended_takes_its_regions_opener)
{
    struct model *model = begin_teams();
    end_outer(model, 10, 0xa, SAMPLE_OPENER);
    end_inner(model, 11, 10, SAMPLE_OPENER);
    PLAY(model, SAMPLE, 3, .sample = sample_in(INNER(50), SAMPLE_USER),
         STACK(USER(0x30), WORKER_START));
    struct arena_sample partial = sample_in(OUTER(40), SAMPLE_USER);
    partial.complete = false;
    PLAY(model, SAMPLE, 2, .sample = partial, STACK(USER(0x22)));
    PLAY(model, SAMPLE, 2, .sample = {.state = STATE_IDLE, .complete = true}, STACK(WORKER_START));
    SCOPED(profile_release) struct profile *profile = script_end(model, 100);
    assert_true(isnan(find_stack(profile, "a r 20 r 30")->instance_s));
    assert_false(find_stack(profile, "a r ? 22")->complete);
    assert_int_equal(find_stack(profile, "c r r")->state, STATE_IDLE);
}

UNIT_TEST(memory_and_rows_do_not_follow_the_length_of_a_run)
{
    enum { SAMPLES = 400000, STEP_MS = 5 };
    struct model *model = begin_teams();
    uint64_t seed = 1;
    for (uint64_t ms = 0; ms < SAMPLES * STEP_MS; ms += STEP_MS) {
        PLAY(model, SAMPLE, 2, .sample = sample_in(OUTER(ms), SAMPLE_USER),
             STACK(USER(random_below(&seed, 200)), WORKER_START));
        // Some instances' records are lost.
        if (random_below(&seed, 2))
            end_outer(model, ms, 0xa, SAMPLE_INSTANCE);
        if (ms % 250 == 0)
            script_clock(model, ms);
    }
    const struct sample_store *store = &model->samples;
    assert_in_range(store->waiting.count + store->ended.count + store->ended_earlier.count, 1,
                    2000);
    assert_in_range(store->settled.count, 1, SAMPLES / 2);
    SCOPED(profile_release) struct profile *profile = script_end(model, SAMPLES * STEP_MS);
    int64_t count = 0;
    VECTOR_EACH (sample, &profile->samples)
        count += sample->count;
    assert_int_equal(count, SAMPLES);
    assert_in_range(profile->samples.count, 10000, 48000);
}

UNIT_TEST(endless_recursion_is_folded_and_keeps_every_function)
{
    enum { SAMPLES = 30000, DEPTH = 60 };
    struct model *model = begin_teams();
    uint64_t seed = 1;
    for (int count = 0; count < SAMPLES; count++) {
        code_ref frames[DEPTH];
        for (int at = 0; at < DEPTH; at++)
            frames[at] = USER(at == DEPTH / 2 ? 0x77 : random_below(&seed, 2));
        PLAY(model, SAMPLE, 1, .sample.complete = true, .frames = frames, .frame_count = DEPTH);
    }
    SCOPED(profile_release) struct profile *profile = script_end(model, 100);
    assert_in_range(profile->stacks.count, 1, SAMPLES * DEPTH / 10);
    int64_t under_the_middle = 0;
    VECTOR_EACH (sample, &profile->samples)
        for (row_id at = sample->stack; at != NO_ID; at = profile->stacks.items[at].caller)
            if (profile->locations.items[profile->stacks.items[at].location].address == 0x77)
                under_the_middle += sample->count;
    assert_int_equal(under_the_middle, SAMPLES);
}

// Two thirds of the samples are under 0x77, and a tenth are in 0x99.
static struct profile *wander(int samples)
{
    enum { DEPTH = 30, FUNCTIONS = 32 };
    struct model *model = begin_teams();
    uint64_t seed = 1;
    for (int count = 0; count < samples; count++) {
        code_ref frames[DEPTH];
        for (int at = 0; at < DEPTH; at++)
            frames[at] = USER(random_below(&seed, FUNCTIONS));
        frames[0] = USER(count % 10 == 0 ? 0x99 : 0x98);
        frames[DEPTH / 2] = USER(count < samples / 3 ? 0x76 : 0x77);
        PLAY(model, SAMPLE, 1, .sample = {.time = AT_MS(count), .weight = 1000, .complete = true},
             .frames = frames, .frame_count = DEPTH);
        if (count % 500 == 0)
            script_clock(model, count);
        assert_in_range(model->samples.stacks.frames.count, 0, 170000);
    }
    return script_end(model, samples);
}

static double weight_under(const struct profile *profile, uint64_t address)
{
    double weight = 0;
    VECTOR_EACH (sample, &profile->samples)
        for (row_id at = sample->stack; at != NO_ID; at = profile->stacks.items[at].caller)
            if ((uint64_t)profile->locations.items[profile->stacks.items[at].location].address ==
                address)
                weight += sample->weight;
    return weight;
}

UNIT_TEST(mutual_recursion_is_subsampled_and_keeps_its_shares)
{
    enum { SAMPLES = 30000 };
    SCOPED(profile_release) struct profile *profile = wander(SAMPLES);
    assert_in_range(profile->stacks.count, 50000, 100000);
    assert_seconds(weight_under(profile, 0x99), SAMPLES * 0.1e-6);
    assert_seconds(weight_under(profile, 0x98), SAMPLES * 0.9e-6);
    assert_in_range(weight_under(profile, 0x77) * 1e6, SAMPLES * 0.65, SAMPLES * 0.68);
    // Margins must rest on the samples that were kept.
    VECTOR_EACH (sample, &profile->samples)
        assert_int_equal(sample->count, 1);
}

UNIT_TEST(a_checkpoint_that_is_cut_short_or_changed_does_no_harm)
{
    struct model *model = begin_teams();
    end_outer(model, 1, 0xa, SAMPLE_INSTANCE);
    end_inner(model, 2, 1, SAMPLE_USER);
    size_t size;
    SCOPED(free_pointer) char *bytes = script_save(model, &size);
    for (size_t cut = 1; cut < size; cut += 7)
        assert_null(script_restore(bytes, cut));
    for (size_t at = 2; at < size; at += 4) {
        bytes[at] ^= 0x40;
        model = script_restore(bytes, size);
        if (model) {
            end_inner(model, 2, 1, SAMPLE_INSTANCE);
            samples_finish(model);
        }
        model_destroy(model);
        bytes[at] ^= 0x40;
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_instance_has_its_own_opener_in_any_order),
        cmocka_unit_test(nested_teams_are_followed_outward),
        cmocka_unit_test(an_instance_that_never_ended_takes_its_regions_opener),
        cmocka_unit_test(memory_and_rows_do_not_follow_the_length_of_a_run),
        cmocka_unit_test(endless_recursion_is_folded_and_keeps_every_function),
        cmocka_unit_test(mutual_recursion_is_subsampled_and_keeps_its_shares),
        cmocka_unit_test(a_checkpoint_that_is_cut_short_or_changed_does_no_harm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
