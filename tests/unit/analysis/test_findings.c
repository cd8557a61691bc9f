// Each rule fires on its own cause, with the gain that arithmetic gives, and is silent otherwise.
#include "advice_checks.h"

#include <string.h>

UNIT_TEST(a_healthy_run_has_no_finding)
{
    TEAM(4, 0.1, 10, 10);
    WORK(REGION, 10, 9.9, 9.8, 9.9);
    assert_advice("");
}

UNIT_TEST(serial_code_names_the_outermost_loop_without_a_region)
{
    TEAM(4, 4, 6, 1);
    team_set_source(&team, "#pragma omp parallel for\n"
                           "void step(void) {\n"
                           "    for (int i = 0; i < n; i++)\n"
                           "        for (int j = 0; j < n; j++)\n"
                           "            a[i][j] = fill(i, j);\n}\n");
    sketch_sample(&team.sketch, "main:3 step:54 fill:7", 4);
    // The runtime's start, asleep on a busy machine, is no place for the finding.
    sketch_sample(&team.sketch, "main:2 rt!start sys!futex", 5)->kind = SAMPLE_BLOCKED;
    WORK(REGION, 6, 6, 6, 6);
    assert_advice("serial/outside_regions:52");
    assert_close(FIRST.gain_s, 3);
    assert_close(FIRST.predicted_s, 7);
    assert_says(FIRST.evidence, "fill (100%)");
    assert_says(FIRST.evidence, "speed-up to 7");
}

UNIT_TEST(serial_code_under_three_percent_is_not_shown)
{
    TEAM(2, 0.58, 9.42, 1);
    WORK(REGION, 9.42, 9.42);
    assert_advice("");
}

UNIT_TEST(sleeping_until_a_new_thread_gets_a_cpu_is_not_serial_code)
{
    TEAM(2, 1, 9, 1);
    VECTOR_PUSH(&team.profile->off_cpu,
                (struct off_cpu_row){0, SKETCH_SERIAL_SITE, STATE_WORK, .blocked_s = 1});
    team_preempt(&team, 1, SKETCH_SERIAL_SITE, STATE_IDLE, 1);
    WORK(REGION, 9, 9);
    assert_advice("");
}

UNIT_TEST(one_thread_has_no_serial_finding)
{
    TEAM(1, 5, 5, 1);
    WORK(REGION, 5);
    assert_advice("");
    assert_says(team.findings.caveat, "one thread");
}

UNIT_TEST(a_single_is_serial_code_and_no_imbalance)
{
    TEAM(2, 0, 10, 10);
    team_set_source(&team, "#pragma omp parallel\n{\n#pragma omp single\n    load();\n");
    row_id barrier = team_site(&team, SITE_BARRIER, 52);
    team_book(&team, 1, barrier, STATE_IMBALANCE, 4);
    WORK(REGION, 10, 6);
    assert_advice("serial/single:52");
    assert_close(FIRST.gain_s, 2);
}

UNIT_TEST(three_iterations_on_two_threads_are_too_few)
{
    TEAM(2, 0, 10, 1);
    team_set_source(&team, "!$omp parallel do\ndo k = 1, 3\n  do j = 1, n\n");
    WORK(team_loop(&team, 50, 3, 0), 10, 5);
    assert_advice("few_iterations/short_loop:50");
    // Nothing shows that the inner loop's iterations are independent.
    assert_string_equal(FIRST.rewritten, "");
    assert_int_equal(FIRST.basis, BASIS_BOUND);
}

UNIT_TEST(threads_without_work_show_a_short_loop_that_the_runtime_did_not_see)
{
    TEAM(4, 0, 10, 1);
    WORK(REGION, 10, 10, 1e-5, 1e-5);
    assert_advice("few_iterations/short_loop:50");
    assert_says(FIRST.evidence, "2 of 4 threads had no work");
}

