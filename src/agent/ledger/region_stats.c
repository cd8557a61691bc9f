#include "agent/ledger/region_stats.h"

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

struct region_stats *region_stats_find(struct agent_thread *self, struct site_counters *region,
                                       const struct site_counters *from)
{
    for (struct region_stats **link = &region->region_stats; *link; link = &(*link)->next) {
        struct region_stats *stats = *link;
        if (stats->from == from)
            return stats;
    }
    struct region_stats *stats = cells_allocate(self, sizeof *stats);
    if (!stats)
        return NULL;
    stats->from = from;
    stats->next = region->region_stats;
    region->region_stats = stats;
    stats->shared.cell = region->ref;
    stats->shared.from = from->ref;
    stats->shared.next = atomic_load_explicit(&self->shared.region_stats, memory_order_relaxed);
    atomic_store_explicit(&self->shared.region_stats, agent_ref(stats), memory_order_release);
    return stats;
}

static void rank_among_slowest(struct arena_region_stats *stats, uint64_t begin, uint64_t elapsed)
{
    for (int at = REGION_STATS_SLOWEST - 1; at >= 0 && elapsed > stats->slowest[at].elapsed; at--) {
        if (at + 1 < REGION_STATS_SLOWEST)
            stats->slowest[at + 1] = stats->slowest[at];
        stats->slowest[at].begin = begin;
        stats->slowest[at].elapsed = elapsed;
    }
}

void region_stats_add_instance(struct agent_thread *self, struct region_stats *stats,
                               uint64_t begin, uint64_t end)
{
    struct arena_region_stats *shared = &stats->shared;
    uint64_t elapsed = end - begin;
    shared->open_since = 0;
    shared->elapsed += elapsed;
    if (shared->shortest == 0 || elapsed < shared->shortest)
        shared->shortest = elapsed;
    rank_among_slowest(shared, begin, elapsed);
    histogram_add(self, &stats->durations, &shared->durations, elapsed, 1);
}

void region_stats_add_span_part(struct agent_thread *self, struct region_stats *stats,
                                code_ref task, uint64_t ticks)
{
    struct agent_span_part *part = stats->span_parts;
    while (part && part->shared.task != task)
        part = part->next;
    if (!part) {
        part = cells_allocate(self, sizeof *part);
        if (!part)
            return;
        part->shared.task = task;
        part->shared.next = agent_ref(stats->span_parts);
        part->next = stats->span_parts;
        stats->span_parts = part;
        atomic_store_explicit(&stats->shared.span_parts, agent_ref(part), memory_order_release);
    }
    part->shared.ticks += ticks;
}
