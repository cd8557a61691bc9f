#include "analysis/ledger/account.h"

#include <math.h>

void account_add(struct account *sum, const struct account *part, double factor)
{
    for (int state = 0; state < STATE_COUNT; state++) {
        sum->time_s[state] += factor * part->time_s[state];
        sum->preempted_s[state] += factor * part->preempted_s[state];
        sum->blocked_s[state] += factor * part->blocked_s[state];
        sum->machine_wait_s[state] += factor * part->machine_wait_s[state];
    }
}

double account_share(const struct account_totals *totals, double time_s)
{
    return time_s / totals->time_s;
}

double account_lost_to_machine(const struct account *account, enum thread_state state)
{
    // A thread that would wait anyway loses nothing by being preempted.
    return thread_states[state].group == GROUP_WAIT ? account->machine_wait_s[state]
                                                    : account->preempted_s[state];
}

static void add_state(struct account_totals *totals, const struct account *account,
                      enum thread_state state)
{
    double time_s = account->time_s[state], blocked_s = account->blocked_s[state];
    double on_cpu_s = time_s - account->preempted_s[state] - blocked_s;
    if (on_cpu_s < 0)
        on_cpu_s = 0;
    totals->time_s += time_s;
    totals->on_cpu_s += on_cpu_s;
    totals->preempted_s += account->preempted_s[state];
    totals->blocked_s += blocked_s;
    totals->machine_wait_s += account->machine_wait_s[state];
    if (thread_states[state].group == GROUP_OVERHEAD)
        totals->overhead_s += time_s;
    if (thread_states[state].group == GROUP_WAIT) {
        totals->wait_s += time_s;
        totals->spin_s += on_cpu_s;
        totals->sleep_s += blocked_s;
    }
}

struct account_totals account_totals_of(const struct account *account)
{
    struct account_totals totals = {.worst_loss = STATE_OTHER};
    for (int state = 0; state < STATE_COUNT; state++) {
        add_state(&totals, account, state);
        if (state_is_loss(state) && account->time_s[state] > account->time_s[totals.worst_loss])
            totals.worst_loss = state;
    }
    enum thread_state worst = totals.worst_loss;
    totals.lost_to_machine = account_lost_to_machine(account, worst) > account->time_s[worst] / 2;
    return totals;
}

struct account_totals account_totals_in(const struct account *account, enum thread_state state)
{
    struct account_totals totals = {.worst_loss = state};
    add_state(&totals, account, state);
    return totals;
}
