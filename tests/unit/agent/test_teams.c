// Plays regions on simulated threads, whose true time in each state is known.
#include "agent/ledger/region_stats.h"
#include "agent/ledger/tasks.h"
#include "agent/ledger/teams.h"
#include "simulation.h"

enum { MOST_THREADS = 20 }; // More than a team keeps inline.

static const char region_code;
static const struct fork_order order = {.site = {.address = &region_code, .outlined = true}};

struct member {
    struct agent_thread *thread;
    enum thread_state state;
    uint64_t truth[STATE_COUNT];
};

// Some steps are long enough to take the ledger's slow path.
static void pass_time(struct member *members, uint64_t *seed)
{
    uint64_t ticks = 1 + random_below(seed, random_below(seed, 10) ? MICROSECOND : MILLISECOND);
    simulation_compute(NULL, ticks);
    for (int at = 0; at < MOST_THREADS; at++)
        members[at].truth[members[at].state] += ticks;
}

static void play_region(struct member *members, unsigned size, uint64_t *seed)
{
    struct posting *posting = team_fork(members[0].thread, &order);
    for (unsigned at = 0; at < size; at++)
        members[at].state = STATE_CREATION;
    for (unsigned left = 2 * size; left > 0;) {
        unsigned at = (unsigned)random_below(seed, size);
        if (members[at].state == STATE_IMBALANCE)
            continue;
        pass_time(members, seed);
        if (members[at].state == STATE_CREATION) {
            team_join(members[at].thread, posting, at, size);
            members[at].state = STATE_WORK;
        } else {
            team_arrive(members[at].thread);
            members[at].state = STATE_IMBALANCE;
        }
        left--;
    }
    pass_time(members, seed);
    agent_thread = members[0].thread;
    team_close(members[0].thread, posting->team);
    for (unsigned at = 0; at < size; at++)
        members[at].state = at == 0 ? STATE_WORK : STATE_IDLE;
}

UNIT_TEST(every_state_is_exact_while_a_team_changes_its_size)
{
    enum { INSTANCES = 60 };
    for (uint64_t round = 0; round < 20; round++) {
        uint64_t seed = round << 32, parallel = 0;
        simulation_begin(0);
        struct member members[MOST_THREADS];
        for (int at = 0; at < MOST_THREADS; at++)
            members[at] = (struct member){.thread = simulation_add_thread(at > 0),
                                          .state = at > 0 ? STATE_IDLE : STATE_WORK};
        for (int instance = 0; instance < INSTANCES; instance++) {
            pass_time(members, &seed);
            uint64_t began = simulation_now();
            play_region(members, 1 + (unsigned)random_below(&seed, MOST_THREADS), &seed);
            parallel += simulation_now() - began;
        }
        pass_time(members, &seed);

        for (int at = 0; at < MOST_THREADS; at++) {
            simulation_end_thread(members[at].thread);
            for (int state = 0; state < STATE_COUNT; state++)
                assert_int_equal(simulation_time_in(members[at].thread, state),
                                 members[at].truth[state]);
        }
        const struct arena_region_stats *stats =
            agent_record(members[0].thread->shared.region_stats);
        uint64_t count = 0, elapsed = 0;
        for (; stats; stats = agent_record(stats->next)) {
            count += stats->count;
            elapsed += stats->elapsed;
        }
        assert_int_equal(count, INSTANCES);
        assert_int_equal(elapsed, parallel);
    }
}

// Runs a random tree of tasks below the running one, and returns the length of its longest chain.
static uint64_t run_tree(struct agent_thread *thread, int depth, uint64_t *work, uint64_t *seed)
{
    struct site_counters *site = simulation_site(thread, SITE_TASK, 0);
    uint64_t own = 0, longest = 0;
    for (uint64_t children = depth ? random_below(seed, 4) : 0;; children--) {
        uint64_t ticks = random_below(seed, MILLISECOND);
        simulation_compute(thread, ticks);
        own += ticks;
        if (children == 0)
            break;
        struct task_run run;
        struct task_creation creation = task_creation_begin(thread, site, CREATION_PLAIN);
        task_run_begin(thread, &run, site, span_task_create(thread, 1));
        uint64_t chain = own + run_tree(thread, depth - 1, work, seed);
        task_run_end(thread, &run, true, 0);
        task_creation_end(thread, creation);
        longest = GREATER(longest, chain);
    }
    ledger_move(thread, ledger_enter(thread, site, STATE_TASK_WAIT));
    span_taskwait_end(thread);
    *work += own;
    return GREATER(longest, own);
}

UNIT_TEST(the_span_of_a_random_tree_of_tasks_is_its_longest_chain)
{
    for (uint64_t round = 0; round < 50; round++) {
        uint64_t seed = round << 32, work = 0;
        simulation_begin(0);
        agent.session->follow_span = true;
        struct agent_thread *thread = agent_thread = simulation_add_thread(false);
        struct posting *posting = team_fork(thread, &order);
        team_join(thread, posting, 0, 1);
        uint64_t span = run_tree(thread, 5, &work, &seed);
        team_arrive(thread);
        team_close(thread, posting->team);
        simulation_end_thread(thread);

        const struct arena_region_stats *stats = agent_record(thread->shared.region_stats);
        assert_int_equal(stats->span, span);
        assert_int_equal(stats->span_work, work);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_state_is_exact_while_a_team_changes_its_size),
        cmocka_unit_test(the_span_of_a_random_tree_of_tasks_is_its_longest_chain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
