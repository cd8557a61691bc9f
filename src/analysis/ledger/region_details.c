// What went on inside each region: constructs, positions in the team, instances and the span.
#include "analysis/ledger/regions.h"

#include <math.h>
#include <string.h>

enum { SLOWEST_MOST = 3, POSITIONS_MOST = UINT16_MAX };

static bool same_construct(const struct construct *construct, const struct site_row *site,
                           const struct source_location *place)
{
    return construct->kind == (enum site_kind)site->kind && construct->place.line == place->line &&
           strcmp(construct->place.where, place->where) == 0 &&
           strcmp(construct->label, site->label) == 0;
}

// Inlining and unrolling give one construct several sites.
static int32_t find_construct(struct region *region, struct ledger *ledger, row_id id)
{
    const struct site_row *site = &ledger->profile->sites.items[id];
    struct source_location place = source_location_of_site(ledger->profile, &ledger->pool, id);
    VECTOR_EACH (construct, &region->constructs)
        if (same_construct(construct, site, &place))
            return (int32_t)(construct - region->constructs.items);
    VECTOR_PUSH(
        &region->constructs,
        (struct construct){.site = id,
                           .place = place,
                           .kind = site->kind,
                           .label = site->label,
                           .schedule = site->schedule,
                           .chunk_size = site->chunk_size ? (double)site->chunk_size : NAN});
    return (int32_t)region->constructs.count - 1;
}

static void add_to_construct(struct construct *construct, const struct booking *booking,
                             const struct account *account, double rank_weight)
{
    const struct ledger_row *row = booking->row;
    double weight = booking->share * rank_weight;
    construct->entries += scaled_count(row->count, weight);
    construct->iterations += scaled_count(row->iterations, weight);
    construct->chunks += scaled_count(row->chunks, weight);
    construct->estimated |= row->untimed > 0;
    account_add(&construct->account, account, rank_weight);
    for (int state = 0; state < STATE_COUNT; state++)
        if (state_is_loss(state))
            construct->gain_s += account->time_s[state] / GREATER(row->team_size, 1) * rank_weight;
}

static void add_bookings(struct regions *regions, struct ledger *ledger)
{
    // One more than the position among its region's constructs.
    SCOPED(free_pointer)
    int32_t *numbers = memory_zeroed(ledger->profile->sites.count, sizeof *numbers);
    VECTOR_EACH (booking, &ledger->bookings) {
        const struct ledger_row *row = booking->row;
        struct region *region = regions_find(regions, ledger, row->site);
        if (!region)
            continue;
        if (!numbers[row->site])
            numbers[row->site] = find_construct(region, ledger, row->site) + 1;
        struct account account = booking_in_region(booking);
        add_to_construct(&region->constructs.items[numbers[row->site] - 1], booking, &account,
                         regions->rank_weight);
        if (row->position < 0 || row->position > POSITIONS_MOST)
            continue;
        while (region->positions.count <= (size_t)row->position)
            (void)VECTOR_ADD(&region->positions);
        account_add(&region->positions.items[row->position], &account, regions->rank_weight);
    }
}

static void add_instances(struct regions *regions, const struct ledger *ledger)
{
    const struct profile *profile = ledger->profile;
    VECTOR_EACH (row, &profile->durations) {
        struct region *region = regions_find(regions, ledger, row->site);
        if (region && profile->sites.items[row->site].kind == SITE_REGION)
            durations_add(&region->durations, row, ledger->region_shares[row->site]);
    }
    VECTOR_EACH (row, &profile->slow_instances) {
        struct region *region = regions_find(regions, ledger, row->site);
        int32_t rank = ledger_rank_of(ledger, profile->sites.items[row->site].process);
        if (region &&
            filter_time_share(ledger->filter, row->began_s, row->began_s + row->elapsed_s) > 0)
            VECTOR_PUSH(&region->slowest,
                        (struct slow_instance){rank, row->began_s, row->elapsed_s});
    }
}

