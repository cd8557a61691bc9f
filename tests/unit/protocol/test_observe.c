// Whom a sample finds waiting for its thread.
#include "protocol/observe.h"
#include "support/unit.h"

enum { DELAY = 1000, WIDEST_TEAM = 256 };

static struct scene {
    struct arena_process process;
    struct arena_team team;
    struct arena_thread worker, waiter, others[WIDEST_TEAM];
} scene;

#define REF(member) ((arena_ref)offsetof(struct scene, member))

static float waiters_seen(uint64_t working_since, uint64_t waiting_since, uint64_t now)
{
    scene.process.thread_records = 2;
    scene.process.listed_threads[0] = REF(worker);
    scene.process.listed_threads[1] = REF(waiter);
    scene.process.event_cost = 10 * DELAY;
    scene.team.opener = REF(worker);
    scene.worker.use = scene.waiter.use = THREAD_LIVE;
    scene.worker.in_team = true;
    scene.worker.position.instance.team = scene.waiter.position.instance.team = REF(team);
    scene.worker.position.state = STATE_WORK;
    scene.worker.position.since = working_since;
    scene.waiter.position.state = STATE_IMBALANCE;
    scene.waiter.position.since = waiting_since;
    struct arena_sample sample = {.time = now};
    observe_thread(&(struct arena){.base = (char *)&scene, .size = sizeof scene}, &scene.worker,
                   &sample);
    return sample.idle_waiters;
}

UNIT_TEST(a_wait_that_began_while_the_signal_was_on_its_way_is_not_blamed)
{
    // This sample comes soonest after a transition, and so shows how long a signal takes.
    assert_true(waiters_seen(5000, 4000, 5000 + DELAY) == 1);
    uint64_t now = 100000;
    assert_true(waiters_seen(5000, now - DELAY / 2, now) == 0);
    assert_true(waiters_seen(5000, now + 1, now) == 0);
    assert_true(waiters_seen(5000, now - 2 * DELAY, now) == 0.5);
    assert_true(waiters_seen(5000, now - 4 * DELAY, now) == 1);
}

// The first `working` threads of a team work, and the rest wait. Gives the sum of the workers'
// blame, as an average over many instants.
static double blame_in_team(unsigned size, unsigned working)
{
    enum { INSTANTS = 400 };
    scene.process.thread_records = size;
    scene.team.opener = REF(others[0]);
    for (unsigned at = 0; at < size; at++) {
        struct arena_thread *thread = &scene.others[at];
        scene.process.listed_threads[at] = REF(others) + at * sizeof *thread;
        thread->use = THREAD_LIVE;
        thread->in_team = true;
        thread->position.instance.team = REF(team);
        thread->position.state = at < working ? STATE_WORK : STATE_IMBALANCE;
    }
    double sum = 0;
    for (unsigned at = 0; at < INSTANTS * working; at++) {
        struct arena_sample sample = {.time = 1000000 + at};
        observe_thread(&(struct arena){.base = (char *)&scene, .size = sizeof scene},
                       &scene.others[at % working], &sample);
        sum += sample.idle_waiters;
    }
    return sum / INSTANTS;
}

UNIT_TEST(the_workers_blame_sums_to_the_waiters_in_teams_of_any_width)
{
    for (unsigned size = 2; size <= WIDEST_TEAM; size *= 2) {
        for (unsigned working = 1; working < size; working *= 2) {
            double ratio = blame_in_team(size, working) / (size - working);
            // A census of a quarter of the threads can miss the few others that work.
            bool may_miss = size > 64 && working > 1 && working < 16;
            double allowed = size <= 16 || working == 1 ? 0.01 : may_miss ? 1 : 0.2;
            if (ratio < 1 - LESSER(allowed, 0.2) || ratio > 1 + allowed)
                fail_msg("%u of %u at work get %.2f times the waiting", working, size, ratio);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wait_that_began_while_the_signal_was_on_its_way_is_not_blamed),
        cmocka_unit_test(the_workers_blame_sums_to_the_waiters_in_teams_of_any_width),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
