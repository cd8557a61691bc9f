// The query's promises: whatever the filter, the parts of its facts sum to their wholes.
#include "analysis/ledger/groups.h"
#include "play.h"
#include "support/unit.h"

enum { STEPS = 40, THREADS = 3 };

// The ledger is then changed within each thread, so that snapshots no longer agree with it exactly,
// as in a real profile.
static void play_randomly(struct play *play, uint64_t *seed)
{
    char places[STEPS + 1] = "", threads[THREADS][STEPS + 1] = {""};
    for (int at = 0; at < STEPS; at++) {
        places[at] = "..abc"[random_below(seed, 5)];
        for (int thread = 0; thread < THREADS; thread++) {
            const char *choices = places[at] != '.' ? "WWwBL" : thread ? "I" : "WwS";
            threads[thread][at] = choices[random_below(seed, strlen(choices))];
        }
    }
    play_run(play, 2, places, threads[0], threads[1], threads[2], NULL);
    VECTOR_EACH (row, &play->profile->ledger) {
        double moved_s = row->time_s[STATE_IMBALANCE] * (double)random_below(seed, 30) / 100;
        row->time_s[STATE_IMBALANCE] -= moved_s;
        row->time_s[STATE_CREATION] += moved_s;
    }
}

static struct summary *analyse_range(struct play *play, double from_s, double to_s)
{
    return play_analyse(
        play, (struct filter_options){.from = pool_format(&play->profile->pool, "%.3f", from_s),
                                      .to = pool_format(&play->profile->pool, "%.3f", to_s)});
}

static struct account sum_of_facts(struct summary *summary)
{
    struct account sum = {0};
    const fact_list *facts = query_facts(&summary->query);
    VECTOR_EACH (fact, facts)
        account_add_fact(&sum, fact);
    return sum;
}

UNIT_TEST(a_range_holds_exactly_its_length_of_each_thread)
{
    for (uint64_t seed = 0; seed < 20000;) {
        PLAY(play);
        play_randomly(&play, &seed);
        double from_s = (double)random_below(&seed, 150) / 100;
        double to_s = from_s + 1 + (double)random_below(&seed, 150) / 100;
        struct summary *summary = analyse_range(&play, from_s, to_s);
        VECTOR_EACH (thread, &summary->threads.rows)
            assert_near(thread->lifetime_s, to_s - from_s);
        const struct timing_figures *run = &summary->timing.mean;
        assert_near(run->elapsed_s, to_s - from_s);
        assert_near(run->serial_s + run->parallel_s, run->elapsed_s);
        VECTOR_EACH (region, &summary->regions.rows) {
            assert_near(metric_value(&metric_time, &region->account), THREADS * region->elapsed_s);
            assert_near(region->gain_s,
                        region->elapsed_s - region->account.time_s[STATE_WORK] / THREADS);
        }
    }
}

UNIT_TEST(two_ranges_that_make_up_the_run_sum_to_it_in_every_measure)
{
    for (uint64_t seed = 0; seed < 20000;) {
        PLAY(play);
        play_randomly(&play, &seed);
        double middle_s = 1 + (double)random_below(&seed, 200) / 100;
        struct account whole = sum_of_facts(play_analyse(&play, UNFILTERED));
        struct account first = sum_of_facts(analyse_range(&play, 0, middle_s));
        struct account second = sum_of_facts(analyse_range(&play, middle_s, 10));
        for (int slot = 0; slot < ACCOUNT_SLOTS; slot++)
            assert_near(first.slots[slot] + second.slots[slot], whole.slots[slot]);
    }
}

UNIT_TEST(the_code_and_the_ledger_have_the_same_thread_time_under_any_filter)
{
    static const struct filter_options filters[] = {
        {0},
        {.from = "0.73", .to = "2.9"},
        {.region = "a,serial", .from = "1.2"},
        {.state = "wait", .thread = "1"},
        {.focus = "code"},
        {.ignore = "code", .to = "3.1"},
    };
    for (uint64_t seed = 0; seed < 5000;) {
        PLAY(play);
        play_randomly(&play, &seed);
        for (size_t at = 0; at < COUNT_OF(filters); at++) {
            struct summary *summary = play_analyse(&play, filters[at]);
            assert_near(query_weights_by(&summary->query, MEASURE_TIME)->whole.value,
                        summary->threads.total.lifetime_s);
        }
    }
}

