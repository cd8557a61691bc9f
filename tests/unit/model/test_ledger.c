// Closing ledgers, and sharing out time off the CPU.
#include "script.h"

#include <math.h>
#include <string.h>

enum { REGION_CELL = 16, LOCK_CELL = 24, TASK_CELL = 32, TEAM = 64, MS_NS = 1000000 };

static void play_cell(struct model *model, uint32_t thread, arena_ref ref,
                      struct arena_site_counters cell)
{
    PLAY(model, CELL, thread, .cell = {cell, ref});
}

static struct arena_site_counters region_cell(uint16_t position, uint64_t work_ms)
{
    return (struct arena_site_counters){.count = 1,
                                        .kind = SITE_REGION,
                                        .level = 1,
                                        .outlined = true,
                                        .code = USER(0x100),
                                        .position = position,
                                        .team_size = 2,
                                        .time[STATE_WORK] = MS(work_ms)};
}

static double total(const struct profile *profile, row_id thread, enum thread_state state)
{
    double seconds = 0;
    VECTOR_EACH (row, &profile->ledger)
        seconds += row->thread == thread ? row->time_s[state] : 0;
    return seconds;
}

static struct off_cpu_row off_cpu_in(const struct profile *profile, enum thread_state state)
{
    VECTOR_EACH (row, &profile->off_cpu)
        if (row->state == (int32_t)state)
            return *row;
    return (struct off_cpu_row){0};
}

static struct snapshot_row snapshot_at(const struct profile *profile, int ms)
{
    int32_t snapshot = (int32_t)(ms / 1e3 / profile->runs.items[0].snapshot_s);
    VECTOR_EACH (row, &profile->snapshots)
        if (row->first <= snapshot && snapshot < row->first + row->count)
            return *row;
    fail_msg("no row has snapshot %d", snapshot);
    return (struct snapshot_row){0};
}

UNIT_TEST(a_parked_worker_waits_until_its_release_and_is_idle_after)
{
    struct model *model = script_begin();
    PLAY(model, THREAD, 2,
         .thread_info = {.began = AT_MS(100),
                         .in_team = true,
                         .position = {.since = AT_MS(300),
                                      .instance = {AT_MS(90), TEAM, 0},
                                      .cell = REGION_CELL,
                                      .serial_cell = SERIAL_CELL,
                                      .state = STATE_IMBALANCE,
                                      .parked = true,
                                      .released = AT_MS(450)}});
    play_cell(model, 2, REGION_CELL, region_cell(1, 200));
    SCOPED(profile_release) struct profile *profile = script_end(model, 1000);
    assert_seconds(profile->runs.items[0].elapsed_s, 1);
    assert_seconds(total(profile, 0, STATE_WORK), 0.2);
    assert_seconds(total(profile, 0, STATE_IMBALANCE), 0.15);
    assert_seconds(total(profile, 0, STATE_IDLE), 0.55);
    assert_int_equal(snapshot_at(profile, 449).state, STATE_IMBALANCE);
    assert_int_equal(snapshot_at(profile, 450).state, STATE_IDLE);
    assert_int_equal(profile->sites.items[snapshot_at(profile, 450).site].kind, SITE_SERIAL);
}

static void play_open_instance(struct model *model, uint32_t thread, uint64_t fork_ms)
{
    PLAY(model, THREAD, thread,
         .thread_info = {.began = AT_MS(0),
                         .in_team = true,
                         .position = {.since = AT_MS(fork_ms),
                                      .cell = REGION_CELL,
                                      .serial_cell = SERIAL_CELL,
                                      .held_count = 1,
                                      .held = {{.since = AT_MS(fork_ms), .cell = LOCK_CELL}}}});
    play_cell(model, thread, SERIAL_CELL,
              (struct arena_site_counters){.time[STATE_WORK] = MS(fork_ms)});
    play_cell(model, thread, REGION_CELL, region_cell(0, 0));
    play_cell(model, thread, LOCK_CELL,
              (struct arena_site_counters){.count = 1, .kind = SITE_LOCK, .region = REGION_CELL});
    PLAY(model, REGION_STATS, thread,
         .stats = {
             {.open_since = AT_MS(fork_ms), .count = 1, .cell = REGION_CELL, .from = SERIAL_CELL},
             32});
}

