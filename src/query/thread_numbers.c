#include "query/thread_numbers.h"

#include "base/memory.h"

// The order in which threads get their numbers.
enum standing { HAS_POSITION, IN_OTHER_TEAM, IN_NO_TEAM };

struct numbered_thread {
    row_id process, thread;
    enum standing standing;
    int32_t position; // Where it spent most time in an outermost team.
    double position_s, began_s;
};

static int numbering_order(const void *left, const void *right)
{
    const struct numbered_thread *a = left, *b = right;
    int order = ORDER(a->process, b->process);
    order = order ? order : ORDER(a->standing, b->standing);
    if (!order && a->standing == HAS_POSITION)
        order = ORDER(a->position, b->position);
    order = order ? order : ORDER(a->began_s, b->began_s);
    return order ? order : ORDER(a->thread, b->thread);
}

static void find_positions(struct numbered_thread *threads, const struct profile *profile)
{
    VECTOR_EACH (row, &profile->ledger) {
        struct numbered_thread *thread = &threads[row->thread];
        double time_s = row->nested_s;
        for (int state = 0; state < STATE_COUNT; state++)
            time_s += row->time_s[state];
        if (profile->sites.items[row->site].level != 1 || !(time_s > thread->position_s))
            continue;
        thread->standing = HAS_POSITION;
        thread->position = row->position;
        thread->position_s = time_s;
    }
}

int32_t *thread_numbers_of(const struct profile *profile, struct pool *pool)
{
    size_t count = profile->threads.count;
    SCOPED(free_pointer) struct numbered_thread *threads = memory_zeroed(count, sizeof *threads);
    VECTOR_EACH (row, &profile->threads) {
        row_id id = (row_id)(row - profile->threads.items);
        threads[id] =
            (struct numbered_thread){.process = row->process,
                                     .thread = id,
                                     .standing = row->in_team ? IN_OTHER_TEAM : IN_NO_TEAM,
                                     .began_s = row->began_s};
    }
    find_positions(threads, profile);

    // Of the threads that had one position, the oldest keeps it.
    qsort(threads, count, sizeof *threads, numbering_order);
    for (size_t at = 1; at < count; at++)
        if (threads[at].standing == HAS_POSITION &&
            threads[at].process == threads[at - 1].process &&
            threads[at].position == threads[at - 1].position)
            threads[at].standing = IN_OTHER_TEAM;
    qsort(threads, count, sizeof *threads, numbering_order);

    int32_t *numbers = pool_zeroed(pool, count, sizeof *numbers), number = 0;
    for (size_t at = 0; at < count; at++) {
        number = at && threads[at - 1].process == threads[at].process ? number + 1 : 0;
        numbers[threads[at].thread] = number;
    }
    return numbers;
}
