#include "analysis/ledger/lock_waiters.h"

#include "base/keyed.h"
#include "base/memory.h"

// One thread's waiting or blame at one of the locks' rows.
struct lock_party {
    row_id thread;
    int32_t row;
    double time_s;
};

struct lock_parties {
    VECTOR(struct lock_party) rows;
};

// All that went on at one kind of lock, in one process and bucket of time.
struct contention {
    struct lock_parties holders, waiters;
};

struct contentions {
    struct index keys;
    VECTOR(struct contention) rows;
};

// By site row: the position of its lock's row, or NO_ID.
static const int32_t *rows_of_sites(struct query *query, const struct calls *locks)
{
    size_t count = query->profile->sites.count;
    const int32_t *places = query_places(query);
    int32_t *of_place = query_new_map(query, count), *rows = query_new_map(query, count);
    VECTOR_EACH (lock, &locks->rows)
        if (lock->site != NO_ID)
            of_place[places[lock->site]] = POSITION_IN(&locks->rows, lock);
    for (size_t site = 0; site < count; site++)
        rows[site] = of_place[places[site]];
    return rows;
}

static void add_parties(struct contentions *all, struct query *query, const int32_t *rows,
                        bool of_holders)
{
    const struct weights *weights =
        query_weights_by(query, of_holders ? MEASURE_LOCK_BLAME : MEASURE_TIME);
    VECTOR_EACH (weight, &weights->rows) {
        if (!weight->sample || !(of_holders || weight->state == STATE_LOCK))
            continue;
        row_id id = of_holders ? weight->sample->held_site : weight->site;
        if (id == NO_ID || rows[id] == NO_ID || !(weight->amount.value > 0))
            continue;
        const struct site_row *site = &query->profile->sites.items[id];
        struct contention *contention =
            UPSERT(&all->keys, &all->rows, KEY(site->process, site->kind, weight->sample->bucket));
        VECTOR_PUSH(&(of_holders ? &contention->holders : &contention->waiters)->rows,
                    (struct lock_party){weight->thread, rows[id], weight->amount.value});
    }
}

static void share_out(struct lock_waiters *waiters, struct index *pairs, struct index *threads,
                      const struct contention *contention, const int32_t *numbers)
{
    VECTOR_EACH (holder, &contention->holders.rows) {
        double waiting_s = 0;
        VECTOR_EACH (party, &contention->waiters.rows)
            waiting_s += party->thread == holder->thread ? 0 : party->time_s;
        VECTOR_EACH (party, &contention->waiters.rows) {
            if (party->thread == holder->thread)
                continue;
            struct lock_waiter *waiter =
                UPSERT(pairs, &waiters->rows, KEY(holder->row, party->row));
            waiter->held = holder->row;
            waiter->waited = party->row;
            waiter->blame_s += holder->time_s * party->time_s / waiting_s;
            bool added;
            index_add(threads, KEY(holder->row, party->row, numbers[party->thread]), &added);
            if (added)
                VECTOR_PUSH(&waiter->threads, numbers[party->thread]);
        }
    }
}

static int lower_first(const void *left, const void *right)
{
    return ORDER(*(const int32_t *)left, *(const int32_t *)right);
}

static int by_holder_then_blame(const void *left, const void *right)
{
    const struct lock_waiter *a = left, *b = right;
    if (a->held != b->held)
        return ORDER(a->held, b->held);
    return a->blame_s != b->blame_s ? ORDER(b->blame_s, a->blame_s) : ORDER(a->waited, b->waited);
}

void lock_waiters_init(struct lock_waiters *waiters, struct query *query, const struct calls *locks)
{
    *waiters = (struct lock_waiters){0};
    if (!locks->rows.count)
        return;
    const int32_t *rows = rows_of_sites(query, locks);
    struct contentions all = {0};
    add_parties(&all, query, rows, true);
    add_parties(&all, query, rows, false);
    SCOPED(index_deinit) struct index pairs = {0}, threads = {0};
    VECTOR_EACH (contention, &all.rows) {
        share_out(waiters, &pairs, &threads, contention, query->filter->thread_numbers);
        vector_deinit(&contention->holders.rows);
        vector_deinit(&contention->waiters.rows);
    }
    index_deinit(&all.keys);
    vector_deinit(&all.rows);

    SCOPED(free_pointer) double *sums_s = memory_zeroed(locks->rows.count, sizeof *sums_s);
    VECTOR_EACH (waiter, &waiters->rows)
        sums_s[waiter->held] += waiter->blame_s;
    VECTOR_EACH (waiter, &waiters->rows) {
        waiter->share = waiter->blame_s / sums_s[waiter->held];
        VECTOR_SORT(&waiter->threads, lower_first);
    }
    VECTOR_SORT(&waiters->rows, by_holder_then_blame);
}

void lock_waiters_deinit(struct lock_waiters *waiters)
{
    VECTOR_EACH (waiter, &waiters->rows)
        vector_deinit(&waiter->threads);
    vector_deinit(&waiters->rows);
}
