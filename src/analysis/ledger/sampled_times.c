#include "analysis/ledger/sampled_times.h"

#include "analysis/code/weights.h"

struct sampled_booking {
    double booked_s, sampled_s;
};

struct entries {
    struct index index; // By thread, site and state.
    VECTOR(struct sampled_booking) rows;
};

static void entries_deinit(struct entries *entries)
{
    index_deinit(&entries->index);
    vector_deinit(&entries->rows);
}

static int32_t entry_for(struct entries *entries, row_id thread, row_id site, int32_t state)
{
    int32_t key[] = {thread, site, state};
    bool added;
    int32_t id = index_add(&entries->index, key, sizeof key, &added);
    if (added)
        (void)VECTOR_ADD(&entries->rows);
    return id;
}

static void add_bookings(struct entries *entries, const struct ledger *ledger)
{
    VECTOR_EACH (booking, &ledger->bookings) {
        for (int state = 0; state < STATE_COUNT; state++) {
            if (!(booking->account.time_s[state] > 0))
                continue;
            int32_t id = entry_for(entries, booking->row->thread, booking->row->site, state);
            entries->rows.items[id].booked_s += booking->account.time_s[state];
        }
    }
}

static void add_unsampled(sampled_times *times, const struct entries *entries)
{
    for (size_t id = 0; id < entries->rows.count; id++) {
        const int32_t *key = entries->index.keys.items[id].bytes;
        if (entries->rows.items[id].sampled_s == 0)
            VECTOR_PUSH(times, (struct sampled_time){key[0], key[1], key[2], NAN, LABEL_UNSAMPLED,
                                                     entries->rows.items[id].booked_s});
    }
}

void sampled_times_init(sampled_times *times, struct ledger *ledger)
{
    SCOPED(entries_deinit) struct entries entries = {0};
    add_bookings(&entries, ledger);
    struct call_tree *tree = ledger_tree(ledger);
    SCOPED(weights_deinit) struct weights weights;
    weights_init(&weights, tree, ledger->filter, (struct measure){.kind = MEASURE_WALL});

    SCOPED(free_pointer) int32_t *entry_ids = memory_zeroed(weights.rows.count, sizeof *entry_ids);
    VECTOR_EACH (weight, &weights.rows) {
        const struct sample_row *sample = weight->sample;
        if (!sample)
            continue;
        int32_t id = entry_for(&entries, sample->thread, sample->site, sample->state);
        entries.rows.items[id].sampled_s += weight->amount.value;
        entry_ids[times->count] = id;
        VECTOR_PUSH(times, (struct sampled_time){
                               sample->thread, sample->site, sample->state, sample->instance_s,
                               sampled_function_name(tree, sample), weight->amount.value});
    }
    VECTOR_EACH (time, times) {
        const struct sampled_booking *entry = &entries.rows.items[entry_ids[time - times->items]];
        if (time->site != NO_ID ||
            ledger->measured[ledger->profile->threads.items[time->thread].process])
            time->time_s *= entry->booked_s / entry->sampled_s;
    }
    add_unsampled(times, &entries);
}
