#include "base/memory.h"
#include "record/watch/arena_reading.h"
#include "record/watch/poll_schedule.h"
#include "support/unit.h"

#include <string.h>

enum { MS = 1000000, MARKS = 40 };

static arena_ref mark_ref(unsigned number)
{
    return (number + 1) * sizeof(struct arena_mark);
}

UNIT_TEST(a_list_that_loops_ends_soon_after_all_its_records)
{
    struct arena_mark marks[MARKS + 1];
    struct arena arena = {(char *)marks, sizeof marks};
    for (unsigned length = 1; length <= MARKS; length++) {
        for (unsigned back_to = 0; back_to < length; back_to++) {
            for (unsigned at = 0; at < length; at++)
                marks[at + 1] = (struct arena_mark){.next = mark_ref(at + 1), .kind = at};
            marks[length].next = mark_ref(back_to);
            uint64_t visited = 0, steps = 0;
            ARENA_EACH (const struct arena_mark, mark, &arena, mark_ref(0), 0) {
                visited |= 1ULL << mark->kind;
                assert_true(++steps <= 3 * length);
            }
            assert_int_equal(visited, (1ULL << length) - 1);
        }
    }
}

UNIT_TEST(a_string_ends_with_the_arena)
{
    SCOPED(free_pointer) char *bytes = memory_zeroed(8, 1);
    memset(bytes, 'x', 8);
    struct arena arena = {bytes, 8};
    SCOPED(free_pointer) char *last = arena_string(&arena, 5);
    SCOPED(free_pointer) char *beyond = arena_string(&arena, 8);
    SCOPED(free_pointer) char *command = arena_command(&arena, 5, 4);
    assert_string_equal(last, "xxx");
    assert_string_equal(beyond, "");
    assert_string_equal(command, "");
}

// Gives the number of polls in the last second of a run in which each finds the same.
static unsigned polls_a_second(uint64_t cost, struct watch_context found, uint64_t seconds)
{
    struct poll_schedule schedule = {0};
    unsigned polls = 0;
    for (uint64_t now = 0; now < seconds * 1000 * MS; now = schedule.next_poll) {
        poll_schedule_after_drain(&schedule, now, &found);
        poll_schedule_after_poll(&schedule, now, cost, &found);
        assert_in_range(schedule.next_poll - now, 1, 400 * MS);
        assert_int_equal(poll_schedule_next_waking(&schedule), schedule.next_poll);
        polls += now >= (seconds - 1) * 1000 * MS;
    }
    return polls;
}

UNIT_TEST(polls_follow_blocking_and_keep_to_their_budget)
{
    struct watch_context quiet = {.spare_cpus = 1}, lively = {.work_blocked = true};
    assert_in_range(polls_a_second(MS / 20, quiet, 10), 20, 30);
    assert_in_range(polls_a_second(MS / 20, lively, 10), 150, 185);
    assert_in_range(polls_a_second(MS, lively, 10), 16, 24);
    assert_in_range(polls_a_second(50 * MS, quiet, 10), 2, 7);
}

UNIT_TEST(polls_are_rarer_when_each_takes_a_cpu_from_the_program)
{
    assert_in_range(polls_a_second(MS / 10, (struct watch_context){.spare_cpus = 1}, 10), 13, 21);
    assert_in_range(polls_a_second(MS / 10, (struct watch_context){.spare_cpus = 0}, 20), 4, 9);
    assert_in_range(polls_a_second(MS / 10, (struct watch_context){.spare_cpus = 0}, 3), 13, 21);
}

UNIT_TEST(short_sleeps_are_polled_closely_until_there_are_plenty)
{
    struct watch_context napping = {.work_blocked = true, .work_asleep = true};
    assert_in_range(polls_a_second(MS / 20, napping, 2), 900, 1100);
    assert_in_range(polls_a_second(MS / 20, napping, 100), 150, 185);
}

UNIT_TEST(a_filling_ring_is_drained_sooner)
{
    struct poll_schedule schedule = {.last_drain = 1000ULL * MS};
    poll_schedule_after_drain(&schedule, 1040ULL * MS,
                              &(struct watch_context){.fullest_ring = 0.5});
    assert_int_equal(schedule.next_drain, 1060ULL * MS);
    poll_schedule_after_drain(&schedule, 1060ULL * MS, &(struct watch_context){0});
    assert_int_equal(schedule.next_drain, 1435ULL * MS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_list_that_loops_ends_soon_after_all_its_records),
        cmocka_unit_test(a_string_ends_with_the_arena),
        cmocka_unit_test(polls_follow_blocking_and_keep_to_their_budget),
        cmocka_unit_test(polls_are_rarer_when_each_takes_a_cpu_from_the_program),
        cmocka_unit_test(short_sleeps_are_polled_closely_until_there_are_plenty),
        cmocka_unit_test(a_filling_ring_is_drained_sooner),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
