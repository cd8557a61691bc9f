// The ledger's analyses, against runs whose figures can be read off their timelines.
#include "analysis/ledger/events.h"
#include "analysis/ledger/groups.h"
#include "play.h"
#include "support/unit.h"

UNIT_TEST(headline_figures_follow_their_definitions)
{
    PLAY(play);
    play_run(&play, 2, "..aaaa.bb.", "WWWWWWWWLW", "  WBBBIWWI", NULL);
    const struct summary *summary = play_analyse(&play, UNFILTERED);
    const struct timing_figures *run = &summary->timing.mean;
    assert_near(run->elapsed_s, 1);
    assert_near(run->serial_s, 0.4);
    assert_near(run->parallel_s, 0.6);
    assert_near(run->potential_gain_s, 0.2);
    assert_near(run->efficiency, 0.6);
    assert_near(run->serial_loss, 0.2);
    assert_near(run->region_loss, 0.2);
    assert_string_equal(summary->timing.losses[0].name, "serial code");
    assert_near(summary->timing.losses[1].share, 0.15);

    const struct region *a = &summary->regions.rows.items[0];
    assert_string_equal(a->title, "a app.c:97");
    assert_near(a->elapsed_s, 0.4);
    assert_near(a->account.gain_s[STATE_IMBALANCE], 0.15);
    assert_near(summary->regions.rows.items[1].account.gain_s[STATE_LOCK], 0.05);
}

UNIT_TEST(phases_that_lean_opposite_ways_are_both_imbalance)
{
    PLAY(play);
    play_run(&play, 2, "aaaa", "WWWB", "WBWW", NULL);
    assert_near(play_analyse(&play, UNFILTERED)->timing.mean.potential_gain_s, 0.1);
}

UNIT_TEST(each_team_size_has_its_own_gain)
{
    PLAY(play);
    play_run(&play, 4, "aa.aa", "WWWWW", "WBIWB", "IIIWB", "IIIWB", NULL);
    const struct region *region = play_analyse(&play, UNFILTERED)->regions.rows.items;
    assert_near(region->gain_s, 0.1 / 2 + 0.3 / 4);
    assert_near(region->instances, 2);
    assert_int_equal(region->team_size, 4);
    assert_int_equal(region->smallest_team, 2);
}

UNIT_TEST(what_no_thread_booked_is_other)
{
    PLAY(play);
    play_run(&play, 2, "aa", "WW", "WW", NULL);
    play.profile->ledger.count--;
    const struct region *region = play_analyse(&play, UNFILTERED)->regions.rows.items;
    assert_near(region->account.time_s[STATE_OTHER], 0.1);
    assert_near(region->gain_s, 0.05);
    assert_non_null(play_warning(&play, "ledger_sum"));
}

UNIT_TEST(overlapping_instances_weigh_by_their_share)
{
    PLAY(play);
    play_run(&play, 2, "aaaa", "WWWW", "WWBB", NULL);
    play.profile->region_stats.items->share_s /= 2;
    const struct summary *summary = play_analyse(&play, UNFILTERED);
    assert_near(summary->regions.rows.items->gain_s, 0.1);
    assert_near(summary->timing.mean.potential_gain_s, 0.05);
    assert_near(summary->timing.mean.parallel_s, 0.2);
}

UNIT_TEST(a_nested_region_is_work_and_adds_no_gain)
{
    PLAY(play);
    play_run(&play, 2, "abb", "WWW", "WWB", NULL);
    row_id outer = play_site(&play, 'a'), inner = play_site(&play, 'b');
    play.profile->sites.items[inner].level = 2;
    struct region_stats_row *region_stats = play.profile->region_stats.items;
    region_stats[0].elapsed_s = region_stats[0].share_s = 0.3;
    region_stats[1].outer = outer;
    region_stats[1].share_s = 0;
    VECTOR_EACH (row, &play.profile->ledger)
        row->nested_s = row->site == outer ? 0.2 : 0;
    const struct summary *summary = play_analyse(&play, UNFILTERED);
    assert_near(summary->regions.rows.items[0].account.time_s[STATE_WORK], 0.6);
    assert_near(summary->regions.rows.items[1].gain_s, 0.05);
    assert_near(summary->timing.mean.potential_gain_s, 0);
    assert_near(summary->timing.mean.parallel_s, 0.3);
}

