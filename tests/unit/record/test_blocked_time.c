// Looks at a simulated thread that alternates two sleeps, with a stream that only sums samples.
#include "base/hash.h"
#include "record/watch/blocked_time.h"
#include "support/unit.h"

#include <math.h>

enum { US = 1000, MS = 1000 * US };

struct rhythm {
    uint64_t sleeps[2], work; // Work follows each sleep.
};

struct tally {
    struct stream stream;
    struct rhythm rhythm;
    uint64_t blocked_ns[2];
};

static uint64_t cycle_of(const struct rhythm *rhythm)
{
    return rhythm->sleeps[0] + rhythm->sleeps[1] + 2 * rhythm->work;
}

void stream_emit(struct stream *stream, const struct record *record)
{
    struct tally *tally = (struct tally *)stream;
    bool second = record->sample.time % cycle_of(&tally->rhythm) >= tally->rhythm.sleeps[0];
    tally->blocked_ns[second] += record->sample.weight;
}

void stream_warn(struct stream *stream, uint32_t process, enum warning warning, const char *format,
                 ...)
{
    (void)stream, (void)format;
    fail_msg("warning %s about process %u", warning_list[warning].code, process);
}

static void read_thread(const struct rhythm *rhythm, uint64_t now, struct watched_thread *thread)
{
    uint64_t cycles = now / cycle_of(rhythm), left = now % cycle_of(rhythm);
    thread->usage = (struct thread_usage){.time = now, .cpu_ns = cycles * 2 * rhythm->work};
    thread->usage.voluntary_switches =
        (int64_t)(2 * cycles) + 1 + (left >= rhythm->sleeps[0] + rhythm->work);
    thread->times.slices = 1 + 2 * cycles;
    for (int at = 0; !(thread->times.blocked = left < rhythm->sleeps[at]); at++) {
        left -= rhythm->sleeps[at];
        thread->times.slices++;
        thread->usage.cpu_ns += LESSER(left, rhythm->work);
        if (left < rhythm->work)
            return;
        left -= rhythm->work;
    }
}

// Gives the greater error of the two sleeps' totals, as a share of all blocked time.
static double error_of(struct rhythm rhythm, uint64_t cycles, uint64_t period)
{
    struct tally tally = {.rhythm = rhythm};
    struct run_clock clock = {.ticks_per_ns = 1};
    struct watch_context context = {.stream = &tally.stream, .clock = &clock};
    struct watched_process process = {.context = &context, .stacks_forbidden = true};
    struct arena_thread shared = {0};
    struct watched_thread thread = {.shared = &shared, .serial = 1};
    uint64_t end = cycles * cycle_of(&rhythm) - 1;
    for (uint64_t now = 1, reviewed = 0; now < end; now += period / 2 + hash_mix(now) % period) {
        read_thread(&rhythm, now, &thread);
        blocked_time_poll(&process, &thread);
        if (now - reviewed < 400 * MS)
            continue;
        blocked_time_review(&process, &thread);
        reviewed = now;
    }
    read_thread(&rhythm, end, &thread);
    blocked_time_close(&process, &thread);
    double worst = 0;
    for (int at = 0; at < 2; at++) {
        double error = fabs((double)tally.blocked_ns[at] - (double)(cycles * rhythm.sleeps[at]));
        worst = GREATER(worst, error / (double)(cycles * (rhythm.sleeps[0] + rhythm.sleeps[1])));
    }
    return worst;
}

UNIT_TEST(long_blocks_are_right_to_within_a_poll)
{
    struct rhythm rhythm = {{300 * MS, 900 * MS}, 40 * MS};
    assert_in_range(1000 * error_of(rhythm, 1, 6 * MS), 0, 5);
}

UNIT_TEST(short_blocks_that_are_missed_do_not_go_to_longer_ones)
{
    const struct rhythm rhythms[] = {{{2 * MS, 6 * MS}, 2 * MS},
                                     {{2 * MS, 6 * MS}, 0},
                                     {{300 * US, 6 * MS}, MS},
                                     {{MS, 30 * MS}, MS}};
    for (size_t at = 0; at < COUNT_OF(rhythms); at++)
        for (uint64_t period = MS; period <= 6 * MS; period += MS)
            assert_in_range(1000 * error_of(rhythms[at], 50000, period), 0, 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(long_blocks_are_right_to_within_a_poll),
        cmocka_unit_test(short_blocks_that_are_missed_do_not_go_to_longer_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
