// Takes and releases locks on simulated threads, whose true waits and holds are known.
#include "agent/ledger/locks.h"
#include "simulation.h"

static void take(struct agent_thread *thread, struct site_counters *site, uint64_t lock,
                 enum lock_hint hint, uint64_t wait)
{
    struct throttled_call call = lock_wait_begin(thread, site, lock, hint);
    simulation_compute(thread, wait);
    lock_acquired(thread, call, lock);
}

static void release(struct agent_thread *thread, uint64_t lock)
{
    if (!lock_release_untimed(thread, lock) && !lock_release(thread, lock))
        lock_release_elsewhere(thread, lock);
}

static bool holds(const struct agent_thread *thread, uint64_t lock)
{
    for (int at = 0; at < thread->shared.position.held_count; at++)
        if (thread->shared.position.held[at].lock == lock)
            return true;
    return false;
}

UNIT_TEST(holds_end_in_any_order_and_on_any_thread)
{
    enum { THREADS = 3, LOCKS = 12 };
    for (uint64_t round = 0; round < 20; round++) {
        uint64_t seed = round << 32;
        simulation_begin(0);
        struct agent_thread *threads[THREADS];
        for (int at = 0; at < THREADS; at++)
            threads[at] = simulation_add_thread(false);
        struct {
            uint64_t count, waited, held;
        } truth[THREADS][LOCKS] = {0};
        uint64_t holder[LOCKS] = {0}, since[LOCKS] = {0};

        for (int step = 0; step < 1000; step++) {
            uint64_t lock = random_below(&seed, LOCKS), actor = random_below(&seed, THREADS);
            simulation_compute(NULL, 20 * MICROSECOND);
            if (since[lock]) {
                release(threads[actor], lock + 1);
                truth[holder[lock]][lock].held += simulation_now() - since[lock];
                since[lock] = 0;
            } else {
                uint64_t wait = random_below(&seed, MILLISECOND);
                take(threads[actor], simulation_site(threads[actor], SITE_LOCK, (int)lock),
                     lock + 1, LOCK_TAKEN, wait);
                truth[actor][lock].count++;
                truth[actor][lock].waited += wait;
                holder[lock] = actor;
                since[lock] = simulation_now();
            }
            for (uint64_t at = 0; at < THREADS; at++)
                assert_int_equal(holds(threads[at], lock + 1), since[lock] && holder[lock] == at);
        }
        for (int at = 0; at < THREADS; at++) {
            simulation_end_thread(threads[at]);
            for (int lock = 0; lock < LOCKS; lock++) {
                const struct site_counters *site = simulation_site(threads[at], SITE_LOCK, lock);
                assert_int_equal(site->shared.count, truth[at][lock].count);
                assert_int_equal(site->shared.time[STATE_LOCK], truth[at][lock].waited);
                assert_int_equal(site->shared.held, truth[at][lock].held);
                assert_int_equal(site->shared.untimed, 0);
            }
        }
    }
}

UNIT_TEST(a_nest_lock_is_held_once)
{
    simulation_begin(0);
    struct agent_thread *thread = simulation_add_thread(false);
    struct site_counters *site = simulation_site(thread, SITE_NEST_LOCK, 0);
    for (int depth = 0; depth < 3; depth++)
        take(thread, site, 1, LOCK_FREE, 0);
    for (int depth = 0; depth < 3; depth++) {
        simulation_compute(thread, MILLISECOND);
        release(thread, 1);
    }
    assert_int_equal(site->shared.count, 3);
    assert_int_equal(site->shared.held, 3 * MILLISECOND);
}

UNIT_TEST(a_wait_for_a_taken_lock_does_not_stand_in_for_free_ones)
{
    enum { CALLS = 200000, FREE = 10, HOLD = 100, WAIT = 5 * MICROSECOND };
    simulation_begin(20);
    struct agent_thread *thread = simulation_add_thread(false);
    struct site_counters *site = simulation_site(thread, SITE_LOCK, 0);
    uint64_t seed = 0, waited = 0;
    for (int call = 0; call < CALLS; call++) {
        bool taken = random_below(&seed, 3000) == 0;
        waited += taken ? WAIT : 0;
        take(thread, site, 1, taken ? LOCK_TAKEN : LOCK_FREE, taken ? WAIT : FREE);
        simulation_compute(thread, HOLD);
        release(thread, 1);
        simulation_compute(thread, 3 * HOLD);
    }
    simulation_end_thread(thread);
    assert_int_equal(site->shared.count, CALLS);
    assert_true(site->shared.untimed > CALLS * 8 / 10);
    assert_int_equal(site->shared.time[STATE_LOCK], waited);
    assert_near(site->shared.held, (uint64_t)CALLS * HOLD, CALLS * HOLD / 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(holds_end_in_any_order_and_on_any_thread),
        cmocka_unit_test(a_nest_lock_is_held_once),
        cmocka_unit_test(a_wait_for_a_taken_lock_does_not_stand_in_for_free_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
