#include "agent/ledger/openings.h"

#include "agent/ledger/cells.h"
#include "agent/ledger/histogram.h"
#include "agent/ledger/spin_lock.h"

struct agent_span_part {
    struct arena_span_part shared;
    struct agent_span_part *next;
};

static struct shared_clock {
    CACHE_ALIGNED spin_lock lock;
    unsigned open;
    uint64_t read_at, reading;
} shared_clock;

uint64_t shared_clock_read(uint64_t now, int change)
{
    spin_acquire(&shared_clock.lock);
    if (now > shared_clock.read_at) {
        uint64_t passed = now - shared_clock.read_at;
        shared_clock.reading += shared_clock.open > 1 ? passed / shared_clock.open : passed;
        shared_clock.read_at = now;
    }
    shared_clock.open += change;
    uint64_t reading = shared_clock.reading;
    spin_release(&shared_clock.lock);
    return reading;
}

void shared_clock_reset(void)
{
    shared_clock = (struct shared_clock){0};
}

struct opening *opening_find(struct agent_thread *self, struct site_counters *region,
                             const struct site_counters *from)
{
    for (struct opening **link = &region->openings; *link; link = &(*link)->next) {
        struct opening *opening = *link;
        if (opening->from == from)
            return opening;
    }
    struct opening *opening = cells_allocate(self, sizeof *opening);
    if (!opening)
        return NULL;
    opening->from = from;
    opening->next = region->openings;
    region->openings = opening;
    opening->shared.cell = region->ref;
    opening->shared.from = from->ref;
    opening->shared.next = atomic_load_explicit(&self->shared.openings, memory_order_relaxed);
    atomic_store_explicit(&self->shared.openings, agent_ref(opening), memory_order_release);
    return opening;
}

static void rank_among_slowest(struct arena_opening *opening, uint64_t begin, uint64_t elapsed)
{
    for (int at = OPENING_SLOWEST - 1; at >= 0 && elapsed > opening->slowest[at].elapsed; at--) {
        if (at + 1 < OPENING_SLOWEST)
            opening->slowest[at + 1] = opening->slowest[at];
        opening->slowest[at].begin = begin;
        opening->slowest[at].elapsed = elapsed;
    }
}

void opening_add_instance(struct agent_thread *self, struct opening *opening, uint64_t begin,
                          uint64_t end)
{
    struct arena_opening *shared = &opening->shared;
    uint64_t elapsed = end - begin;
    shared->open_since = 0;
    shared->elapsed += elapsed;
    if (shared->shortest == 0 || elapsed < shared->shortest)
        shared->shortest = elapsed;
    rank_among_slowest(shared, begin, elapsed);
    histogram_add(self, &opening->durations, &shared->durations, elapsed, 1);
}

void opening_add_span_part(struct agent_thread *self, struct opening *opening, code_ref task,
                           uint64_t ticks)
{
    struct agent_span_part *part = opening->span_parts;
    while (part && part->shared.task != task)
        part = part->next;
    if (!part) {
        part = cells_allocate(self, sizeof *part);
        if (!part)
            return;
        part->shared.task = task;
        part->shared.next = agent_ref(opening->span_parts);
        part->next = opening->span_parts;
        opening->span_parts = part;
        atomic_store_explicit(&opening->shared.span_parts, agent_ref(part), memory_order_release);
    }
    part->shared.ticks += ticks;
}