UNIT_TEST(a_filter_on_states_leaves_the_serial_time_of_a_range_alone)
{
    PLAY(play);
    play_run(&play, 2, "..aaaaaa..", "WWWWWWWWWW", "IIWWWBBBII", NULL);
    struct filter_options options = {.state = "imbalance", .from = "0.3", .to = "0.7"};
    const struct timing_figures *run = &play_analyse(&play, options)->timing.mean;
    assert_near(run->serial_s, 0);
    assert_near(run->parallel_s, 0.4);
    assert_near(run->potential_gain_s, 0.1);
}

static double acquisitions_between(struct play *play, double from_s, double to_s)
{
    SCOPED(calls_deinit) struct calls locks;
    calls_init(&locks, &analyse_range(play, from_s, to_s)->query, CALLS_LOCKS);
    return locks.rows.count ? locks.rows.items->count : 0;
}

UNIT_TEST(a_lock_has_no_acquisitions_before_its_first_use)
{
    PLAY(play);
    play_run(&play, 1, "aaaaaaaaaa", "WWWWWWWWWW", NULL);
    struct profile *profile = play.profile;
    row_id region = play_site(&play, 'a'), lock = (row_id)profile->sites.count;
    struct site_row site = profile->sites.items[region];
    site.kind = SITE_LOCK;
    VECTOR_PUSH(&profile->sites, site);
    VECTOR_PUSH(&profile->ledger, (struct ledger_row){.site = lock, .team_size = 1, .count = 80});
    VECTOR_PUSH(&profile->activity, (struct activity_row){lock, 0.6, 1.0, 80});
    assert_near(acquisitions_between(&play, 0, 0.6), 0);
    assert_near(acquisitions_between(&play, 0.5, 0.7), 20);
}

UNIT_TEST(duration_classes_have_the_time_that_the_histogram_allows)
{
    PLAY(play);
    play_run(&play, 1, "a.a.a.a.a.a.aaaa", "WWWWWWWWWWWWWWWW", NULL);
    // As if each sample had made its instance slow.
    VECTOR_EACH (sample, &play.profile->samples)
        sample->instance_s = 0.4;
    struct summary *summary = play_analyse(&play, (struct filter_options){.region = "a"});
    SCOPED(time_groups_deinit) struct time_groups groups;
    time_groups_init(&groups, &summary->query,
                     (struct group_request){{{BY_DURATION}, 1}, .family = CALLS_ANY});
    assert_int_equal(groups.rows.count, 2);
    assert_string_equal(groups.rows.items[0].labels[0], "fast");
    assert_near(groups.rows.items[0].time_s, 0.6);
    assert_string_equal(groups.rows.items[1].labels[0], "slow");
    assert_near(groups.rows.items[1].time_s, 0.4);
}

UNIT_TEST(a_thread_has_its_number_in_the_team_even_if_another_is_older)
{
    PLAY(play);
    play_run(&play, 2, "..aa", "WWWW", "IIII", "  WW", NULL);
    play.profile->threads.items[1].in_team = false;
    VECTOR_EACH (row, &play.profile->ledger)
        row->position = row->thread == 2;
    const int32_t *numbers = play_analyse(&play, UNFILTERED)->query.filter->thread_numbers;
    assert_int_equal(numbers[0], 0);
    assert_int_equal(numbers[1], 2);
    assert_int_equal(numbers[2], 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_range_holds_exactly_its_length_of_each_thread),
        cmocka_unit_test(two_ranges_that_make_up_the_run_sum_to_it_in_every_measure),
        cmocka_unit_test(the_code_and_the_ledger_have_the_same_thread_time_under_any_filter),
        cmocka_unit_test(a_filter_on_states_leaves_the_serial_time_of_a_range_alone),
        cmocka_unit_test(a_lock_has_no_acquisitions_before_its_first_use),
        cmocka_unit_test(duration_classes_have_the_time_that_the_histogram_allows),
        cmocka_unit_test(a_thread_has_its_number_in_the_team_even_if_another_is_older),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