UNIT_TEST(open_instances_and_held_locks_end_with_the_run)
{
    struct model *model = script_begin();
    play_open_instance(model, 1, 200);
    play_open_instance(model, 2, 600);
    play_cell(model, 1, 40, (struct arena_site_counters){.kind = SITE_REGION, .code = USER(0x900)});
    SCOPED(profile_release) struct profile *profile = script_end(model, 1000);
    assert_false(profile->runs.items[0].complete);
    assert_int_equal(profile->sites.count, 3);
    assert_seconds(profile->region_stats.items[0].elapsed_s, 0.8);
    assert_seconds(profile->region_stats.items[0].share_s, 0.6);
    assert_seconds(profile->region_stats.items[1].share_s, 0.2);
    assert_int_equal(profile->durations.count, 2);
    assert_seconds(profile->slow_instances.items[0].began_s, 0.2);
    double held_s = 0, nested_s = 0;
    VECTOR_EACH (row, &profile->ledger) {
        held_s += row->held_s;
        nested_s += row->nested_s;
    }
    assert_seconds(held_s, 1.2);
    assert_seconds(nested_s, 1.2);
}

static void play_interval(struct model *model, enum thread_state state, uint64_t from_ms,
                          uint64_t to_ms, uint64_t off_ms, uint8_t switches)
{
    PLAY(model, STATE_INTERVAL, 1,
         .interval = {AT_MS(from_ms), AT_MS(to_ms), MS(off_ms), SERIAL_CELL, .state = state,
                      .switches = switches});
}

static void play_sched_interval(struct model *model, uint64_t from_ms, uint64_t to_ms,
                                uint64_t cpu_ms, uint64_t queued_ms)
{
    PLAY(model, SCHED_INTERVAL, 1,
         .sched = {AT_MS(from_ms), AT_MS(to_ms), cpu_ms * MS_NS, queued_ms * MS_NS});
}

UNIT_TEST(queueing_after_a_sleep_is_put_where_the_scheduler_saw_it)
{
    struct model *model = script_begin();
    PLAY(model, THREAD, 1,
         .thread_info = {
             .began = AT_MS(0),
             .usage = {.time = AT_MS(4000), .cpu_ns = 1250L * MS_NS, .queued_ns = 1150L * MS_NS},
             .position = {.since = AT_MS(3000),
                          .cell = SERIAL_CELL,
                          .serial_cell = SERIAL_CELL,
                          .state = STATE_OTHER}});
    play_cell(
        model, 1, SERIAL_CELL,
        (struct arena_site_counters){
            .time = {[STATE_WORK] = MS(1000), [STATE_LOCK] = MS(1000), [STATE_MPI] = MS(1000)}});
    play_interval(model, STATE_WORK, 0, 1000, 750, SWITCHED_BY_FORCE);
    play_sched_interval(model, 0, 1000, 250, 750);
    play_interval(model, STATE_LOCK, 1000, 2000, 1000, SWITCHED_VOLUNTARILY);
    play_sched_interval(model, 1000, 2000, 0, 400);
    play_interval(model, STATE_MPI, 2000, 3000, 1000, SWITCHED_VOLUNTARILY);
    play_sched_interval(model, 2000, 3000, 0, 0);
    SCOPED(profile_release) struct profile *profile = script_end(model, 4000);
    assert_seconds(off_cpu_in(profile, STATE_WORK).preempted_s, 0.75);
    assert_seconds(off_cpu_in(profile, STATE_LOCK).preempted_s, 0.4);
    assert_seconds(off_cpu_in(profile, STATE_MPI).blocked_s, 1);
    assert_seconds(off_cpu_in(profile, STATE_OTHER).blocked_s, 0);
    assert_int_equal(snapshot_at(profile, 500).on_cpu, SNAPSHOT_WHOLE / 4);
    assert_int_equal(snapshot_at(profile, 500).preempted, SNAPSHOT_WHOLE * 3 / 4);
    assert_int_equal(snapshot_at(profile, 1500).preempted, SNAPSHOT_WHOLE * 2 / 5);
    assert_int_equal(snapshot_at(profile, 3500).on_cpu, SNAPSHOT_WHOLE);
}