UNIT_TEST(a_process_without_a_ledger_has_no_figures)
{
    PLAY(play);
    play_run(&play, 1, "..", "WW", NULL);
    play.profile->processes.items->method = PROCESS_NO_LEDGER;
    const struct summary *summary = play_analyse(&play, UNFILTERED);
    assert_true(isnan(summary->timing.mean.serial_s));
    assert_near(summary->timing.mean.elapsed_s, 0.2);
    assert_int_equal(summary->histograms.cpu_usage.time_s.count, 0);
}

UNIT_TEST(spinning_is_not_usage_and_preempted_work_is_concurrency)
{
    PLAY(play);
    play_run(&play, 2, "aaaaa", "WWWSW", "WwBBw", NULL);
    const struct histograms *both = &play_analyse(&play, UNFILTERED)->histograms;
    const double usage_s[] = {0.1, 0.3, 0.1}, concurrency_s[] = {0.1, 0.1, 0.3};
    for (int threads = 0; threads < 3; threads++) {
        assert_near(both->cpu_usage.time_s.items[threads], usage_s[threads]);
        assert_near(both->concurrency.time_s.items[threads], concurrency_s[threads]);
    }
    assert_near(both->cpu_usage.band_s[BAND_POOR], 0.3);
    assert_true(both->differ);
}

UNIT_TEST(shares_of_a_cpu_add_up_before_they_are_rounded)
{
    PLAY(play);
    play_run(&play, 1, "a", "W", "W", "W", NULL);
    VECTOR_EACH (snapshot, &play.profile->snapshots)
        snapshot->on_cpu = snapshot->preempted = SNAPSHOT_WHOLE / 2;
    const struct histograms *both = &play_analyse(&play, UNFILTERED)->histograms;
    assert_near(both->cpu_usage.time_s.items[1], 0.05);
    assert_near(both->cpu_usage.time_s.items[2], 0.05);
    assert_near(both->concurrency.band_s[BAND_OVER], 0.1);
}

UNIT_TEST(bands_end_at_their_limits)
{
    struct bands bands = {20, 0.5, 0.85};
    const int threads[] = {0, 1, 10, 11, 17, 18, 20, 21};
    const enum band expected[] = {BAND_IDLE, BAND_POOR,  BAND_POOR,  BAND_OK,
                                  BAND_OK,   BAND_IDEAL, BAND_IDEAL, BAND_OVER};
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_int_equal(band_of(bands, threads[i]), expected[i]);
}

UNIT_TEST(only_waiting_for_a_preempted_thread_is_machine_wait)
{
    PLAY(play);
    play_run(&play, 3, "aaaa..", "WwwWwW", "BBBbII", "BBWBII", NULL);
    const struct thread_times *threads = play_analyse(&play, UNFILTERED)->threads.rows.items;
    assert_near(threads[1].account.machine_wait_s[STATE_IMBALANCE], 0.15);
    assert_near(threads[1].account.machine_wait_s[STATE_IDLE], 0.1);
    assert_near(threads[2].account.machine_wait_s[STATE_IMBALANCE], 0.1);
    assert_near(account_totals_of(&threads[1].account).spin_s, 0.5);
}

UNIT_TEST(a_stretch_of_time_is_estimated_from_the_snapshots)
{
    PLAY(play);
    play_run(&play, 2, "..aaaa..bb", "WWWWWWWWWW", "IIWWBBIIWW", NULL);
    const struct summary *summary =
        play_analyse(&play, (struct filter_options){.from = "0.4", .to = "0.7"});
    assert_true(summary->timing.estimated);
    assert_int_equal(summary->regions.rows.count, 1);
    assert_near(summary->timing.mean.elapsed_s, 0.3);
    assert_near(summary->timing.mean.serial_s, 0.1);
    assert_near(summary->timing.mean.potential_gain_s, 0.1);
    assert_near(summary->histograms.cpu_usage.time_s.items[1], 0.3);
}