UNIT_TEST(many_unequal_iterations_are_not_too_few)
{
    TEAM(2, 0, 10, 1);
    WORK(team_loop(&team, 50, 1000, 0), 10, 1e-3);
    assert_advice("imbalance/slope:50");
}

UNIT_TEST(barrier_waits_behind_a_lock_queue_are_the_locks)
{
    TEAM(4, 0, 10, 1);
    row_id critical = team_site(&team, SITE_CRITICAL, 60);
    for (int thread = 0; thread < 4; thread++)
        team_book(&team, thread, critical, STATE_LOCK, 2.0 * thread)->held_s = 2;
    WORK(REGION, 4, 4, 4, 4);
    assert_advice("lock_contention/long_hold:60");
    assert_close(FIRST.gain_s, 6);
}

UNIT_TEST(waiting_for_a_preempted_holder_is_no_contention)
{
    TEAM(2, 0, 10, 1);
    row_id critical = team_site(&team, SITE_CRITICAL, 60);
    team_book(&team, 0, critical, STATE_LOCK, 0)->held_s = 4;
    team_book(&team, 1, critical, STATE_LOCK, 4)->held_s = 0.1;
    WORK(REGION, 10, 6);
    team_preempt(&team, 0, REGION, STATE_WORK, 4);
    assert_advice("oversubscription/preempted:50");
}

UNIT_TEST(the_barrier_waits_of_tiny_regions_are_part_of_their_cost)
{
    TEAM(2, 0, 10, 2000000);
    WORK(REGION, 3, 3);
    team_book(&team, 0, REGION, STATE_CREATION, 3);
    team_book(&team, 1, REGION, STATE_CREATION, 5);
    assert_advice("fine_regions/forks:50");
    assert_close(FIRST.gain_s, 7);
}

UNIT_TEST(a_tiny_regions_static_loop_and_reduction_are_part_of_its_cost)
{
    TEAM(2, 0, 10, 2000000);
    row_id loop = team_loop(&team, 50, 100, 0), reduction = team_site(&team, SITE_REDUCTION, 50);
    WORK(loop, 3, 3);
    for (int thread = 0; thread < 2; thread++) {
        team_book(&team, thread, loop, STATE_SCHEDULING, 2);
        team_book(&team, thread, reduction, STATE_REDUCTION, 2);
    }
    assert_advice("fine_regions/forks:50");
    assert_close(FIRST.gain_s, 7);
}

UNIT_TEST(the_profilers_own_cost_is_no_finding)
{
    TEAM(2, 0, 10, 2000000);
    team.profile->processes.items[0].transition_cost_s = 1e-7;
    for (int thread = 0; thread < 2; thread++) {
        team_book(&team, thread, REGION, STATE_OTHER, 1);
        team.profile->threads.items[thread].transitions = 9000000;
    }
    WORK(REGION, 9, 9);
    assert_advice("");
}

static void hand_out_chunks(struct team *team, double scheduling_s)
{
    row_id loop = team_loop(team, 50, 100000000, 1);
    for (int thread = 0; thread < 2; thread++) {
        team_book(team, thread, loop, STATE_SCHEDULING, scheduling_s);
        team_book(team, thread, loop, STATE_WORK, 10 - scheduling_s);
    }
}

UNIT_TEST(the_chunk_size_follows_from_the_measured_cost)
{
    TEAM(2, 0, 10, 1);
    hand_out_chunks(&team, 8);
    assert_advice("fine_chunks/small_chunks:50");
    assert_says(FIRST.remedy, "schedule(dynamic, 1024)");
    // Half of the 2 s of work goes too, since iterations of 40 ns overlap.
    assert_close(FIRST.gain_s, (8 + 1) * (1 - 1.0 / 1024));
    assert_says(FIRST.evidence, "includes a rough 999 ms of work");
}

UNIT_TEST(cheap_chunks_are_no_finding)
{
    TEAM(2, 0, 10, 1);
    row_id loop = team_loop(&team, 50, 2000000, 1);
    WORK(loop, 9.8, 9.8);
    for (int thread = 0; thread < 2; thread++)
        team_book(&team, thread, loop, STATE_SCHEDULING, 0.2);
    assert_advice("");
}

