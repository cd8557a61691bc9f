#include "query/blame.h"

#include "protocol/sites.h"

// Samples may be stretched this far beyond their margin. If more waiting than that is left over,
// they did not see its cause, and scaling would put it on code that happened to be seen.
static const double MOST_SCALE_UP = 1.25;

enum { MOST_SNAPSHOTS = 1 << 22 };

// Each of these is fitted to its own waiting, so that none is given what samples missed of another.
enum blame_culprit {
    CULPRIT_SERIAL,
    CULPRIT_REGION,
    CULPRIT_NOBODY,
    CULPRIT_PREEMPTED,
    CULPRIT_CRITICAL,
    CULPRIT_LOCK,
    CULPRIT_MUTEX,
    CULPRIT_TURN,
    CULPRIT_COUNT
};

enum activity { WORKS_SERIALLY, WORKS_IN_REGION, IDLES, WAITS_FOR_TEAM, ACTIVITY_COUNT };

// How the number of threads in each activity changes at one snapshot.
struct step {
    int32_t change[ACTIVITY_COUNT];
    int32_t preempted; // In any activity, of SNAPSHOT_WHOLE for each thread.
};

struct blame_account {
    row_id first_thread;
    bool has_ledger;
    double idle_s, team_wait_s;
    VECTOR(struct step) steps;
    struct {
        double waiting_s;
        struct amount sampled;
        double scale;
    } culprits[CULPRIT_COUNT];
};

static struct blame_account *account_of(struct blame_account *accounts,
                                        const struct profile *profile, row_id thread)
{
    return &accounts[profile->threads.items[thread].process];
}

static bool in_region(const struct profile *profile, row_id site)
{
    return site != NO_ID && profile->sites.items[site].level > 0;
}

// A lock's waiters and its holder may have come from different places, but of one kind.
static enum blame_culprit holder_of(const struct profile *profile, row_id site)
{
    switch (site == NO_ID ? SITE_ORDERED : profile->sites.items[site].kind) {
    case SITE_CRITICAL:
        return CULPRIT_CRITICAL;
    case SITE_LOCK:
    case SITE_NEST_LOCK:
        return CULPRIT_LOCK;
    case SITE_MUTEX:
    case SITE_RWLOCK:
    case SITE_SPIN_LOCK:
        return CULPRIT_MUTEX;
    default:
        return CULPRIT_TURN;
    }
}

static void read_ledger(struct blame_account *accounts, const struct profile *profile,
                        enum measure_kind kind)
{
    for (row_id thread = (row_id)profile->threads.count - 1; thread >= 0; thread--)
        account_of(accounts, profile, thread)->first_thread = thread;
    VECTOR_EACH (row, &profile->ledger) {
        struct blame_account *account = account_of(accounts, profile, row->thread);
        row_id process = profile->threads.items[row->thread].process;
        account->has_ledger = profile->processes.items[process].method != PROCESS_SAMPLED;
        account->idle_s += row->time_s[STATE_IDLE];
        account->team_wait_s += row->time_s[STATE_IMBALANCE] + row->time_s[STATE_TASK_WAIT];
        if (kind == MEASURE_LOCK_BLAME)
            account->culprits[holder_of(profile, row->site)].waiting_s += row->time_s[STATE_LOCK];
    }
}

static enum activity activity_of(const struct profile *profile, const struct snapshot_row *snapshot)
{
    switch (snapshot->state) {
    case STATE_WORK:
    case STATE_MPI:
    case STATE_DEVICE:
        return in_region(profile, snapshot->site) ? WORKS_IN_REGION : WORKS_SERIALLY;
    case STATE_IDLE:
        return IDLES;
    case STATE_IMBALANCE:
    case STATE_TASK_WAIT:
        return WAITS_FOR_TEAM;
    default:
        return ACTIVITY_COUNT;
    }
}

static void read_snapshots(struct blame_account *accounts, const struct profile *profile)
{
    VECTOR_EACH (snapshot, &profile->snapshots) {
        enum activity activity = activity_of(profile, snapshot);
        int64_t end = (int64_t)snapshot->first + snapshot->count;
        if (!profile->threads.items[snapshot->thread].in_team || snapshot->first < 0 ||
            snapshot->count <= 0 || end >= MOST_SNAPSHOTS)
            continue;
        struct blame_account *account = account_of(accounts, profile, snapshot->thread);
        while (account->steps.count <= (size_t)end)
            VECTOR_PUSH(&account->steps, (struct step){0});
        account->steps.items[snapshot->first].preempted += snapshot->preempted;
        account->steps.items[end].preempted -= snapshot->preempted;
        if (activity == ACTIVITY_COUNT)
            continue;
        account->steps.items[snapshot->first].change[activity]++;
        account->steps.items[end].change[activity]--;
    }
}

