// Gives the wait at a barrier to the constructs that caused it, which after `nowait` need not
// include the one that the barrier belongs to.
//
// The totals of each thread show two parts in the wait. The steady part is what the others wait
// beyond the thread that waits least. It goes to the constructs in which that thread worked longer
// than the mean, as far as they explain it; a lock, an MPI call or a late start may explain the
// rest, which stays where it is. The other part is what all threads wait alike, because a different
// one comes last each time. It goes to the construct with most work.
#include "model/rows/barriers.h"

#include <math.h>

// A construct that caused less of the wait than this is left out, so that the usual barrier keeps
// one cause and exact figures.
static const double LEAST_SHARE = 0.1;
// Dividing a wait that is a smaller share of the work before it makes no figure an estimate.
static const double NOTABLE_WAIT = 0.02;

struct waits {
    double all, steady; // Ticks of all threads together.
    int32_t slowest;    // The position that waits least.
};

static struct waits measure_waits(const struct model *model, const struct barrier *barrier)
{
    SCOPED(free_pointer) double *ticks = memory_zeroed(barrier->team_size, sizeof *ticks);
    struct waits waits = {0};
    VECTOR_EACH (id, &barrier->arrivals) {
        const struct arena_site_counters *account = &model->cells.items[*id].account;
        ticks[account->position] += (double)account->time[STATE_IMBALANCE];
        waits.all += (double)account->time[STATE_IMBALANCE];
    }
    for (int32_t position = 0; position < barrier->team_size; position++)
        if (ticks[position] < ticks[waits.slowest])
            waits.slowest = position;
    waits.steady = waits.all - barrier->team_size * ticks[waits.slowest];
    return waits;
}

static double total_of(const struct barrier *barrier, const struct barrier_work *work)
{
    double ticks = 0;
    for (int32_t position = 0; position < barrier->team_size; position++)
        ticks += work->ticks[position];
    return ticks;
}

// The thread time that the team waits if one position is as far behind as it is in this work.
static double wait_from(const struct barrier *barrier, const struct barrier_work *work,
                        int32_t position)
{
    return barrier->team_size * work->ticks[position] - total_of(barrier, work);
}

// Code between constructs makes no construct's own barrier vary, unless it does so steadily.
static row_id heaviest_site(const struct build *build, const struct barrier *barrier)
{
    row_id site = barrier->site, own = barrier_own_site(build, barrier);
    double most = 0;
    VECTOR_EACH (work, &barrier->work) {
        if ((work->site != own || own == barrier->site) && total_of(barrier, work) > most) {
            most = total_of(barrier, work);
            site = work->site;
        }
    }
    return site;
}

// How much of the steady wait this work caused, unless that could be an error of sampling.
static double clear_wait_from(const struct barrier *barrier, const struct barrier_work *work,
                              int32_t slowest)
{
    double sampled = 0, wait = wait_from(barrier, work, slowest);
    VECTOR_EACH (other, &barrier->work)
        sampled += other->margin > 0 ? other->ticks[slowest] : 0;
    return wait > (barrier->team_size - 1) * work->margin * sampled ? wait : 0;
}

static struct division find_causes(const struct build *build, const struct barrier *barrier,
                                   struct waits waits)
{
    double net = 0, clear = 0;
    VECTOR_EACH (work, &barrier->work) {
        net += wait_from(barrier, work, waits.slowest);
        clear += clear_wait_from(barrier, work, waits.slowest);
    }
    double explained = fmin(fmax(net, 0), waits.steady);
    struct division causes = {0};
    division_add(&causes, barrier->site, waits.steady - explained);
    division_add(&causes, heaviest_site(build, barrier),
                 waits.all - waits.steady + (clear > 0 ? 0 : explained));
    VECTOR_EACH (work, &barrier->work)
        if (clear > 0)
            division_add(&causes, work->site,
                         explained * clear_wait_from(barrier, work, waits.slowest) / clear);
    return causes;
}

static void drop_small_causes(struct division *causes, double all)
{
    double most = 0;
    VECTOR_EACH (cause, &causes->portions)
        most = fmax(most, cause->share);
    size_t kept = 0;
    VECTOR_EACH (cause, &causes->portions)
        if (cause->share >= fmin(LEAST_SHARE * all, most / 2))
            causes->portions.items[kept++] = *cause;
    causes->portions.count = kept;
}

void barrier_divide_wait(struct build *build, const struct barrier *barrier)
{
    struct waits waits = measure_waits(build->model, barrier);
    if (waits.all == 0)
        return;
    struct division causes = find_causes(build, barrier, waits);
    drop_small_causes(&causes, waits.all);
    division_normalise(&causes);
    double work_ticks = 0;
    VECTOR_EACH (work, &barrier->work)
        work_ticks += total_of(barrier, work);
    bool is_estimate = causes.portions.count > 1 && waits.all > NOTABLE_WAIT * work_ticks;
    VECTOR_EACH (cause, &causes.portions)
        build->profile->sites.items[cause->site].estimated |= is_estimate;
    VECTOR_EACH (id, &barrier->arrivals) {
        struct division copy = {0};
        VECTOR_EACH (cause, &causes.portions)
            VECTOR_PUSH(&copy.portions, *cause);
        division_make(build, *id, STATE_IMBALANCE, copy);
    }
    vector_deinit(&causes.portions);
}
