// Finds or makes a thread's cell for a site, and owns the memory behind a thread's accounts.
//
// A cell (struct site_counters) holds one thread's counters for one site within one scope. The
// scope of a region is the thread's role in the team. That of any other site is its kind and the
// cell of the region around it, so the constructs of a region are kept apart wherever the region
// is.
//
// Each thread has a hash table of its own cells, which only it touches. The counters lie in the
// arena, on a list that the recorder reads, and last as long as the thread.
#pragma once

#include "agent/modules/modules.h"
#include "agent/thread.h"

// How a hook identifies a construct. Two sites are the same if address, route and label are.
struct site {
    const void *address; // An outlined function, or a return address.
    // How it was reached, or NULL. A region has its arena_context here (callers/contexts.h), and
    // a call has the function that jumped to the runtime (callers/tail_calls.h).
    const void *route;
    const char *label;
    const void *caller; // With `outlined`: the return address of the call, or NULL.
    bool outlined;
};

struct team_role {
    unsigned level, position, team_size;
};

static ALWAYS_INLINE struct site site_of_call(const struct agent_thread *self,
                                              const void *return_address)
{
    return (struct site){.address = return_address,
                         .route = tail_calls_function(&self->ledger.tail_calls, return_address)};
}

// Zeroed memory that lasts as long as the thread. NULL when the arena is full.
void *cells_allocate(struct agent_thread *self, size_t size);
// Forgets what an ended thread left in this record.
void cells_reset(struct agent_thread *self);

// When the arena is full this gives the region's cell, so that time is still accounted for.
struct site_counters *cells_find_slowly(struct agent_thread *self, uint64_t scope,
                                        struct site site);

enum { SCOPE_KIND_SHIFT = 56 };

static ALWAYS_INLINE uint64_t scope_of_site(const struct agent_thread *self, enum site_kind kind)
{
    return (uint64_t)kind << SCOPE_KIND_SHIFT | self->ledger.member.region->ref;
}

static ALWAYS_INLINE uint64_t scope_of_region(struct team_role role)
{
    return (uint64_t)SITE_REGION << SCOPE_KIND_SHIFT | (uint64_t)(uint16_t)role.level << 32 |
           (uint64_t)(uint16_t)role.position << 16 | (uint16_t)role.team_size;
}

static ALWAYS_INLINE struct site_counters **cells_bucket(const struct ledger_memory *memory,
                                                         const void *address, const void *route,
                                                         uint64_t scope)
{
    uint64_t hash = ((uintptr_t)address + (uintptr_t)route * 9 + scope * 31) * 0x9e3779b97f4a7c15;
    return &memory->buckets[(hash >> 32) & (memory->bucket_count - 1)];
}

// False once the cell's address may have come to mean other code.
static ALWAYS_INLINE bool cell_is_current(const struct site_counters *cell)
{
    return cell->generation == atomic_load_explicit(&modules_generation, memory_order_relaxed);
}

static ALWAYS_INLINE bool cell_has_key(const struct site_counters *cell, struct site site)
{
    return cell->address == site.address && cell->route == site.route && cell->label == site.label;
}

// NULL if the cell is new, or has to be checked.
static ALWAYS_INLINE struct site_counters *cells_peek(struct agent_thread *self, struct site site,
                                                      uint64_t scope)
{
    struct site_counters *cell =
        *cells_bucket(&self->ledger.memory, site.address, site.route, scope);
    while (cell && UNLIKELY(!cell_has_key(cell, site) || cell->scope != scope))
        cell = cell->next_in_bucket;
    return LIKELY(cell && cell_is_current(cell)) ? cell : NULL;
}

static ALWAYS_INLINE bool cell_is_site(const struct site_counters *cell, enum site_kind kind,
                                       const void *address)
{
    return cell->address == address && cell->shared.kind == kind && cell_is_current(cell);
}

// As cells_peek, within the thread's current region. Hashing takes a chain of five loads, which a
// site that repeats is spared.
static ALWAYS_INLINE struct site_counters *cells_peek_site(struct agent_thread *self,
                                                           enum site_kind kind, struct site site)
{
    struct site_counters *cell = self->ledger.member.recent;
    if (LIKELY(cell_is_site(cell, kind, site.address) && cell_has_key(cell, site)))
        return cell;
    cell = cells_peek(self, site, scope_of_site(self, kind));
    if (LIKELY(cell))
        self->ledger.member.recent = cell;
    return cell;
}

// The cell of a site within the thread's current region.
static ALWAYS_INLINE struct site_counters *cell_of_site(struct agent_thread *self,
                                                        enum site_kind kind, struct site site)
{
    struct site_counters *cell = cells_peek_site(self, kind, site);
    if (LIKELY(cell))
        return cell;
    // Passing `site` itself would keep it in memory on the fast path too, where copying it stalls.
    return cells_find_slowly(
        self, scope_of_site(self, kind),
        (struct site){site.address, site.route, site.label, site.caller, site.outlined});
}

static ALWAYS_INLINE struct site_counters *
cell_of_call(struct agent_thread *self, enum site_kind kind, const void *return_address)
{
    return cell_of_site(self, kind, site_of_call(self, return_address));
}

static ALWAYS_INLINE struct site_counters *
cell_of_region(struct agent_thread *self, const struct site *site, struct team_role role)
{
    struct site_counters *cell = cells_peek(self, *site, scope_of_region(role));
    return LIKELY(cell) ? cell : cells_find_slowly(self, scope_of_region(role), *site);
}

// NULL when the arena is full.
struct site_counters *cells_create_serial(struct agent_thread *self);
