// Rows for counted events, by thread and region.
//
// An event counts only while it has a hardware counter. Events take turns if there are too few, and
// some exist on one kind of core alone. The time that an event missed is filled in at the rate of
// the same thread in the same region, or else of all threads there. Other regions run other code,
// so with neither rate there is no row.
#include "base/units.h"
#include "model/rows/build.h"

// A rate holds if it was seen for this share of the time. Eight events on one counter get more.
static const double LEAST_SEEN_SHARE = 0.05;
static const double MOST_MISSED_SHARE = 0.01;

struct count_sum {
    row_id thread, site;
    double count, enabled_ns, running_ns;
};

typedef KEYED(struct count_sum) count_sums;

static void add_reading(count_sums *sums, row_id thread, row_id site, struct event_reading reading)
{
    struct count_sum *sum = KEYED_AT(sums, thread, site);
    *sum = (struct count_sum){thread, site, sum->count + (double)reading.count,
                              sum->enabled_ns + (double)reading.enabled_ns,
                              sum->running_ns + (double)reading.running_ns};
}

static bool has_rate(const struct count_sum *sum)
{
    return sum->running_ns > 0 && sum->running_ns >= LEAST_SEEN_SHARE * sum->enabled_ns;
}

static void warn_of_missed_time(struct build *build, row_id event, double estimated_share,
                                double unknown_share)
{
    if (!(estimated_share + unknown_share > MOST_MISSED_SHARE))
        return;
    SCOPED(free_pointer)
    char *unknown = unknown_share > MOST_MISSED_SHARE
                        ? string_format("Regions with %s of the time have no count, and are "
                                        "missing from the threads' totals",
                                        SHARE_TEXT(unknown_share))
                        : string_copy("Its counts are scaled up within each region");
    SCOPED(free_pointer)
    char *message = string_format("The event %s had no counter for %s of the CPU time. %s. Count "
                                  "fewer events at once, or keep to cores of one kind",
                                  build->profile->events.items[event].name,
                                  SHARE_TEXT(estimated_share + unknown_share), unknown);
    model_warn(build->model, NO_ID, WARNING_PARTLY_COUNTED, message);
}

static void add_event(struct build *build, row_id event)
{
    struct profile *profile = build->profile;
    count_sums by_thread = {0}, by_region = {0};
    VECTOR_EACH (counts, &build->model->counts) {
        row_id thread = build->model->cells.items[counts->cell].thread;
        row_id site = profile->sites.items[build->cell_sites[counts->cell]].region;
        add_reading(&by_thread, thread, site, counts->counts[event]);
        add_reading(&by_region, NO_ID, site, counts->counts[event]);
    }
    double all_ns = 0, estimated_ns = 0, unknown_ns = 0;
    VECTOR_EACH (own, &by_thread) {
        row_id any_thread = NO_ID;
        const struct count_sum *basis =
            has_rate(own) ? own : KEYED_AT(&by_region, any_thread, own->site);
        double missed_ns = GREATER(own->enabled_ns - own->running_ns, 0);
        all_ns += own->enabled_ns;
        *(has_rate(basis) ? &estimated_ns : &unknown_ns) += missed_ns;
        if (!has_rate(basis))
            continue;
        double count = own->count + missed_ns * basis->count / basis->running_ns;
        VECTOR_PUSH(&profile->event_counts,
                    (struct event_count_row){event, own->thread, own->site,
                                             count < 0x1p63 ? (int64_t)count : INT64_MAX});
    }
    if (all_ns > 0)
        warn_of_missed_time(build, event, estimated_ns / all_ns, unknown_ns / all_ns);
    KEYED_DEINIT(&by_thread);
    KEYED_DEINIT(&by_region);
}

void build_event_counts(struct build *build)
{
    for (row_id event = 0; event < (row_id)build->profile->events.count; event++)
        if (build->profile->events.items[event].period == 0)
            add_event(build, event);
}
