// Accounts for workers that exit before their region's opener has finished joining them, as the
// nested teams of libgomp do. The rest of such an instance is in no thread's life, like the time
// before a worker's birth, and is booked with that.
#include "model/rows/build.h"

#include <math.h>

struct team_account {
    double unbooked_s;
    double departures;
};

// How many of the row's threads exited before their process did.
static double exits_of(const struct profile *profile, const struct ledger_row *row)
{
    const struct thread_row *thread = &profile->threads.items[row->thread];
    const struct process_row *process = &profile->processes.items[thread->process];
    // In a process that was cut short or only sampled, time may be missing for other reasons.
    if (!process->complete || process->method == PROCESS_SAMPLED || row->position == 0 ||
        profile->sites.items[row->site].kind != SITE_REGION)
        return 0;
    int64_t exits = thread->earlier_threads + (thread->ended_s < process->ended_s);
    return (double)LESSER(exits, GREATER(row->count, 1));
}

void build_exited_workers(struct build *build)
{
    struct profile *profile = build->profile;
    KEYED(struct team_account) teams = {0};
    VECTOR_EACH (stats, &profile->region_stats)
        KEYED_AT(&teams, stats->site, stats->team_size)->unbooked_s +=
            stats->team_size * stats->elapsed_s;
    VECTOR_EACH (row, &profile->ledger) {
        struct team_account *team =
            KEYED_AT(&teams, profile->sites.items[row->site].region, row->team_size);
        team->unbooked_s -= row->nested_s + row->absent_s;
        for (int state = 0; state < STATE_COUNT; state++)
            team->unbooked_s -= row->time_s[state];
        team->departures += exits_of(profile, row);
    }
    VECTOR_EACH (row, &profile->ledger) {
        double exits = exits_of(profile, row);
        if (exits == 0)
            continue;
        const struct team_account *team = KEYED_AT(&teams, row->site, row->team_size);
        row->after_exit_s = fmax(team->unbooked_s, 0) * exits / team->departures;
        row->absent_s += row->after_exit_s;
    }
    KEYED_DEINIT(&teams);
}