static void run_tasks(struct team *team, int64_t count, double work_s, double tasking_s)
{
    row_id task = team_site(team, SITE_TASK, 70);
    for (int thread = 0; thread < team->threads; thread++) {
        team_book(team, thread, task, STATE_WORK, work_s)->count = count / team->threads;
        team_book(team, thread, task, STATE_TASKING, tasking_s);
    }
}

UNIT_TEST(waiting_for_tiny_tasks_is_part_of_their_cost)
{
    TEAM(2, 0, 10, 1);
    run_tasks(&team, 10000000, 2, 5);
    assert_advice("fine_tasks/small_tasks:70");
    assert_close(FIRST.gain_s, 8 + 10000000 * 40e-9 / 2);
}

UNIT_TEST(busy_tasks_are_no_finding)
{
    TEAM(2, 0, 10, 1);
    run_tasks(&team, 1000, 9.9, 0.01);
    assert_advice("");
}

UNIT_TEST(long_tasks_with_waits_starve)
{
    TEAM(4, 0, 10, 1);
    run_tasks(&team, 1000, 2.5, 0.01);
    assert_advice("task_starvation/long_span:70");
}

UNIT_TEST(a_handful_of_tasks_is_too_few)
{
    TEAM(4, 0, 10, 1);
    run_tasks(&team, 4, 5, 0);
    assert_advice("task_starvation/few_tasks:70");
}

UNIT_TEST(a_busy_creator_is_named_as_such)
{
    TEAM(4, 0, 10, 1);
    row_id task = team_site(&team, SITE_TASK, 70);
    team_book(&team, 0, REGION, STATE_WORK, 10);
    team_book(&team, 1, task, STATE_WORK, 6)->count = 1000;
    assert_advice("task_starvation/slow_creator:70");
}

static void enter_kernel(struct team *team, const char *frames, int buckets)
{
    for (int bucket = 0; bucket < buckets; bucket++) {
        struct sample_row *sample = sketch_sample(&team->sketch, frames, 4.0 / buckets);
        sample->kind = SAMPLE_KERNEL;
        sample->bucket = bucket;
    }
    team_work(team, REGION, (const double[]){6, 6});
}

static void give_back(struct team *team, int buckets)
{
    for (int bucket = 0; bucket < buckets; bucket++) {
        struct sample_row *sample =
            sketch_sample(&team->sketch, "main:3 step:25 sys!free sys!munmap", 0.05);
        sample->kind = SAMPLE_KERNEL;
        sample->bucket = bucket;
    }
}

UNIT_TEST(page_faults_in_every_step_are_not_also_serial_code)
{
    TEAM(2, 4, 6, 10);
    enter_kernel(&team, "main:3 step:20 sys!memset", 10);
    give_back(&team, 10);
    assert_advice("kernel_time/page_faults:20");
    assert_says(FIRST.setting, "MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=");
    assert_close(FIRST.gain_s, 4.5);
}

UNIT_TEST(a_short_phase_that_keeps_freeing_memory_is_a_kernel_finding)
{
    TEAM(2, 4, 6, 10);
    enter_kernel(&team, "main:3 step:20 sys!memset", 4);
    give_back(&team, 4);
    assert_advice("kernel_time/page_faults:20");
}

UNIT_TEST(data_that_is_built_once_and_freed_at_the_end_is_not_going_round)
{
    TEAM(2, 4, 6, 10);
    enter_kernel(&team, "main:3 set_up:20", 2);
    give_back(&team, 1);
    struct sample_row *last = sketch_sample(&team.sketch, "main:5 sys!free sys!munmap", 0.4);
    last->kind = SAMPLE_KERNEL;
    last->bucket = 9;
    assert_advice("serial/outside_regions:20");
}