static void share_out(struct blame_account *account, double waiting_s, const double *snapshots,
                      enum blame_culprit unless_seen)
{
    double seen = 0;
    for (enum blame_culprit culprit = 0; culprit < CULPRIT_COUNT; culprit++)
        seen += snapshots[culprit];
    for (enum blame_culprit culprit = 0; culprit < CULPRIT_COUNT; culprit++)
        account->culprits[culprit].waiting_s +=
            waiting_s * (seen > 0 ? snapshots[culprit] / seen : culprit == unless_seen);
}

// While nobody works, a team is held up by any member that has no CPU.
static void count_waiters(double *snapshots, enum blame_culprit culprit, int64_t waiters,
                          int64_t preempted)
{
    double share = culprit == CULPRIT_NOBODY ? fmin((double)preempted / SNAPSHOT_WHOLE, 1) : 0;
    snapshots[CULPRIT_PREEMPTED] += share * (double)waiters;
    snapshots[culprit] += (1 - share) * (double)waiters;
}

// The snapshots say who was working while threads waited.
static void share_out_waiting(struct blame_account *account)
{
    int64_t threads[ACTIVITY_COUNT] = {0}, preempted = 0;
    double idle[CULPRIT_COUNT] = {0}, team[CULPRIT_COUNT] = {0};
    VECTOR_EACH (step, &account->steps) {
        for (int activity = 0; activity < ACTIVITY_COUNT; activity++)
            threads[activity] += step->change[activity];
        enum blame_culprit inside = threads[WORKS_IN_REGION] ? CULPRIT_REGION : CULPRIT_NOBODY;
        preempted += step->preempted;
        count_waiters(idle, threads[WORKS_SERIALLY] ? CULPRIT_SERIAL : inside, threads[IDLES],
                      preempted);
        count_waiters(team, inside, threads[WAITS_FOR_TEAM], preempted);
    }
    share_out(account, account->idle_s, idle, CULPRIT_SERIAL);
    share_out(account, account->team_wait_s, team, CULPRIT_REGION);
}

static const char *label_of_rest(enum blame_culprit culprit)
{
    if (culprit == CULPRIT_SERIAL || culprit == CULPRIT_REGION)
        return LABEL_UNSAMPLED;
    // A lock with waiters and no holder is being handed over, by the runtime.
    return culprit == CULPRIT_PREEMPTED ? LABEL_PREEMPTED_BLAME : LABEL_RUNTIME_BLAME;
}

static void choose_scales(struct estimates *estimates, struct blame_account *account)
{
    for (enum blame_culprit culprit = 0; culprit < CULPRIT_COUNT; culprit++) {
        struct amount sampled = account->culprits[culprit].sampled;
        double waiting_s = account->culprits[culprit].waiting_s;
        double most_s = MOST_SCALE_UP * sampled.value + MARGIN_SIGMAS * sqrt(sampled.variance);
        double explained_s = fmin(waiting_s, most_s);
        account->culprits[culprit].scale = sampled.value > 0 ? explained_s / sampled.value : 0;
        VECTOR_PUSH(&estimates->remainders,
                    (struct remainder){account->first_thread, NO_ID, label_of_rest(culprit),
                                       waiting_s - explained_s});
    }
}

static enum blame_culprit culprit_of(const struct profile *profile, const struct sample_row *sample,
                                     enum measure_kind kind)
{
    if (kind == MEASURE_LOCK_BLAME)
        return holder_of(profile, sample->held_site);
    return in_region(profile, sample->site) ? CULPRIT_REGION : CULPRIT_SERIAL;
}

void blame_fit_to_ledger(struct estimates *estimates, const struct profile *profile,
                         enum measure_kind kind)
{
    SCOPED(free_pointer)
    struct blame_account *accounts = memory_zeroed(profile->processes.count, sizeof *accounts);
    read_ledger(accounts, profile, kind);
    if (kind == MEASURE_IDLE_BLAME)
        read_snapshots(accounts, profile);
    VECTOR_EACH (sample, &profile->samples) {
        double value = estimates->values[sample - profile->samples.items];
        struct blame_account *account = account_of(accounts, profile, sample->thread);
        amount_add(&account->culprits[culprit_of(profile, sample, kind)].sampled,
                   (struct amount){value, estimate_variance(sample, value), 0});
    }
    estimates->measured = false;
    for (struct blame_account *account = accounts; account < accounts + profile->processes.count;
         account++) {
        if (kind == MEASURE_IDLE_BLAME)
            share_out_waiting(account);
        vector_deinit(&account->steps);
        if (account->has_ledger)
            choose_scales(estimates, account);
        estimates->measured |= account->has_ledger;
    }
    VECTOR_EACH (sample, &profile->samples) {
        const struct blame_account *account = account_of(accounts, profile, sample->thread);
        double *value = &estimates->values[sample - profile->samples.items];
        if (account->has_ledger)
            *value *= account->culprits[culprit_of(profile, sample, kind)].scale;
        estimates->measured |= *value > 0;
    }
}
