#include "agent/ledger/calibration.h"

#include "agent/ledger/tasks.h"

// Each figure is the least of several rounds, so that an interrupt does not count.
enum { ROUNDS = 6, CALLS = 32, INTERVALS = 2 * CALLS };

// Cells that are never published.
struct scratch {
    struct site_counters home, site;
    struct task_detail detail;
};

static void begin_round(struct agent_thread *self, struct scratch *scratch)
{
    // Tasks that tasks create are always timed, and are where the agent's cost matters most.
    scratch->home.shared = scratch->site.shared = (struct arena_site_counters){.kind = SITE_TASK};
    scratch->site.throttle = (struct timing_throttle){0};
    scratch->site.task = &scratch->detail;
    ledger_relabel(self, (struct charge_target){&scratch->home, STATE_WORK});
    self->shared.position.since = agent_now();
}

// Each task makes two intervals of work and two inside the creating call.
static void run_empty_tasks(struct agent_thread *self, struct site_counters *site)
{
    for (int call = 0; call < CALLS; call++) {
        struct task_creation creation = task_creation_begin(self, site, CREATION_PLAIN);
        struct task_run run;
        task_run_begin(self, &run, site, NULL);
        task_run_end(self, &run, true, 0);
        task_creation_end(self, creation);
    }
}

// The sum of what empty calls read when each ends a run of untimed ones.
static uint64_t time_empty_stand_ins(struct agent_thread *self, struct site_counters *site)
{
    uint64_t ticks = 0;
    for (int call = 0; call < CALLS; call++) {
        site->throttle = (struct timing_throttle){.granted = 1};
        throttled_end(self, throttled_begin(self, site, STATE_SCHEDULING), STATE_SCHEDULING);
        ticks += site->throttle.stand_in;
    }
    return ticks;
}

void ledger_calibrate(struct agent_thread *self)
{
    // No interval is to be reported meanwhile, and nothing taken out of any.
    ledger_scale = (struct ledger_scale){
        .microsecond = GREATER(agent.session->ticks_per_second / 1000000, 1),
        .long_interval = UINT64_MAX,
    };
    self->ledger.next_snapshot = UINT64_MAX;

    struct scratch scratch = {0};
    const uint64_t *home = scratch.home.shared.time, *site = scratch.site.shared.time;
    uint64_t in_work = UINT64_MAX, in_calls = UINT64_MAX, drained = UINT64_MAX;
    for (int round = 0; round < ROUNDS; round++) {
        begin_round(self, &scratch);
        run_empty_tasks(self, &scratch.site);
        in_work = LESSER(in_work, home[STATE_WORK] + site[STATE_WORK]);
        in_calls = LESSER(in_calls, site[STATE_TASKING]);

        drained = LESSER(drained, time_empty_stand_ins(self, &scratch.site));
    }
    ledger_scale.long_interval = agent.session->snapshots.period;
    ledger_scale.follows_ticks = agent.session->kernel_is_unsampled;
    ledger_scale.cost_in_work = in_work / INTERVALS;
    ledger_scale.cost_in_call = in_calls / INTERVALS;
    ledger_scale.drained_call = drained / CALLS;
    agent.process->event_cost = (uint32_t)GREATER((in_work + in_calls) * 1000 / INTERVALS / 2, 1);
}
