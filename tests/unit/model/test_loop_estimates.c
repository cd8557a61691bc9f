// Draws samples from loops whose true figures are known.
#include "base/hash.h"
#include "base/macros.h"
#include "model/loops/estimates.h"
#include "support/unit.h"

#include <math.h>

enum { SAMPLES = 128, RUNS = 1000, SEEDS = 20 };

static double uniform(uint64_t *seed)
{
    *seed = hash_mix(*seed + 1);
    return ldexp((double)(*seed >> 11), -53);
}

// The estimate over the true mean length of the runs.
static double passes_found(double (*length_of)(int run), uint64_t seed)
{
    double all = 0;
    for (int run = 0; run < RUNS; run++)
        all += length_of(run);
    SCOPED(vector_deinit) measurements distances = {0};
    while (distances.count < SAMPLES) {
        double left = uniform(&seed) * all;
        for (int run = 0; left >= length_of(run); run++)
            left -= length_of(run);
        VECTOR_PUSH(&distances, floor(left) + 1);
    }
    bool is_even;
    return estimate_passes(&distances, &is_even) / (all / RUNS);
}

static double alike(int run)
{
    (void)run;
    return 500;
}

static double triangle(int run)
{
    return run + 1;
}

static double hubs(int run)
{
    return ceil(20000.0 / (run + 1));
}

UNIT_TEST(trips_are_unknown_where_a_few_runs_hold_most_samples)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        assert_true(fabs(passes_found(alike, seed << 32) - 1) < 0.15);
        assert_false(isnan(passes_found(triangle, seed << 32)));
        assert_true(isnan(passes_found(hubs, seed << 32)));
    }
}

UNIT_TEST(sampled_lengths_show_a_few_long_runs)
{
    for (int has_hubs = 0; has_hubs < 2; has_hubs++) {
        SCOPED(vector_deinit) measurements seen = {0};
        for (int run = 0; run < RUNS; run++) {
            double length = has_hubs ? hubs(run) : triangle(run);
            for (int sample = 0; sample < length / 20; sample++)
                VECTOR_PUSH(&seen, length);
        }
        assert_int_equal(has_far_longer_runs(&seen), has_hubs);
    }
}

// Each of two threads has so many arrays of this size, far from all others.
static double range_found(int arrays, double bytes, uint64_t seed)
{
    SCOPED(vector_deinit) thread_addresses seen = {0};
    for (int at = 0; at < SAMPLES; at++) {
        double array = floor(uniform(&seed) * arrays) + at % 2 * arrays;
        VECTOR_PUSH(&seen, (struct thread_address){at % 2, array * 1e10 + uniform(&seed) * bytes});
    }
    return estimate_range(&seen) / bytes;
}

UNIT_TEST(a_range_is_that_of_one_thread_in_one_array)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        assert_true(fabs(log2(range_found(1, 1e8, seed << 32))) < 1);
        // Only from eight times on is a range taken to be more than one array.
        assert_true(range_found(2, 4096, seed << 32) < 8);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(trips_are_unknown_where_a_few_runs_hold_most_samples),
        cmocka_unit_test(sampled_lengths_show_a_few_long_runs),
        cmocka_unit_test(a_range_is_that_of_one_thread_in_one_array),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