UNIT_TEST(ranks_give_means_extremes_and_the_slowest)
{
    PLAY(play);
    play_run(&play, 2, "aa...", "WWMMM", "WWIII", NULL);
    play_run(&play, 2, "aaaa.", "WWWWM", "WWWBI", NULL);
    const struct summary *summary = play_analyse(&play, UNFILTERED);
    assert_int_equal(summary->timing.slowest->rank, 1);
    assert_near(summary->timing.rank_balance, 0.75);
    assert_near(summary->timing.mean.mpi_loss, 0.4);
    assert_near(summary->timing.mean.serial_loss, 0);
    assert_near(summary->timing.mean.efficiency, 0.55);
    assert_int_equal(summary->regions.rows.count, 1);
    const struct region *region = summary->regions.rows.items;
    assert_near(region->elapsed_s, 0.3);
    assert_near(region->least_elapsed_s, 0.2);
    assert_near(region->most_elapsed_s, 0.4);
    assert_int_equal(region->slowest_rank, 1);

    summary = play_analyse(&play, (struct filter_options){.rank = "0"});
    assert_near(summary->regions.rows.items->elapsed_s, 0.2);
}

UNIT_TEST(duration_classes_divide_the_span_and_can_be_set)
{
    PLAY(play);
    play_run(&play, 1, "a.a.aaa.aaaaa", "WWWWWWWWWWWWW", NULL);
    const struct duration_limits limits[] = {{0}, {0.05, 0.25}};
    const double counts[][DURATION_CLASS_COUNT] = {{2, 1, 1}, {0, 2, 2}};
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        struct summary *summary = play_analyse(&play, UNFILTERED);
        regions_add_details(&summary->regions, &summary->query, limits[i]);
        for (int kind = 0; kind < DURATION_CLASS_COUNT; kind++)
            assert_near(summary->regions.rows.items->classes[kind].count, counts[i][kind]);
    }
}

UNIT_TEST(counted_events_give_instructions_per_cycle)
{
    PLAY(play);
    play_run(&play, 2, "a.", "WW", "WI", NULL);
    VECTOR_PUSH(&play.profile->events, (struct event_row){.name = "cycles"});
    VECTOR_PUSH(&play.profile->events, (struct event_row){.name = "instructions"});
    row_id region = play_site(&play, 'a');
    const struct event_count_row counts[] = {
        {0, 0, region, 100}, {1, 0, region, 250}, {0, 1, region, 100}, {1, 1, region, 50}};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        VECTOR_PUSH(&play.profile->event_counts, counts[i]);
    struct summary *summary = play_analyse(&play, UNFILTERED);
    SCOPED(event_totals_deinit) struct event_totals by_region;
    event_totals_by_region(&by_region, &summary->query, &summary->regions);
    assert_near(by_region.rows.items[0].instructions_per_cycle, 1.5);
    SCOPED(event_totals_deinit) struct event_totals by_thread;
    event_totals_by_thread(&by_thread, &summary->query, &summary->threads);
    assert_near(by_thread.rows.items[1].instructions_per_cycle, 0.5);
}

enum { RANDOM_STEPS = 24, RANDOM_THREADS = 3 };

static void play_randomly(struct play *play, uint64_t *seed)
{
    char places[RANDOM_STEPS + 1] = "", threads[RANDOM_THREADS][RANDOM_STEPS + 1] = {""};
    for (int at = 0; at < RANDOM_STEPS; at++) {
        places[at] = "..abc"[random_below(seed, 5)];
        for (int thread = 0; thread < RANDOM_THREADS; thread++) {
            const char *choices = places[at] != '.' ? "WwSBbLMC" : thread ? "Ii" : "WwSM";
            threads[thread][at] = choices[random_below(seed, strlen(choices))];
        }
    }
    play_run(play, 2, places, threads[0], threads[1], threads[2], NULL);
}

static void assert_groups_sum(struct summary *summary, const char *list)
{
    struct group_order order;
    assert_null(group_order_parse(list, &order));
    SCOPED(time_groups_deinit) struct time_groups groups;
    time_groups_init(&groups, &summary->query, (struct group_request){order, .family = CALLS_ANY});
    double by_depth_s[GROUP_BY_COUNT] = {0};
    VECTOR_EACH (group, &groups.rows)
        by_depth_s[group->depth] += group->time_s;
    for (int depth = 0; depth < order.count; depth++)
        assert_near(by_depth_s[depth], summary->threads.total.lifetime_s);
}

