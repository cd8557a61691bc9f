// Each warning fires for its own cause and for no other, and the verdict tells the causes apart.
#include "analysis/audit/comparison.h"
#include "play.h"
#include "protocol/session.h"
#include "support/unit.h"

#include <math.h>

static const char REGION[] = "aaaaaaaaaa", BUSY[] = "WWWWWWWWWW", STARVED[] = "WwWwWwWwWw";

static const char *only_warning(struct play *play, const char *code)
{
    const struct audit *audit = &play_analyse(play, UNFILTERED)->audit;
    assert_int_equal(audit->warnings.count, 1);
    assert_string_equal(audit->warnings.items->code, code);
    return audit->warnings.items->message;
}

static void run_on(struct play *play, row_id thread, int32_t cpu, double cpu_s)
{
    VECTOR_PUSH(&play->profile->placements, (struct placement_row){thread, cpu, cpu_s});
    play->profile->cpus.items[cpu].busy_s += cpu_s;
}

static void scale_samples(struct play *play, row_id thread, double factor)
{
    VECTOR_EACH (sample, &play->profile->samples)
        sample->weight *= sample->thread == thread ? factor : 1;
}

static enum difference difference_of(struct play *play, const char *name, const char *words)
{
    struct summary *summary = play_analyse(play, UNFILTERED);
    SCOPED(function_choice_deinit) struct function_choice function = {0};
    if (name)
        assert_null(
            function_choice_init(&function, query_weights_by(&summary->query, MEASURE_CPU), name));
    SCOPED(comparison_deinit) struct comparison comparison;
    comparison_init(&comparison, &summary->query, &summary->threads, name ? &function : NULL);
    assert_contains(comparison.verdict, words);
    return comparison.difference;
}

UNIT_TEST(a_quiet_balanced_run_draws_no_warning)
{
    PLAY(play);
    play_run(&play, 2, REGION, BUSY, BUSY, NULL);
    run_on(&play, 0, 0, 1);
    run_on(&play, 1, 1, 1);
    const struct audit *audit = &play_analyse(&play, UNFILTERED)->audit;
    assert_int_equal(audit->warnings.count + audit->notices.count, 0);
    assert_contains(audit->verdict, "good; 200 samples cover 100%");
    assert_int_equal(difference_of(&play, NULL, "within the noise"), DIFFERENCE_NOISE);
}

UNIT_TEST(too_many_threads)
{
    PLAY(play);
    play_run(&play, 1, REGION, STARVED, STARVED, NULL);
    assert_contains(only_warning(&play, "too_many_threads"), "OMP_NUM_THREADS=1");
    assert_contains(play.summary.audit.verdict, "the machine slowed");
}

UNIT_TEST(more_threads_than_cpus_are_fine_while_they_sleep)
{
    PLAY(play);
    play_run(&play, 1, REGION, "WSWSWSWSWS", "SWSWSWSWSW", NULL);
    assert_int_equal(play_analyse(&play, UNFILTERED)->audit.warnings.count, 0);
}

UNIT_TEST(a_sleeping_team_may_queue_when_it_wakes)
{
    PLAY(play);
    play_run(&play, 1, "aaaaaaaaaaaa", "SSSSSSSSSSwW", "SSSSSSSSSSWw", NULL);
    assert_int_equal(play_analyse(&play, UNFILTERED)->audit.warnings.count, 0);
}

UNIT_TEST(threads_bound_to_one_of_many_cpus)
{
    PLAY(play);
    play_run(&play, 8, REGION, STARVED, STARVED, NULL);
    for (row_id thread = 0; thread < 2; thread++) {
        play.profile->threads.items[thread].affinity = "3";
        run_on(&play, thread, 3, 0.5);
    }
    assert_contains(only_warning(&play, "bound_together"), "bound to 1 of the 8 CPUs");
    assert_string_equal(play.summary.audit.placement.threads[0].mates, "1");
    play.profile->threads.items->affinity = "0-2000000000";
    assert_contains(only_warning(&play, "preempted"), "other CPUs stood idle");
}

UNIT_TEST(a_quota)
{
    PLAY(play);
    struct run_row *run = play_run(&play, 8, REGION, STARVED, STARVED, NULL);
    run->quota_cpus = 1.5;
    run->throttled_s = 0.4;
    assert_contains(only_warning(&play, "cpu_quota"), "OMP_NUM_THREADS=1,");
    assert_near(play.summary.histograms.bands.target, 2);
}

UNIT_TEST(other_processes_and_steal)
{
    PLAY(play);
    play_run(&play, 2, REGION, STARVED, STARVED, NULL);
    VECTOR_EACH (cpu, &play.profile->cpus)
        cpu->busy_s = 1;
    assert_contains(only_warning(&play, "other_processes"), "took 50%");
    play.profile->cpus.items->steal_s = 0.4;
    play_analyse(&play, UNFILTERED);
    assert_contains(play_warning(&play, "steal"), "20%");
}