UNIT_TEST(what_a_ledger_lacks_or_has_too_much_is_made_up_for_and_told)
{
    struct model *model = script_begin();
    for (uint32_t thread = 1; thread <= 2; thread++) {
        PLAY(model, THREAD, thread,
             .thread_info = {.began = AT_MS(0), .position.since = AT_MS(1000)});
        play_cell(model, thread, SERIAL_CELL,
                  (struct arena_site_counters){.time[STATE_WORK] = MS(thread == 1 ? 980 : 1020)});
    }
    SCOPED(profile_release) struct profile *profile = script_end(model, 1000);
    assert_seconds(profile->threads.items[0].unbooked_s, 0.02);
    assert_seconds(profile->threads.items[1].unbooked_s, -0.02);
    assert_seconds(total(profile, 0, STATE_OTHER), 0.02);
    assert_string_equal(profile->warnings.items[0].code, "ledger_damaged");
}

UNIT_TEST(a_runtimes_own_mutex_is_overhead_and_no_site)
{
    struct model *model = script_begin();
    PLAY(model, THREAD, 1,
         .thread_info = {.began = AT_MS(0),
                         .position = {.since = AT_MS(0), .cell = LOCK_CELL, .state = STATE_LOCK}});
    play_cell(model, 1, LOCK_CELL,
              (struct arena_site_counters){.count = 1, .kind = SITE_MUTEX, .code = RUNTIME(1)});
    SCOPED(profile_release) struct profile *profile = script_end(model, 1000);
    assert_int_equal(profile->sites.count, 1);
    assert_seconds(total(profile, 0, STATE_OTHER), 1);
    assert_int_equal(snapshot_at(profile, 500).state, STATE_OTHER);
}

UNIT_TEST(sched_intervals_tell_when_one_long_interval_slept)
{
    struct model *model = script_begin();
    PLAY(model, THREAD, 1,
         .thread_info = {.began = AT_MS(0),
                         .usage = {.time = AT_MS(2000), .cpu_ns = 1000L * MS_NS}});
    for (uint64_t ms = 0; ms < 2000; ms += 100)
        play_sched_interval(model, ms, ms + 100, ms < 1000 ? 100 : 0, 0);
    SCOPED(profile_release) struct profile *profile = script_end(model, 2000);
    assert_seconds(total(profile, 0, STATE_WORK), 2);
    assert_int_equal(snapshot_at(profile, 500).on_cpu, SNAPSHOT_WHOLE);
    assert_int_equal(snapshot_at(profile, 1500).on_cpu, 0);
    assert_int_equal(snapshot_at(profile, 1500).preempted, 0);
}