UNIT_TEST(everything_sums_in_random_runs)
{
    for (uint64_t seed = 0; seed < 20000;) {
        PLAY(play);
        play_randomly(&play, &seed);
        play_randomly(&play, &seed);
        struct summary *summary = play_analyse(&play, UNFILTERED);
        VECTOR_EACH (region, &summary->regions.rows) {
            const double *time_s = region->account.time_s;
            assert_near(account_totals_of(&region->account).time_s,
                        RANDOM_THREADS * region->elapsed_s);
            assert_near(region->gain_s,
                        region->elapsed_s -
                            (time_s[STATE_WORK] + time_s[STATE_MPI]) / RANDOM_THREADS);
        }
        double whole = summary->timing.mean.useful_share;
        for (int loss = 0; loss < LOSS_COUNT; loss++)
            whole += summary->timing.losses[loss].share;
        assert_near(whole, 1);
        assert_near(summary->histograms.elapsed_s, summary->timing.mean.elapsed_s);
        assert_groups_sum(summary, "region,thread,state");
        assert_groups_sum(summary, "function,rank,duration,region");

        double gain_s = summary->timing.mean.potential_gain_s;
        gain_s -= play_analyse(&play, (struct filter_options){.thread = "0"})
                      ->timing.mean.potential_gain_s;
        gain_s -= play_analyse(&play, (struct filter_options){.thread = "1-2"})
                      ->timing.mean.potential_gain_s;
        assert_near(gain_s, 0);
    }
}

UNIT_TEST(threads_outside_teams_are_not_grouped_with_serial_code)
{
    PLAY(play);
    play_run(&play, 2, "....", "WW  ", "SSSS", NULL);
    play.profile->threads.items[1].in_team = false;
    SCOPED(time_groups_deinit) struct time_groups groups;
    time_groups_init(&groups, &play_analyse(&play, UNFILTERED)->query,
                     (struct group_request){{{BY_REGION}, 1}, .family = CALLS_ANY});
    assert_int_equal(groups.rows.count, 2);
    assert_string_equal(groups.rows.items[0].labels[0], "[serial]");
    assert_near(groups.rows.items[0].time_s, 0.2);
    assert_string_equal(groups.rows.items[1].labels[0], "[other threads]");
}

static size_t listed_locks(struct play *play)
{
    SCOPED(calls_deinit) struct calls locks;
    calls_init(&locks, &play_analyse(play, UNFILTERED)->query, CALLS_LOCKS);
    return locks.rows.count;
}

UNIT_TEST(a_mutex_in_a_library_without_lines_is_listed_only_if_it_was_waited_for)
{
    PLAY(play);
    play_run(&play, 1, "a", "W", NULL);
    struct profile *profile = play.profile;
    row_id region = play_site(&play, 'a');
    struct site_row mutex = profile->sites.items[region];
    mutex.kind = SITE_MUTEX;
    mutex.location = 0;
    VECTOR_PUSH(&profile->sites, mutex);
    struct ledger_row *taken = VECTOR_ADD(&profile->ledger);
    *taken =
        (struct ledger_row){.site = (row_id)profile->sites.count - 1, .team_size = 1, .count = 4};
    assert_int_equal(listed_locks(&play), 1);
    profile->modules.items->name = "libucs.so.0";
    profile->modules.items->has_lines = false;
    assert_int_equal(listed_locks(&play), 0);
    taken->time_s[STATE_LOCK] = 0.01;
    assert_int_equal(listed_locks(&play), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(headline_figures_follow_their_definitions),
        cmocka_unit_test(phases_that_lean_opposite_ways_are_both_imbalance),
        cmocka_unit_test(each_team_size_has_its_own_gain),
        cmocka_unit_test(what_no_thread_booked_is_other),
        cmocka_unit_test(overlapping_instances_weigh_by_their_share),
        cmocka_unit_test(a_nested_region_is_work_and_adds_no_gain),
        cmocka_unit_test(a_process_without_a_ledger_has_no_figures),
        cmocka_unit_test(spinning_is_not_usage_and_preempted_work_is_concurrency),
        cmocka_unit_test(shares_of_a_cpu_add_up_before_they_are_rounded),
        cmocka_unit_test(bands_end_at_their_limits),
        cmocka_unit_test(only_waiting_for_a_preempted_thread_is_machine_wait),
        cmocka_unit_test(a_stretch_of_time_is_estimated_from_the_snapshots),
        cmocka_unit_test(ranks_give_means_extremes_and_the_slowest),
        cmocka_unit_test(duration_classes_divide_the_span_and_can_be_set),
        cmocka_unit_test(counted_events_give_instructions_per_cycle),
        cmocka_unit_test(everything_sums_in_random_runs),
        cmocka_unit_test(threads_outside_teams_are_not_grouped_with_serial_code),
        cmocka_unit_test(a_mutex_in_a_library_without_lines_is_listed_only_if_it_was_waited_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