UNIT_TEST(a_second_pool)
{
    PLAY(play);
    play_run(&play, 2, "..........", STARVED, STARVED, STARVED, STARVED, NULL);
    play.profile->threads.items[2].in_team = play.profile->threads.items[3].in_team = false;
    assert_contains(only_warning(&play, "second_pool"), "OPENBLAS_NUM_THREADS=1");
}

UNIT_TEST(idle_helpers_are_no_second_pool)
{
    PLAY(play);
    play_run(&play, 2, "..........", STARVED, STARVED, "IiIiIiIiIi", "IiIiIiIiIi", NULL);
    play.profile->threads.items[2].in_team = play.profile->threads.items[3].in_team = false;
    assert_int_equal(play_analyse(&play, UNFILTERED)->audit.placement.runs->other_threads, 0);
    assert_null(play_warning(&play, "second_pool"));
}

UNIT_TEST(hardware_threads_of_one_core)
{
    PLAY(play);
    play_run(&play, 4, REGION, BUSY, BUSY, NULL);
    VECTOR_EACH (cpu, &play.profile->cpus)
        cpu->core = cpu->cpu / 2;
    run_on(&play, 0, 0, 1);
    run_on(&play, 1, 1, 1);
    assert_contains(only_warning(&play, "shared_cores"), "OMP_PLACES=cores");
    play.profile->cpus.items[2].allowed = play.profile->cpus.items[3].allowed = false;
    assert_int_equal(play_analyse(&play, UNFILTERED)->audit.warnings.count, 0);
    assert_contains(play.summary.audit.notices.items->message, "2 threads ran on 1 core");
}

UNIT_TEST(one_sample_in_a_very_short_life_is_no_shared_core)
{
    PLAY(play);
    play_run(&play, 2, "a", "W", NULL);
    play.profile->threads.items->ended_s = 0.001;
    run_on(&play, 0, 0, 0.004);
    assert_int_equal(play_analyse(&play, UNFILTERED)->audit.placement.runs->shared_cores, 0);
}

UNIT_TEST(threads_that_roam_between_numa_nodes)
{
    PLAY(play);
    play_run(&play, 4, REGION, BUSY, BUSY, NULL);
    VECTOR_EACH (cpu, &play.profile->cpus)
        cpu->numa_node = cpu->cpu / 2;
    run_on(&play, 0, 0, 1);
    run_on(&play, 1, 1, 0.6);
    run_on(&play, 1, 3, 0.4);
    assert_contains(only_warning(&play, "numa_roaming"), "1 thread moved");
    assert_string_equal(play.summary.audit.placement.threads[1].numa_nodes, "0-1");
}

UNIT_TEST(ranks_bound_onto_the_same_cores)
{
    PLAY(play);
    for (int rank = 0; rank < 3; rank++) {
        struct run_row *run = play_run(&play, 8, REGION, STARVED, STARVED, NULL);
        run->host = "node";
        run->allowed_cpus = 2;
    }
    VECTOR_EACH (cpu, &play.profile->cpus)
        cpu->allowed = cpu->cpu < 2;
    assert_contains(only_warning(&play, "ranks_share_cores"), "as rank 1, 6 threads on 2 of");
    assert_contains(problem_text(&play.profile->pool, play.summary.audit.warnings.items),
                    "Rank 0, and likewise 2 more");
}

UNIT_TEST(the_fallback_trigger_names_its_risk)
{
    PLAY(play);
    play_run(&play, 2, REGION, BUSY, BUSY, NULL);
    play.profile->threads.items->trigger = TRIGGER_TIMER;
    assert_contains(only_warning(&play, "timer_trigger"), "1 of 2 threads");
    assert_string_equal(play.summary.audit.trigger, "mixed");
}

UNIT_TEST(lost_samples_and_broken_stacks)
{
    PLAY(play);
    play_run(&play, 1, REGION, BUSY, NULL);
    play.profile->threads.items->lost_samples = 5;
    // The samples cover nearly all of the time, so each of them stands for many that arrived.
    scale_samples(&play, 0, 0.995);
    assert_int_equal(play_analyse(&play, UNFILTERED)->audit.warnings.count, 0);
    scale_samples(&play, 0, 0.97);
    assert_contains(only_warning(&play, "lost_samples"), "5 samples were lost");
    play.profile->threads.items->lost_samples = 0;
    play.profile->samples.items->complete = false;
    assert_contains(only_warning(&play, "incomplete_stacks"), "10% of stacks");
}

UNIT_TEST(the_agents_cost_is_named_above_three_percent)
{
    PLAY(play);
    play_run(&play, 1, REGION, BUSY, NULL);
    play.profile->ledger.items->count = 500000;
    play.profile->threads.items->transitions = 1000000;
    play.profile->processes.items->transition_cost_s = 29e-9;
    assert_int_equal(play_analyse(&play, UNFILTERED)->audit.warnings.count, 0);
    play.profile->processes.items->transition_cost_s = 31e-9;
    assert_contains(only_warning(&play, "agent_cost"), "3.1% of the time in a app.c:97");
}