static void add_span_part(struct regions *regions, struct ledger *ledger,
                          const struct span_part_row *row)
{
    struct region *region = regions_find(regions, ledger, row->region);
    if (!region)
        return;
    struct span_part part = {
        .place = source_location_of_site(ledger->profile, &ledger->pool, row->site),
        .is_task = row->site != row->region,
        .span_s = row->span_s * ledger->region_shares[row->region] * regions->rank_weight,
    };
    VECTOR_EACH (known, &region->span_parts) {
        if (known->is_task == part.is_task && strcmp(known->place.name, part.place.name) == 0) {
            known->span_s += part.span_s;
            return;
        }
    }
    VECTOR_PUSH(&region->span_parts, part);
}

static int source_order(const void *left, const void *right)
{
    const struct construct *a = left, *b = right;
    int order = ORDER(a->kind == SITE_REGION, b->kind == SITE_REGION);
    order = order ? order : strverscmp(a->place.where, b->place.where);
    return order ? order : ORDER(a->kind, b->kind);
}

static int slower_first(const void *left, const void *right)
{
    const struct slow_instance *a = left, *b = right;
    return ORDER(b->elapsed_s, a->elapsed_s);
}

static int longer_part_first(const void *left, const void *right)
{
    const struct span_part *a = left, *b = right;
    return ORDER(b->span_s, a->span_s);
}

static void classify(struct region *region, struct duration_limits limits)
{
    region->limits = limits;
    const double bounds_s[] = {fmin(region->shortest_s, limits.fast_s), limits.fast_s,
                               limits.slow_s, fmax(region->longest_s, limits.slow_s)};
    for (int i = 0; i < DURATION_CLASS_COUNT; i++)
        region->classes[i] =
            (struct duration_bucket){.from_s = bounds_s[i], .to_s = bounds_s[i + 1]};
    VECTOR_EACH (bucket, &region->durations.buckets) {
        struct duration_bucket *sum = &region->classes[duration_class_of(limits, bucket)];
        sum->count += bucket->count;
        sum->total_s += bucket->total_s;
    }
}

// What no thread booked belongs to the region itself.
static void add_remainder(struct region *region)
{
    double other_s = region->account.time_s[STATE_OTHER], gain_s = region->gain_s;
    struct construct *own = NULL;
    VECTOR_EACH (construct, &region->constructs) {
        other_s -= construct->account.time_s[STATE_OTHER];
        gain_s -= construct->gain_s;
        own = construct->kind == SITE_REGION ? construct : own;
    }
    if (!own)
        return;
    own->account.time_s[STATE_OTHER] += fmax(other_s, 0);
    own->gain_s += fmax(gain_s, 0);
}

static void finish(struct region *region, struct duration_limits limits)
{
    VECTOR_EACH (construct, &region->constructs) {
        construct->estimated |= region->estimated;
        region->has_tasks |= construct->kind == SITE_TASK;
        if (construct->iterations == 0)
            construct->iterations = NAN;
        if (construct->chunks == 0)
            construct->chunks = NAN;
    }
    add_remainder(region);
    VECTOR_SORT(&region->constructs, source_order);
    VECTOR_SORT(&region->slowest, slower_first);
    region->slowest.count = LESSER(region->slowest.count, SLOWEST_MOST);
    VECTOR_EACH (part, &region->span_parts)
        part->share = part->span_s / region->span_s;
    VECTOR_SORT(&region->span_parts, longer_part_first);
    classify(region, duration_limits_for(limits, region->shortest_s, region->longest_s));
}

void regions_add_details(struct regions *regions, struct ledger *ledger,
                         struct duration_limits limits)
{
    add_bookings(regions, ledger);
    add_instances(regions, ledger);
    VECTOR_EACH (row, &ledger->profile->span_parts)
        add_span_part(regions, ledger, row);
    VECTOR_EACH (region, &regions->rows)
        finish(region, limits);
}

double region_work_share(const struct region *region, const struct account *position)
{
    return position->time_s[STATE_WORK] / region->elapsed_s;
}