UNIT_TEST(setting_up_a_table_is_not_charged_to_an_allocator_that_is_busy_elsewhere)
{
    TEAM(2, 4, 6, 10);
    enter_kernel(&team, "main:3 set_up:20", 2);
    for (int bucket = 0; bucket < 10; bucket++) {
        struct sample_row *sample = sketch_sample(&team.sketch, "main:4 grow:30 sys!realloc", 0.01);
        sample->kind = SAMPLE_KERNEL;
        sample->bucket = bucket;
    }
    assert_advice("serial/outside_regions:20");
}

UNIT_TEST(system_calls_are_told_from_page_faults)
{
    TEAM(2, 4, 6, 10);
    enter_kernel(&team, "main:3 log:30 sys!fflush sys!write", 10);
    assert_advice("kernel_time/io:30");
    assert_says(FIRST.headline, "fflush");
}

UNIT_TEST(yielding_is_not_taken_for_input_and_output)
{
    TEAM(2, 4, 6, 10);
    enter_kernel(&team, "main:3 square:30 sys!dgemm sys!sched_yield", 10);
    assert_advice("kernel_time/yield:30");
    assert_says(FIRST.headline, "yielding its CPU");
}

UNIT_TEST(touching_memory_once_is_not_blamed_on_the_allocator)
{
    TEAM(2, 4, 6, 10);
    enter_kernel(&team, "main:3 load:20", 4);
    assert_advice("kernel_time/first_touch:20");
}

UNIT_TEST(too_many_threads_cost_only_what_the_cpus_could_have_saved)
{
    TEAM(4, 0, 10, 10);
    team_set_machine(&team, 2, 2);
    WORK(REGION, 8, 8, 8, 8);
    for (int thread = 0; thread < 4; thread++)
        team_preempt(&team, thread, REGION, STATE_WORK, 5);
    assert_advice("oversubscription/too_many_threads:50");
    assert_close(FIRST.predicted_s, 6);
    assert_says(FIRST.remedy, "OMP_NUM_THREADS=2");
    assert_string_equal(FIRST.setting, "OMP_NUM_THREADS=2");
}

UNIT_TEST(too_many_threads_that_keep_the_cpus_busy_are_no_finding)
{
    TEAM(4, 0, 10, 10);
    team_set_machine(&team, 2, 2);
    WORK(REGION, 10, 10, 10, 10);
    for (int thread = 0; thread < 4; thread++)
        team_preempt(&team, thread, REGION, STATE_WORK, 5);
    assert_advice("");
}

// Makes the second thread the only one of a second rank, which waits for the first.
static void split_into_ranks(struct team *team, double preempted_s)
{
    struct profile *profile = team->profile;
    profile->ledger.count = profile->region_stats.items[0].team_size = 0;
    VECTOR_PUSH(&profile->runs, profile->runs.items[0]);
    VECTOR_PUSH(&profile->processes, profile->processes.items[0]);
    for (int rank = 0; rank < 2; rank++) {
        profile->runs.items[rank].rank = profile->runs.items[rank].lead_process = rank;
        profile->runs.items[rank].host = rank ? "one" : "other";
        profile->processes.items[rank].run = profile->threads.items[rank].process = rank;
    }
    row_id serial = (row_id)profile->sites.count;
    struct site_row site = {1,          SITE_SERIAL, serial, .function = "main", .location = NO_ID,
                            .label = ""};
    VECTOR_PUSH(&profile->sites, site);
    site.kind = SITE_MPI;
    site.line = 90;
    site.label = "MPI_Barrier";
    VECTOR_PUSH(&profile->sites, site);
    team_book(team, 0, SKETCH_SERIAL_SITE, STATE_WORK, 10);
    team_preempt(team, 0, SKETCH_SERIAL_SITE, STATE_WORK, preempted_s);
    team_book(team, 1, serial, STATE_WORK, 6);
    team_book(team, 1, serial + 1, STATE_MPI, 4);
}