UNIT_TEST(samples_in_the_agent_raise_its_cost)
{
    PLAY(play);
    play_run(&play, 1, REGION, BUSY, NULL);
    play.profile->modules.items->kind = MODULE_AGENT;
    assert_contains(only_warning(&play, "agent_cost"), "about 80% of the time");
}

UNIT_TEST(a_difference_that_the_kernel_confirms_is_real)
{
    PLAY(play);
    play_run(&play, 2, REGION, BUSY, "WSSSSSSSSS", NULL);
    assert_int_equal(difference_of(&play, NULL, "Thread 1 was blocked for 900 ms"),
                     DIFFERENCE_REAL);
    assert_int_equal(difference_of(&play, "code", "more than chance"), DIFFERENCE_REAL);
}

UNIT_TEST(a_difference_that_the_kernel_denies_is_the_samplers)
{
    PLAY(play);
    play_run(&play, 2, REGION, BUSY, BUSY, NULL);
    scale_samples(&play, 1, 0.96);
    assert_int_equal(play_analyse(&play, UNFILTERED)->audit.warnings.count, 0);
    scale_samples(&play, 1, 0.94 / 0.96);
    assert_contains(only_warning(&play, "unsampled"), "940 ms of the 1.00 s that thread 1");
    scale_samples(&play, 1, 0.025);
    assert_int_equal(difference_of(&play, NULL, "the sampler's"), DIFFERENCE_SAMPLER);
    assert_int_equal(difference_of(&play, "code", "the sampler's"), DIFFERENCE_SAMPLER);
}

UNIT_TEST(one_threads_gap_does_not_hide_those_of_short_threads)
{
    PLAY(play);
    const char *step = "W";
    play_run(&play, 16, "a", step, step, step, step, step, step, step, step, step, NULL);
    for (row_id thread = 0; thread < 9; thread++)
        scale_samples(&play, thread, thread ? 0.82 : 0.5);
    play_analyse(&play, UNFILTERED);
    assert_contains(play_warning(&play, "unsampled"), "thread 0");
    assert_contains(play_warning(&play, "short_threads"), "16%");
}

UNIT_TEST(waiting_behind_the_recorder_is_not_the_machines_doing)
{
    PLAY(play);
    play_run(&play, 2, REGION, "WWWWwWWWWw", "WWWWwWWWWw", NULL);
    play.profile->runs.items[0].recorder_cpu_s = 0.4;
    assert_contains(only_warning(&play, "measuring_cost"), "about 400 ms, 20% of");
    assert_contains(only_warning(&play, "measuring_cost"), "The recorder had no CPU");
}

UNIT_TEST(a_recorder_with_a_spare_cpu_costs_the_program_nothing)
{
    PLAY(play);
    play_run(&play, 3, REGION, BUSY, BUSY, NULL);
    play.profile->runs.items[0].recorder_cpu_s = 0.4;
    assert_int_equal(play_analyse(&play, UNFILTERED)->audit.warnings.count, 0);
}

UNIT_TEST(setting_up_threads_is_a_cost_of_measuring)
{
    PLAY(play);
    play_run(&play, 2, REGION, BUSY, BUSY, NULL);
    play.profile->threads.items[1].setup_s = 0.5;
    assert_contains(only_warning(&play, "measuring_cost"), "setting up threads");
    assert_true(fabs(play.summary.audit.cost_share - 0.2) < 1e-6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_quiet_balanced_run_draws_no_warning),
        cmocka_unit_test(too_many_threads),
        cmocka_unit_test(waiting_behind_the_recorder_is_not_the_machines_doing),
        cmocka_unit_test(a_recorder_with_a_spare_cpu_costs_the_program_nothing),
        cmocka_unit_test(setting_up_threads_is_a_cost_of_measuring),
        cmocka_unit_test(more_threads_than_cpus_are_fine_while_they_sleep),
        cmocka_unit_test(a_sleeping_team_may_queue_when_it_wakes),
        cmocka_unit_test(threads_bound_to_one_of_many_cpus),
        cmocka_unit_test(a_quota),
        cmocka_unit_test(other_processes_and_steal),
        cmocka_unit_test(a_second_pool),
        cmocka_unit_test(idle_helpers_are_no_second_pool),
        cmocka_unit_test(hardware_threads_of_one_core),
        cmocka_unit_test(one_sample_in_a_very_short_life_is_no_shared_core),
        cmocka_unit_test(threads_that_roam_between_numa_nodes),
        cmocka_unit_test(ranks_bound_onto_the_same_cores),
        cmocka_unit_test(the_fallback_trigger_names_its_risk),
        cmocka_unit_test(lost_samples_and_broken_stacks),
        cmocka_unit_test(the_agents_cost_is_named_above_three_percent),
        cmocka_unit_test(samples_in_the_agent_raise_its_cost),
        cmocka_unit_test(a_difference_that_the_kernel_confirms_is_real),
        cmocka_unit_test(a_difference_that_the_kernel_denies_is_the_samplers),
        cmocka_unit_test(one_threads_gap_does_not_hide_those_of_short_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
