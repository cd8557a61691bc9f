#include "analysis/ledger/events.h"

#include <math.h>
#include <strings.h>

static int position_of(const struct event_totals *totals, const char *name)
{
    VECTOR_EACH (known, &totals->names)
        if (strcasecmp(*known, name) == 0)
            return (int)(known - totals->names.items);
    return -1;
}

// Gives false if nothing was counted.
static bool start(struct event_totals *totals, const struct ledger *ledger)
{
    *totals = (struct event_totals){.estimated = ledger->estimated};
    VECTOR_EACH (event, &ledger->profile->events)
        if (event->period == 0 && position_of(totals, event->name) < 0)
            VECTOR_PUSH(&totals->names, event->name);
    return totals->names.count > 0 && ledger->profile->event_counts.count > 0;
}

static void add_row(struct event_totals *totals, struct ledger *ledger, const char *label)
{
    double *counts = pool_zeroed(&ledger->pool, totals->names.count, sizeof *counts);
    VECTOR_PUSH(&totals->rows, (struct event_total){label, counts, NAN});
}

static void add_count(struct event_totals *totals, const struct ledger *ledger, size_t row,
                      const struct event_count_row *count, double weight)
{
    int position = position_of(totals, ledger->profile->events.items[count->event].name);
    if (position >= 0 && ledger->filter->threads[count->thread] &&
        ledger->filter->sites[count->site])
        totals->rows.items[row].counts[position] +=
            scaled_count(count->count, weight * ledger->region_shares[count->site]);
}

static void finish(struct event_totals *totals)
{
    int instructions = position_of(totals, "instructions"), cycles = position_of(totals, "cycles");
    if (cycles < 0)
        cycles = position_of(totals, "cpu-cycles");
    if (instructions >= 0 && cycles >= 0)
        VECTOR_EACH (row, &totals->rows)
            row->instructions_per_cycle = row->counts[instructions] / row->counts[cycles];
}

void event_totals_by_region(struct event_totals *totals, struct ledger *ledger,
                            const struct regions *regions)
{
    if (!start(totals, ledger))
        return;
    VECTOR_EACH (region, &regions->rows)
        add_row(totals, ledger, region->title);
    add_row(totals, ledger, "[serial]");
    VECTOR_EACH (count, &ledger->profile->event_counts) {
        const struct region *region = regions_find(regions, ledger, count->site);
        add_count(totals, ledger,
                  region ? (size_t)(region - regions->rows.items) : regions->rows.count, count,
                  regions->rank_weight);
    }
    finish(totals);
}

void event_totals_by_thread(struct event_totals *totals, struct ledger *ledger,
                            const struct threads *threads)
{
    if (!start(totals, ledger))
        return;
    // One more than the thread's row.
    SCOPED(free_pointer)
    size_t *numbers = memory_zeroed(ledger->profile->threads.count, sizeof *numbers);
    VECTOR_EACH (thread, &threads->rows) {
        add_row(totals, ledger, thread_label(threads, &ledger->pool, thread));
        numbers[thread->id] = totals->rows.count;
    }
    VECTOR_EACH (count, &ledger->profile->event_counts)
        if (numbers[count->thread])
            add_count(totals, ledger, numbers[count->thread] - 1, count, 1);
    finish(totals);
}

void event_totals_deinit(struct event_totals *totals)
{
    vector_deinit(&totals->names);
    vector_deinit(&totals->rows);
}