UNIT_TEST(a_long_run_keeps_few_snapshots_and_their_shares)
{
    enum { LENGTH_MS = 600000 };
    struct model *model = script_begin();
    PLAY(model, THREAD, 1, .thread_info = {.began = AT_MS(0), .position.since = AT_MS(LENGTH_MS)});
    for (uint64_t ms = 0; ms < LENGTH_MS; ms += 4) {
        play_interval(model, STATE_WORK, ms, ms + 3, 0, 0);
        play_interval(model, STATE_LOCK, ms + 3, ms + 4, 0, 0);
        if (ms % 1000 == 0)
            script_clock(model, ms);
    }
    SCOPED(profile_release) struct profile *profile = script_end(model, LENGTH_MS);
    double snapshots = 0, working = 0;
    VECTOR_EACH (row, &profile->snapshots) {
        snapshots += row->count;
        working += row->state == STATE_WORK ? row->count : 0;
    }
    assert_in_range(snapshots, SNAPSHOTS_MOST / 2, SNAPSHOTS_MOST);
    assert_true(fabs(snapshots - 600 / profile->runs.items[0].snapshot_s) <= 1);
    assert_true(fabs(working / snapshots - 0.75) < 0.02);
}

// The histogram has 100 ms of tiny tasks, and 32 ms of tasks that samples interrupted.
static double sizes_of_tasks(uint64_t work_ms, uint64_t other_ms)
{
    struct model *model = script_begin();
    PLAY(model, THREAD, 1, .thread_info = {.began = AT_MS(0), .in_team = true});
    play_cell(model, 1, TASK_CELL,
              (struct arena_site_counters){
                  .count = 100500,
                  .kind = SITE_TASK,
                  .code = USER(0x200),
                  .time = {[STATE_WORK] = MS(work_ms), [STATE_OTHER] = MS(other_ms)}});
    PLAY(model, OCTAVE, 1, .octave = {{.count[1] = 100000, .ticks[1] = MS(100)}, TASK_CELL, true});
    PLAY(model, OCTAVE, 1,
         .octave = {{.first_bucket = duration_bucket(64), .count = {500}, .ticks = {MS(32)}},
                    TASK_CELL,
                    true});
    SCOPED(profile_release) struct profile *profile = script_end(model, 1000);
    double seconds = 0;
    VECTOR_EACH (row, &profile->durations)
        seconds += row->total_s;
    return seconds;
}

UNIT_TEST(the_sizes_of_tasks_lose_as_much_as_samples_took_from_their_work)
{
    for (uint64_t work_ms = 2; work_ms <= 132; work_ms += 10)
        assert_true(fabs(sizes_of_tasks(work_ms, 132 - work_ms) - (double)work_ms / 1e3) < 1e-5);
    assert_seconds(sizes_of_tasks(20, 0), 0.132);
}

UNIT_TEST(phases_nest_and_end_with_their_process)
{
    struct model *model = script_begin();
    PLAY(model, MARK, 0, .mark = {.time = AT_MS(300), .kind = MARK_PHASE_END});
    PLAY(model, MARK, 0, .mark = {.time = AT_MS(200), .kind = MARK_PHASE_BEGIN},
         .strings = {"inner"});
    PLAY(model, MARK, 0, .mark = {.time = AT_MS(100), .kind = MARK_PHASE_BEGIN},
         .strings = {"outer"});
    PLAY(model, MARK, 0, .mark = {.time = AT_MS(400), .kind = MARK_RESUME});
    PLAY(model, MARK, 0, .mark = {.time = AT_MS(250), .kind = MARK_PAUSE});
    SCOPED(profile_release) struct profile *profile = script_end(model, 1000);
    assert_int_equal(profile->phases.count, 3);
    assert_string_equal(profile->phases.items[0].name, "outer");
    assert_seconds(profile->phases.items[0].to_s, 1);
    assert_seconds(profile->phases.items[1].to_s, 0.3);
    assert_seconds(profile->phases.items[2].to_s, 0.4);
}

