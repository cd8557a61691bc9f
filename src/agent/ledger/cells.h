// Finds or makes a thread's cell for a site, and owns the memory behind a thread's accounts.
#pragma once

#include "agent/modules/modules.h"
#include "agent/thread.h"

// How a hook identifies a construct.
struct site {
    const void *address; // An outlined function, or a return address.
    const void *caller;  // With `outlined`: the return address of the call, or NULL.
    const char *label;
    bool outlined;
};

struct team_role {
    unsigned level, position, team_size;
};

static ALWAYS_INLINE struct site site_of_call(const void *return_address)
{
    return (struct site){.address = return_address};
}

// Zeroed memory that lasts as long as the thread. NULL when the arena is full.
void *cells_allocate(struct agent_thread *self, size_t size);
// Forgets what an ended thread left in this record.
void cells_reset(struct agent_thread *self);

// Takes a site's members one by one, so that the fast path need not keep them in memory. When the
// arena is full this gives the region's cell, so that time is still accounted for.
struct site_counters *cells_find_slowly(struct agent_thread *self, uint64_t context,
                                        const void *address, const void *caller, const char *label,
                                        bool outlined);

enum { CONTEXT_KIND_SHIFT = 56 };

static ALWAYS_INLINE struct site_counters **cells_bucket(const struct ledger_memory *memory,
                                                         const void *address, uint64_t context)
{
    uint64_t hash = ((uintptr_t)address + context * 31) * 0x9e3779b97f4a7c15;
    return &memory->buckets[(hash >> 32) & (memory->bucket_count - 1)];
}

// False once the cell's address may have come to mean other code.
static ALWAYS_INLINE bool cell_is_current(const struct site_counters *cell)
{
    return cell->generation == atomic_load_explicit(&modules_generation, memory_order_relaxed);
}

// NULL if the cell is new, or has to be checked.
static ALWAYS_INLINE struct site_counters *cells_peek(struct agent_thread *self,
                                                      const void *address, uint64_t context)
{
    struct site_counters *cell = *cells_bucket(&self->ledger.memory, address, context);
    while (cell && UNLIKELY(cell->address != address || cell->context != context))
        cell = cell->next_in_bucket;
    return LIKELY(cell && cell_is_current(cell)) ? cell : NULL;
}

static ALWAYS_INLINE uint64_t context_of_site(const struct agent_thread *self, enum site_kind kind)
{
    return (uint64_t)kind << CONTEXT_KIND_SHIFT | self->ledger.member.region->ref;
}

static ALWAYS_INLINE bool cell_is_site(const struct site_counters *cell, enum site_kind kind,
                                       const void *address)
{
    return cell->address == address && cell->shared.kind == kind && cell_is_current(cell);
}

// As cells_peek, within the thread's current region. Hashing takes a chain of five loads, which a
// site that repeats is spared.
static ALWAYS_INLINE struct site_counters *cells_peek_site(struct agent_thread *self,
                                                           enum site_kind kind, const void *address)
{
    struct site_counters *cell = self->ledger.member.recent;
    if (LIKELY(cell_is_site(cell, kind, address)))
        return cell;
    cell = cells_peek(self, address, context_of_site(self, kind));
    if (LIKELY(cell))
        self->ledger.member.recent = cell;
    return cell;
}

// The cell of a site within the thread's current region.
static ALWAYS_INLINE struct site_counters *cell_of_site(struct agent_thread *self,
                                                        enum site_kind kind, struct site site)
{
    struct site_counters *cell = cells_peek_site(self, kind, site.address);
    return LIKELY(cell) ? cell
                        : cells_find_slowly(self, context_of_site(self, kind), site.address,
                                            site.caller, site.label, site.outlined);
}

static ALWAYS_INLINE struct site_counters *
cell_of_call(struct agent_thread *self, enum site_kind kind, const void *return_address)
{
    return cell_of_site(self, kind, site_of_call(return_address));
}

static ALWAYS_INLINE struct site_counters *
cell_of_region(struct agent_thread *self, const struct site *site, struct team_role role)
{
    uint64_t context = (uint64_t)SITE_REGION << CONTEXT_KIND_SHIFT |
                       (uint64_t)(uint16_t)role.level << 32 |
                       (uint64_t)(uint16_t)role.position << 16 | (uint16_t)role.team_size;
    struct site_counters *cell = cells_peek(self, site->address, context);
    return LIKELY(cell) ? cell
                        : cells_find_slowly(self, context, site->address, site->caller, site->label,
                                            site->outlined);
}

struct site_counters *
cells_create_serial(struct agent_thread *self); // NULL when the arena is full.
