// Student's t and Welch's margin, against tables and against the promise of 95%.
#include "analysis/statistics.h"
#include "base/hash.h"
#include "support/unit.h"

#include <math.h>

UNIT_TEST(t_is_that_of_the_tables)
{
    const double known[][2] = {{1, 12.706}, {1.5, 6.017}, {2.5, 3.575}, {6, 2.447}, {30, 2.042}};
    for (size_t at = 0; at < sizeof known / sizeof *known; at++)
        assert_float_equal(t_quantile(known[at][0]) / known[at][1], 1, 0.03);
}

UNIT_TEST(a_margin_needs_repeats_on_both_sides)
{
    const struct moments one_two_three = {6, 14}, four_five_six = {15, 77}, five = {5, 25};
    assert_true(isnan(welch_margin(one_two_three, 3, five, 1)));
    assert_float_equal(welch_margin(one_two_three, 3, four_five_six, 3), 2.267, 0.001);
}

static struct moments draw_runs(uint64_t *seed, size_t count, double deviation)
{
    struct moments moments = {0};
    for (size_t run = 0; run < count; run++) {
        // The sum of twelve uniform numbers is nearly normal, with a variance of 1.
        double normal = -6;
        for (int term = 0; term < 12; term++)
            normal += (double)(hash_mix(++*seed) >> 11) * 0x1p-53;
        moments_add(&moments, 10 + deviation * normal);
    }
    return moments;
}

UNIT_TEST(one_unchanged_program_in_twenty_exceeds_the_margin)
{
    uint64_t seed = 1;
    int exceeded = 0;
    for (int trial = 0; trial < 10000; trial++) {
        struct moments old = draw_runs(&seed, 5, 1), new = draw_runs(&seed, 8, 0.2);
        exceeded += fabs(new.sum / 8 - old.sum / 5) > welch_margin(old, 5, new, 8);
    }
    assert_in_range(exceeded, 400, 600);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(t_is_that_of_the_tables),
        cmocka_unit_test(a_margin_needs_repeats_on_both_sides),
        cmocka_unit_test(one_unchanged_program_in_twenty_exceeds_the_margin),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
