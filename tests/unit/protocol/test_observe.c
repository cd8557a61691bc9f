// Whom a sample finds waiting for its thread.
#include "protocol/observe.h"
#include "support/unit.h"

enum { DELAY = 1000 };

static struct scene {
    struct arena_process process;
    struct arena_team team;
    struct arena_thread worker, waiter;
} scene;

#define REF(member) ((arena_ref)offsetof(struct scene, member))

static float waiters_seen(uint64_t working_since, uint64_t waiting_since, uint64_t now)
{
    scene.process.threads = REF(worker);
    scene.process.event_cost = 10 * DELAY;
    scene.team.opener = REF(worker);
    scene.worker.next = REF(waiter);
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wait_that_began_while_the_signal_was_on_its_way_is_not_blamed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
