#include "query/shares.h"

#include "base/memory.h"

#include <math.h>

double span_share(struct span interval, struct span range)
{
    if (!(interval.to_s > interval.from_s))
        return interval.from_s >= range.from_s && interval.from_s < range.to_s;
    return fmax(fmin(interval.to_s, range.to_s) - fmax(interval.from_s, range.from_s), 0) /
           (interval.to_s - interval.from_s);
}

void evidence_add_around(struct evidence *by_basis, const struct facts *facts,
                         const struct processes *processes, row_id site, double seen, double share)
{
    evidence_add(&by_basis[basis_of_site(facts, site)], seen, share);
    for (row_id region = facts->profile->sites.items[site].region; region != NO_ID;
         region = processes->enclosing_regions[region])
        evidence_add(&by_basis[basis_of_region(facts, region)], seen, share);
}

// Counts snapshots, by basis. The caller frees the result.
static struct evidence *count_snapshots(const struct facts *facts,
                                        const struct processes *processes, struct span range)
{
    const struct profile *profile = facts->profile;
    struct evidence *snapshots = memory_zeroed(basis_count(facts), sizeof *snapshots);
    VECTOR_EACH (row, &profile->snapshots) {
        const struct thread_row *thread = &profile->threads.items[row->thread];
        double step_s =
            profile->runs.items[profile->processes.items[thread->process].run].snapshot_s;
        struct span interval = {fmax(row->first * step_s, thread->began_s),
                                fmin((row->first + row->count) * step_s, thread->ended_s)};
        evidence_add(&snapshots[facts->snapshot_entries[row - profile->snapshots.items]],
                     row->count, span_share(interval, range));
    }
    VECTOR_EACH (entry, &facts->entries) {
        struct evidence own = snapshots[entry - facts->entries.items];
        evidence_add_around(snapshots, facts, processes, entry->site, own.seen,
                            evidence_share(own, 0));
    }
    return snapshots;
}

// The recorder notes when each site's count grew. Without that, the site's snapshots stand in, then
// its region's, and then its process's life.
static void share_sites(double *shares, const struct facts *facts, const struct evidence *snapshots,
                        struct span range)
{
    const struct profile *profile = facts->profile;
    SCOPED(free_pointer)
    struct evidence *calls = memory_zeroed(profile->sites.count, sizeof *calls);
    VECTOR_EACH (row, &profile->activity)
        evidence_add(&calls[row->site], (double)row->count,
                     span_share((struct span){row->from_s, row->to_s}, range));

    for (row_id id = 0; (size_t)id < profile->sites.count; id++) {
        const struct site_row *site = &profile->sites.items[id];
        const struct process_row *process = &profile->processes.items[site->process];
        double life = span_share((struct span){process->began_s, process->ended_s}, range);
        double region = evidence_share(snapshots[basis_of_region(facts, site->region)],
                                       evidence_share(calls[site->region], life));
        double own = evidence_share(snapshots[basis_of_site(facts, id)], region);
        bool is_certain = id == site->region || region == 0 || region == 1;
        shares[basis_of_site(facts, id)] = is_certain ? region : evidence_share(calls[id], own);
    }
}

// The share of each thread's lifetime that lies in the range. Only a lane's snapshots tell when it
// was not vacant. The caller frees the result.
static double *share_lives(const struct facts *facts, const struct evidence *snapshots,
                           struct span range)
{
    const struct profile *profile = facts->profile;
    SCOPED(free_pointer)
    struct evidence *seen = memory_zeroed(profile->threads.count, sizeof *seen);
    VECTOR_EACH (entry, &facts->entries) {
        struct evidence own = snapshots[entry - facts->entries.items];
        evidence_add(&seen[entry->thread], own.seen, evidence_share(own, 0));
    }
    double *lives = memory_zeroed(profile->threads.count, sizeof *lives);
    VECTOR_EACH (thread, &profile->threads) {
        size_t id = thread - profile->threads.items;
        double share = span_share((struct span){thread->began_s, thread->ended_s}, range);
        bool is_certain = thread->earlier_threads == 0 || share == 0 || share == 1;
        lives[id] = is_certain ? share : evidence_share(seen[id], share);
    }
    return lives;
}

// What a thread's entries lack to fill its time in the range, and how uncertain they are together.
struct shortfall {
    double missing_s, uncertainty_s;
};

// An estimate p from snapshots has a variance in proportion to p × (1 − p), so each entry takes
// that part of its thread's correction.
static void share_entries(double *shares, const struct facts *facts,
                          const struct evidence *snapshots, struct span range)
{
    const struct profile *profile = facts->profile;
    SCOPED(free_pointer)
    struct shortfall *threads = memory_zeroed(profile->threads.count, sizeof *threads);
    SCOPED(free_pointer) double *lives = share_lives(facts, snapshots, range);
    VECTOR_EACH (entry, &facts->entries) {
        size_t id = entry - facts->entries.items;
        double life = lives[entry->thread];
        double share = evidence_share(snapshots[id], shares[basis_of_site(facts, entry->site)]);
        share = shares[id] = life == 0 || life == 1 ? life : share;
        threads[entry->thread].missing_s += entry->time_s * (life - share);
        threads[entry->thread].uncertainty_s += entry->time_s * share * (1 - share);
    }
    VECTOR_EACH (entry, &facts->entries) {
        const struct shortfall *thread = &threads[entry->thread];
        double *share = &shares[entry - facts->entries.items];
        if (thread->uncertainty_s > 0)
            *share += *share * (1 - *share) * thread->missing_s / thread->uncertainty_s;
        *share = fmin(fmax(*share, 0), 1);
    }
}

// A region's wall time follows its threads' time, so that the one stays team size times the other.
static void share_regions(double *shares, const struct facts *facts,
                          const struct processes *processes)
{
    SCOPED(free_pointer) struct evidence *times = memory_zeroed(basis_count(facts), sizeof *times);
    VECTOR_EACH (entry, &facts->entries)
        evidence_add_around(times, facts, processes, entry->site, entry->time_s,
                            shares[entry - facts->entries.items]);
    for (row_id site = 0; (size_t)site < facts->profile->sites.count; site++)
        shares[basis_of_region(facts, site)] =
            evidence_share(times[basis_of_region(facts, site)], shares[basis_of_site(facts, site)]);
}

double *shares_in_range(const struct facts *facts, const struct processes *processes,
                        struct span range)
{
    double *shares = memory_zeroed(basis_count(facts), sizeof *shares);
    SCOPED(free_pointer) struct evidence *snapshots = count_snapshots(facts, processes, range);
    share_sites(shares, facts, snapshots, range);
    share_entries(shares, facts, snapshots, range);
    share_regions(shares, facts, processes);
    for (size_t span = 0; span < facts->spans.count; span++)
        shares[basis_of_span(facts, span)] = span_share(facts->spans.items[span], range);
    return shares;
}
