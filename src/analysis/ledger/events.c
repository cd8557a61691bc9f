#include "analysis/ledger/events.h"

#include <math.h>
#include <string.h>

// Modifiers that bring in the kernel or change what is counted would give another ratio.
static bool is_in_user_mode(const char *name, const char *event)
{
    size_t length = strlen(event);
    return strncasecmp(name, event, length) == 0 &&
           (!name[length] ||
            (name[length] == ':' && !name[length + strspn(name + length, ":upP")]));
}

struct cycle_events cycle_events_find(const struct profile *profile, bool sampled)
{
    struct cycle_events found = {"", ""};
    VECTOR_EACH (event, &profile->events) {
        if ((event->period > 0) != sampled)
            continue;
        if (is_in_user_mode(event->name, "instructions"))
            found.instructions = event->name;
        if (is_in_user_mode(event->name, "cycles") || is_in_user_mode(event->name, "cpu-cycles"))
            found.cycles = event->name;
    }
    return found;
}

static int position_of(const struct event_totals *totals, const char *name)
{
    VECTOR_EACH (known, &totals->names)
        if (strcasecmp(*known, name) == 0)
            return (int)(known - totals->names.items);
    return -1;
}

// Gives false if nothing was counted.
static bool start(struct event_totals *totals, struct query *query)
{
    *totals = (struct event_totals){.estimated = query->estimated};
    VECTOR_EACH (event, &query->profile->events)
        if (event->period == 0 && position_of(totals, event->name) < 0)
            VECTOR_PUSH(&totals->names, event->name);
    return totals->names.count > 0 && query->profile->event_counts.count > 0;
}

static void add_row(struct event_totals *totals, struct query *query, const char *label)
{
    double *counts = pool_zeroed(&query->pool, totals->names.count, sizeof *counts);
    for (size_t at = 0; at < totals->names.count; at++)
        counts[at] = NAN;
    VECTOR_PUSH(&totals->rows, (struct event_total){label, counts, NAN});
}

static void add_count(struct event_totals *totals, struct query *query, size_t row,
                      const struct event_count_row *count, double weight)
{
    int position = position_of(totals, query->profile->events.items[count->event].name);
    if (position < 0)
        return;
    double *total = &totals->rows.items[row].counts[position];
    if (isnan(*total))
        *total = 0;
    if (query->filter->threads[count->thread] && query->filter->sites[count->site])
        *total += (double)count->count * weight * query_region_share(query, count->site);
}

static void finish(struct event_totals *totals, const struct profile *profile)
{
    struct cycle_events events = cycle_events_find(profile, false);
    int instructions = position_of(totals, events.instructions);
    int cycles = position_of(totals, events.cycles);
    if (instructions >= 0 && cycles >= 0)
        VECTOR_EACH (row, &totals->rows)
            row->instructions_per_cycle = row->counts[instructions] / row->counts[cycles];
}

void event_totals_by_region(struct event_totals *totals, struct query *query,
                            const struct regions *regions)
{
    if (!start(totals, query))
        return;
    VECTOR_EACH (region, &regions->rows)
        add_row(totals, query, region->title);
    add_row(totals, query, "[serial]");
    VECTOR_EACH (count, &query->profile->event_counts) {
        const struct region *region = regions_find(regions, count->site);
        add_count(totals, query,
                  region ? (size_t)(region - regions->rows.items) : regions->rows.count, count,
                  regions->rank_weight);
    }
    finish(totals, query->profile);
}

void event_totals_by_thread(struct event_totals *totals, struct query *query,
                            const struct threads *threads)
{
    if (!start(totals, query))
        return;
    // One more than the thread's row.
    SCOPED(free_pointer)
    size_t *numbers = memory_zeroed(query->profile->threads.count, sizeof *numbers);
    VECTOR_EACH (thread, &threads->rows) {
        add_row(totals, query, thread_label(threads, &query->pool, thread));
        numbers[thread->id] = totals->rows.count;
    }
    VECTOR_EACH (count, &query->profile->event_counts)
        if (numbers[count->thread])
            add_count(totals, query, numbers[count->thread] - 1, count, 1);
    finish(totals, query->profile);
}

void event_totals_deinit(struct event_totals *totals)
{
    vector_deinit(&totals->names);
    vector_deinit(&totals->rows);
}