UNIT_TEST(kernel_time_is_placed_by_the_buckets_of_its_own_rank)
{
    TEAM(2, 10, 0, 0);
    enter_kernel(&team, "main:3 log:30 sys!fflush sys!write", 10);
    split_into_ranks(&team, 0);
    struct profile *profile = team.profile;
    VECTOR_EACH (sample, &profile->samples) {
        sample->thread = 1;
        sample->site = (row_id)profile->sites.count - 2;
    }
    // By the first rank's width, all these samples would lie in the run's first tenth.
    profile->runs.items[0].bucket_s /= 16;
    assert_advice("mpi_imbalance/slow_rank:90 kernel_time/io:30");
}

UNIT_TEST(the_slow_rank_is_named)
{
    TEAM(2, 10, 0, 0);
    split_into_ranks(&team, 0);
    assert_advice("mpi_imbalance/slow_rank:90");
    assert_says(FIRST.headline, "rank 0");
    assert_close(FIRST.gain_s, 2);
}

UNIT_TEST(a_preempted_rank_is_not_a_slow_one)
{
    TEAM(2, 10, 0, 0);
    split_into_ranks(&team, 4);
    assert_null(strstr(team_advise(&team), "mpi_imbalance"));
}

UNIT_TEST(no_prediction_goes_below_the_work_of_a_mean_thread)
{
    static const enum thread_state states[] = {STATE_WORK, STATE_LOCK, STATE_CREATION,
                                               STATE_SCHEDULING, STATE_TASKING};
    for (uint64_t round = 0, seed = 1; round < 300; round++) {
        int threads = 1 + (int)random_below(&seed, 6);
        TEAM(threads, 0, 10, 1 << random_below(&seed, 22));
        row_id sites[] = {
            REGION, team_site(&team, SITE_CRITICAL, 60), REGION,
            team_loop(&team, 52, 1 << random_below(&seed, 20), (int64_t)random_below(&seed, 3)),
            team_site(&team, SITE_TASK, 70)};
        double work_s = 0, gains_s = 0;
        for (int thread = 0; thread < threads; thread++) {
            for (size_t at = 0; at < COUNT_OF(states); at++) {
                double seconds = (double)(random_below(&seed, 100) * random_below(&seed, 2)) / 50;
                team_book(&team, thread, sites[at], states[at], seconds);
                work_s += at ? 0 : seconds;
            }
        }
        team_advise(&team);
        bool is_fine = false;
        VECTOR_EACH (finding, &team.findings.rows) {
            assert_true(finding->gain_s >= 0.3);
            assert_true(finding == &FIRST || finding->gain_s <= finding[-1].gain_s);
            gains_s += finding->gain_s;
            is_fine |= finding->kind == FINDING_FINE_CHUNKS || finding->kind == FINDING_FINE_TASKS;
        }
        // Only tiny pieces are taken to slow the work itself.
        gains_s -= is_fine * work_s / threads / 2;
        assert_true(gains_s <= team.summary.regions.rows.items[0].gain_s + 1e-9);
        assert_true(10 - gains_s >= work_s / threads - 1e-9);
    }
}

UNIT_TEST(the_cost_of_a_task_has_no_waiting_and_no_other_lines_tasks_in_it)
{
    TEAM(2, 0, 10, 1);
    run_tasks(&team, 10000000, 2, 3);
    team_book(&team, 0, team_site(&team, SITE_TASK, 80), STATE_TASKING, 1)->count = 1000;
    assert_advice("fine_tasks/small_tasks:70");
    assert_says(FIRST.evidence, "400 ns of work and cost 600 ns");
}

UNIT_TEST(evidence_keeps_the_tables_figures_and_says_what_the_gain_leaves_out)
{
    TEAM(2, 0, 10, 1);
    hand_out_chunks(&team, 8);
    team_preempt(&team, 0, (row_id)team.profile->sites.count - 1, STATE_SCHEDULING, 1);
    assert_advice("fine_chunks/small_chunks:50");
    assert_says(FIRST.evidence, "40.0 ns of work and cost 160 ns");
    assert_says(FIRST.evidence, "potential gain of 8.00 s, 1.00 s may be for lack of a CPU");
    assert_close(FIRST.gain_s, (7 + 1) * (1 - 1.0 / 1024));
}

