// Accounts for workers that exit before their region's opener has finished joining them, as the
// nested teams of libgomp do. The rest of such an instance is in no thread's life, like the time
// before a worker's birth, and is booked with that.
#include "model/rows/build.h"

#include <math.h>

struct team_account {
    double unbooked_s;
    double departures;
};

static bool has_departed(const struct profile *profile, const struct ledger_row *row)
{
    const struct thread_row *thread = &profile->threads.items[row->thread];
    const struct process_row *process = &profile->processes.items[thread->process];
    // In a process that was cut short or only sampled, time may be missing for other reasons.
    return process->complete && process->method != PROCESS_SAMPLED && row->position > 0 &&
           profile->sites.items[row->site].kind == SITE_REGION &&
           thread->ended_s < process->ended_s;
}

void build_departures(struct build *build)
{
    struct profile *profile = build->profile;
    KEYED(struct team_account) teams = {0};
    VECTOR_EACH (opening, &profile->openings)
        KEYED_AT(&teams, opening->site, opening->team_size)->unbooked_s +=
            opening->team_size * opening->elapsed_s;
    VECTOR_EACH (row, &profile->ledger) {
        struct team_account *team =
            KEYED_AT(&teams, profile->sites.items[row->site].region, row->team_size);
        team->unbooked_s -= row->nested_s + row->unborn_s;
        for (int state = 0; state < STATE_COUNT; state++)
            team->unbooked_s -= row->time_s[state];
        team->departures += has_departed(profile, row);
    }
    VECTOR_EACH (row, &profile->ledger) {
        if (!has_departed(profile, row))
            continue;
        const struct team_account *team = KEYED_AT(&teams, row->site, row->team_size);
        row->departed_s = fmax(team->unbooked_s, 0) / team->departures;
        row->unborn_s += row->departed_s;
    }
    KEYED_DEINIT(&teams);
}
