#include "analysis/timeline/timeline.h"

static int32_t facet_for(struct timeline *timeline, struct index *known, row_id thread, row_id site,
                         int state)
{
    struct timeline_facet facet = {timeline->thread_positions[thread], site, state};
    bool added;
    int32_t id = index_add(known, &facet, sizeof facet, &added);
    if (added)
        VECTOR_PUSH(&timeline->facets, facet);
    return id;
}

static void add_part(struct timeline *timeline, struct index *known, const struct ledger_row *row,
                     int state, struct timeline_part part)
{
    if (!(part.time_s > 0 || part.count > 0))
        return;
    part.facet = facet_for(timeline, known, row->thread, row->site, state);
    part.position = row->position;
    part.gain_s = state_is_loss(state) ? part.time_s / GREATER(row->team_size, 1) : 0;
    VECTOR_PUSH(&timeline->parts, part);
}

static void add_booking(struct timeline *timeline, struct index *known, const struct ledger *ledger,
                        const struct booking *booking)
{
    const struct ledger_row *row = booking->row;
    const struct account *account = &booking->account;
    struct account useful = ledger_useful_work(ledger, booking);
    double whole_s = account_totals_of(account).time_s;
    for (int state = 0; state < STATE_COUNT; state++) {
        double share = whole_s > 0 ? account->time_s[state] / whole_s : state == STATE_WORK;
        add_part(timeline, known, row, state,
                 (struct timeline_part){.time_s = account->time_s[state],
                                        .preempted_s = account->preempted_s[state],
                                        .blocked_s = account->blocked_s[state],
                                        .machine_wait_s = account->machine_wait_s[state],
                                        .useful_s = useful.time_s[state],
                                        .count = scaled_count(row->count, booking->share * share),
                                        .held_s = row->held_s * booking->share * share});
    }
    add_part(timeline, known, row, STATE_WORK,
             (struct timeline_part){.borrowed = 1, .time_s = booking->nested_s});
    add_part(timeline, known, row, STATE_CREATION,
             (struct timeline_part){.borrowed = 1, .time_s = booking->absent_s});
}

static void add_intervals(struct timeline *timeline, struct index *known,
                          const struct filter *filter)
{
    VECTOR_EACH (row, &filter->profile->snapshots) {
        if (timeline->thread_positions[row->thread] == NO_ID ||
            !filter_keeps(filter, row->thread, row->site, row->state))
            continue;
        int32_t facet = facet_for(timeline, known, row->thread, row->site, row->state);
        VECTOR_PUSH(&timeline->intervals, (struct timeline_interval){facet, row->first, row->count,
                                                                     row->on_cpu, row->preempted});
    }
}

static void add_sites(struct timeline *timeline, struct summary *summary)
{
    struct ledger *ledger = &summary->ledger;
    const struct site_row *sites = ledger->profile->sites.items;
    SCOPED(index_deinit) struct index places = {0};
    for (row_id id = 0; (size_t)id < ledger->profile->sites.count; id++) {
        const struct site_row *site = &sites[id];
        struct source_location place = source_location_of_site(ledger->profile, &ledger->pool, id);
        row_id outer = ledger->outer_regions[id];
        bool nested = outer != NO_ID && sites[outer].level > 0 && sites[outer].level < site->level;
        bool added;
        *VECTOR_ADD(&timeline->sites) = (struct timeline_site){
            .region = summary->regions.row_of_site[site->region],
            .place = place_index_add(&places, &place, site->kind, site->label, &added),
            .scope = site->region,
            .outer = nested ? outer : NO_ID,
            .run = ledger->profile->processes.items[site->process].run};
    }
}

static void add_region_stats(struct timeline *timeline, const struct summary *summary)
{
    const struct ledger *ledger = &summary->ledger;
    const struct profile *profile = ledger->profile;
    VECTOR_EACH (stats, &profile->region_stats) {
        struct timeline_site *site = &timeline->sites.items[stats->site];
        const struct site_row *row = &profile->sites.items[stats->site];
        if (site->region == NO_ID)
            continue;
        double weight = ledger->region_shares[stats->site] * summary->regions.rank_weight;
        site->elapsed_s += stats->elapsed_s * weight;
        site->instances += scaled_count(stats->instances, weight);
        if (row->level == 1)
            site->parallel_s +=
                stats->share_s * weight * ledger->process_tree.region_weights[stats->site];
    }
}

void timeline_init(struct timeline *timeline, struct summary *summary)
{
    struct ledger *ledger = &summary->ledger;
    size_t thread_count = ledger->profile->threads.count;
    *timeline = (struct timeline){0};
    timeline->thread_positions = pool_zeroed(&ledger->pool, thread_count, sizeof(int32_t));
    for (size_t id = 0; id < thread_count; id++)
        timeline->thread_positions[id] = NO_ID;
    VECTOR_EACH (thread, &summary->threads.rows)
        timeline->thread_positions[thread->id] = (int32_t)(thread - summary->threads.rows.items);

    SCOPED(index_deinit) struct index known = {0};
    VECTOR_EACH (booking, &ledger->bookings)
        if (timeline->thread_positions[booking->row->thread] != NO_ID)
            add_booking(timeline, &known, ledger, booking);
    add_intervals(timeline, &known, ledger->filter);
    add_sites(timeline, summary);
    add_region_stats(timeline, summary);
}

void timeline_deinit(struct timeline *timeline)
{
    vector_deinit(&timeline->facets);
    vector_deinit(&timeline->parts);
    vector_deinit(&timeline->intervals);
    vector_deinit(&timeline->sites);
}
