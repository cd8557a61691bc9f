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

// Gives the thousandths of a CPU that polls take in the second half of a run, if each finds the
// same.
static double polling_share(uint64_t cost, unsigned new_blocks, uint64_t seconds)
{
    struct poll_schedule schedule = {0};
    struct watch_context found = {.new_blocks = new_blocks};
    uint64_t end = seconds * 1000 * MS, spent = 0;
    for (uint64_t now = 0; now < end; now = schedule.next_poll) {
        poll_schedule_after_poll(&schedule, now, cost, &found);
        spent += now >= end / 2 ? cost : 0;
    }
    return 1000.0 * (double)spent / ((double)end / 2);
}

UNIT_TEST(polls_keep_to_their_budget_however_wide_the_team)
{
    for (uint64_t cost = MS / 20; cost <= 50 * MS; cost *= 10) {
        assert_in_range(10 * polling_share(cost, 0, 10000), 11, 14);
        assert_in_range(10 * polling_share(cost, 1, 10000), 30, 37);
    }
}

UNIT_TEST(the_first_blocks_are_polled_closely)
{
    assert_in_range(polling_share(MS / 10, 1, 2), 36, 44);
    assert_in_range(polling_share(MS / 10, 1, 20), 2, 4);
}

UNIT_TEST(a_filling_ring_is_drained_sooner)
{
    struct poll_schedule schedule = {.rate_hz = 200, .last_drain = 1000ULL * MS};
    poll_schedule_after_drain(&schedule, 1040ULL * MS,
                              &(struct watch_context){.fullest_ring = 0.5});
    assert_int_equal(schedule.next_drain, 1060ULL * MS);
    poll_schedule_after_drain(&schedule, 1060ULL * MS, &(struct watch_context){0});
    assert_int_equal(schedule.next_drain, 1435ULL * MS);
}

UNIT_TEST(an_empty_ring_is_drained_before_a_burst_of_work_can_fill_it)
{
    for (uint32_t rate_hz = 200; rate_hz <= 10000; rate_hz *= 2) {
        struct poll_schedule schedule = {.rate_hz = rate_hz};
        poll_schedule_after_drain(&schedule, 1000ULL * MS, &(struct watch_context){0});
        uint64_t samples = (schedule.next_drain - 1000ULL * MS) * rate_hz / (1000ULL * MS);
        assert_in_range(samples * sizeof(struct arena_registers), SAMPLE_RING_BYTES / 4,
                        SAMPLE_RING_BYTES / 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_list_that_loops_ends_soon_after_all_its_records),
        cmocka_unit_test(a_string_ends_with_the_arena),
        cmocka_unit_test(polls_keep_to_their_budget_however_wide_the_team),
        cmocka_unit_test(the_first_blocks_are_polled_closely),
        cmocka_unit_test(a_filling_ring_is_drained_sooner),
        cmocka_unit_test(an_empty_ring_is_drained_before_a_burst_of_work_can_fill_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