UNIT_TEST(a_serial_finding_has_the_summarys_serial_time)
{
    TEAM(2, 4, 6, 1);
    WORK(REGION, 6, 6);
    team_preempt(&team, 0, SKETCH_SERIAL_SITE, STATE_WORK, 1);
    assert_advice("serial/outside_regions:0");
    assert_says(FIRST.headline, "4.00 s");
    assert_says(FIRST.evidence, "The gain is for 3.00 s of it");
    assert_close(FIRST.gain_s, 1.5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_healthy_run_has_no_finding),
        cmocka_unit_test(serial_code_names_the_outermost_loop_without_a_region),
        cmocka_unit_test(serial_code_under_three_percent_is_not_shown),
        cmocka_unit_test(sleeping_until_a_new_thread_gets_a_cpu_is_not_serial_code),
        cmocka_unit_test(one_thread_has_no_serial_finding),
        cmocka_unit_test(a_single_is_serial_code_and_no_imbalance),
        cmocka_unit_test(three_iterations_on_two_threads_are_too_few),
        cmocka_unit_test(threads_without_work_show_a_short_loop_that_the_runtime_did_not_see),
        cmocka_unit_test(many_unequal_iterations_are_not_too_few),
        cmocka_unit_test(barrier_waits_behind_a_lock_queue_are_the_locks),
        cmocka_unit_test(waiting_for_a_preempted_holder_is_no_contention),
        cmocka_unit_test(the_barrier_waits_of_tiny_regions_are_part_of_their_cost),
        cmocka_unit_test(a_tiny_regions_static_loop_and_reduction_are_part_of_its_cost),
        cmocka_unit_test(the_profilers_own_cost_is_no_finding),
        cmocka_unit_test(the_chunk_size_follows_from_the_measured_cost),
        cmocka_unit_test(cheap_chunks_are_no_finding),
        cmocka_unit_test(waiting_for_tiny_tasks_is_part_of_their_cost),
        cmocka_unit_test(busy_tasks_are_no_finding),
        cmocka_unit_test(long_tasks_with_waits_starve),
        cmocka_unit_test(a_handful_of_tasks_is_too_few),
        cmocka_unit_test(a_busy_creator_is_named_as_such),
        cmocka_unit_test(page_faults_in_every_step_are_not_also_serial_code),
        cmocka_unit_test(a_short_phase_that_keeps_freeing_memory_is_a_kernel_finding),
        cmocka_unit_test(data_that_is_built_once_and_freed_at_the_end_is_not_going_round),
        cmocka_unit_test(setting_up_a_table_is_not_charged_to_an_allocator_that_is_busy_elsewhere),
        cmocka_unit_test(system_calls_are_told_from_page_faults),
        cmocka_unit_test(yielding_is_not_taken_for_input_and_output),
        cmocka_unit_test(touching_memory_once_is_not_blamed_on_the_allocator),
        cmocka_unit_test(too_many_threads_cost_only_what_the_cpus_could_have_saved),
        cmocka_unit_test(too_many_threads_that_keep_the_cpus_busy_are_no_finding),
        cmocka_unit_test(kernel_time_is_placed_by_the_buckets_of_its_own_rank),
        cmocka_unit_test(the_slow_rank_is_named),
        cmocka_unit_test(a_preempted_rank_is_not_a_slow_one),
        cmocka_unit_test(no_prediction_goes_below_the_work_of_a_mean_thread),
        cmocka_unit_test(the_cost_of_a_task_has_no_waiting_and_no_other_lines_tasks_in_it),
        cmocka_unit_test(evidence_keeps_the_tables_figures_and_says_what_the_gain_leaves_out),
        cmocka_unit_test(a_serial_finding_has_the_summarys_serial_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