// Two threads take a lock 100 times a second each, except from second 300 to 400.
UNIT_TEST(a_sites_activity_is_bounded_and_keeps_its_ends_and_its_pause)
{
    struct model *model = script_begin();
    struct arena_site_counters lock = {
        .kind = SITE_LOCK, .code = USER(0x200), .first_used = AT_MS(250)};
    for (uint64_t second = 0; second <= 1000; second++) {
        bool in_use = second > 0 && (second <= 300 || second > 400);
        lock.count += in_use ? 100 : 0;
        for (uint32_t thread = 1; thread <= 2; thread++) {
            lock.last_used = AT_MS(second * 1000) - MS(thread);
            if (in_use)
                play_cell(model, thread, LOCK_CELL, lock);
            PLAY(model, THREAD, thread,
                 .thread_info = {.began = AT_MS(0), .usage.time = AT_MS(second * 1000)});
        }
    }
    SCOPED(profile_release) struct profile *profile = script_end(model, 1100000);
    assert_int_equal(profile->activity.count, 32);
    assert_seconds(profile->activity.items[0].from_s, 0.25);
    assert_seconds(profile->activity.items[31].to_s, 999.999);
    int64_t before = 0, after = 0;
    VECTOR_EACH (row, &profile->activity) {
        assert_true(row->to_s < 300 || row->from_s > 399.999);
        assert_true(row->to_s - row->from_s < 100);
        *(row->to_s < 300 ? &before : &after) += row->count;
    }
    assert_int_equal(before, 60000);
    assert_int_equal(after, 120000);
}

// Mostly small numbers, so that records refer to each other; sometimes times, sometimes anything.
static void scramble(uint64_t *seed, struct record *record)
{
    unsigned char *body = record_body(record);
    size_t size = record_shapes[record->type].body_bytes;
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t choices[] = {0,
                              random_below(seed, 4),
                              random_below(seed, 4) << 32 | random_below(seed, 4),
                              MS(random_below(seed, 300)),
                              AT_MS(random_below(seed, 3000)),
                              random_below(seed, UINT64_MAX),
                              random_below(seed, UINT64_MAX) & 0x0303030303030303};
        memcpy(body + at, &choices[random_below(seed, COUNT_OF(choices))],
               LESSER(size - at, sizeof *choices));
    }
    record_normalize(record);
}

UNIT_TEST(the_sums_hold_whatever_the_records_say)
{
    uint64_t seed = 1;
    size_t rows = 0;
    for (int round = 0; round < 150; round++) {
        struct model *model = script_begin();
        for (int count = 0; count < 600; count++) {
            code_ref frames[] = {USER(random_below(&seed, 4)), random_below(&seed, UINT64_MAX),
                                 CODE_REF_GAP};
            struct record record = {.type = random_below(&seed, RECORD_TYPE_COUNT),
                                    .process = random_below(&seed, 3),
                                    .thread = random_below(&seed, 3),
                                    .frames = frames,
                                    .frame_count = random_below(&seed, 4)};
            scramble(&seed, &record);
            if (record.type == RECORD_CLOCK)
                script_clock(model, (uint64_t)count * 5);
            else
                script_play(model, &record);
        }
        SCOPED(profile_release) struct profile *profile = script_end(model, 3000);
        rows += LESSER(profile->samples.count, profile->off_cpu.count);
    }
    assert_true(rows > 150);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sites_activity_is_bounded_and_keeps_its_ends_and_its_pause),
        cmocka_unit_test(a_parked_worker_waits_until_its_release_and_is_idle_after),
        cmocka_unit_test(open_instances_and_held_locks_end_with_the_run),
        cmocka_unit_test(queueing_after_a_sleep_is_put_where_the_scheduler_saw_it),
        cmocka_unit_test(what_a_ledger_lacks_or_has_too_much_is_made_up_for_and_told),
        cmocka_unit_test(a_runtimes_own_mutex_is_overhead_and_no_site),
        cmocka_unit_test(sched_intervals_tell_when_one_long_interval_slept),
        cmocka_unit_test(a_long_run_keeps_few_snapshots_and_their_shares),
        cmocka_unit_test(the_sizes_of_tasks_lose_as_much_as_samples_took_from_their_work),
        cmocka_unit_test(phases_nest_and_end_with_their_process),
        cmocka_unit_test(the_sums_hold_whatever_the_records_say),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
