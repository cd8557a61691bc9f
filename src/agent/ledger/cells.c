#include "agent/ledger/cells.h"

#include <string.h>

enum { BLOCK_BYTES = 4096, FIRST_BUCKET_COUNT = 64 };

struct block {
    struct block *next;
    size_t used;
    char bytes[BLOCK_BYTES - 2 * sizeof(size_t)];
};

void *cells_allocate(struct agent_thread *self, size_t size)
{
    struct ledger_memory *memory = &self->ledger.memory;
    size = (size + 7) & ~(size_t)7;
    struct block *block = memory->current;
    if (!block || size > sizeof block->bytes - block->used) {
        struct block **link = block ? &block->next : &memory->first;
        if (!*link)
            *link = agent_allocate(sizeof *block);
        if (!*link)
            return NULL;
        block = memory->current = *link;
    }
    block->used += size;
    return block->bytes + block->used - size;
}

void cells_reset(struct agent_thread *self)
{
    struct ledger_memory *memory = &self->ledger.memory;
    atomic_store(&self->shared.cells, 0);
    atomic_store(&self->shared.region_stats, 0);
    for (struct block *block = memory->first; block && block->used; block = block->next) {
        memset(block->bytes, 0, block->used);
        block->used = 0;
    }
    memory->current = NULL;
    for (uint32_t at = 0; at < memory->bucket_count; at++)
        memory->buckets[at] = NULL;
    memory->cell_count = 0;
}

static void add_to_bucket(struct ledger_memory *memory, struct site_counters *cell)
{
    struct site_counters **bucket = cells_bucket(memory, cell->address, cell->route, cell->scope);
    cell->next_in_bucket = *bucket;
    *bucket = cell;
}

// Without room to grow, the chains just get longer.
static void grow_buckets(struct ledger_memory *memory)
{
    uint32_t old_count = memory->bucket_count, count = GREATER(old_count * 4, FIRST_BUCKET_COUNT);
    struct site_counters **old = memory->buckets,
                         **buckets = agent_allocate(count * sizeof(struct site_counters *));
    if (!buckets)
        return;
    memory->buckets = buckets;
    memory->bucket_count = count;
    for (uint32_t at = 0; at < old_count; at++) {
        while (old[at]) {
            struct site_counters *cell = old[at];
            old[at] = cell->next_in_bucket;
            add_to_bucket(memory, cell);
        }
    }
}

static void publish(struct agent_thread *self, struct site_counters *cell)
{
    cell->ref = agent_ref(&cell->shared);
    cell->shared.next = atomic_load_explicit(&self->shared.cells, memory_order_relaxed);
    atomic_store_explicit(&self->shared.cells, cell->ref, memory_order_release);
}

static code_ref code_of(const struct site *site)
{
    return modules_code_ref((const char *)site->address - !site->outlined);
}

static void describe(struct arena_site_counters *cell, const struct site *site, uint64_t scope,
                     const struct site_counters *region)
{
    cell->kind = (uint8_t)(scope >> SCOPE_KIND_SHIFT);
    cell->first_used = agent_now();
    cell->code = code_of(site);
    cell->outlined = site->outlined;
    cell->caller = site->caller ? modules_code_ref((const char *)site->caller - 1) : 0;
    cell->label = site->label ? agent_copy_string(site->label) : 0;
    if (cell->kind == SITE_REGION) {
        cell->context = agent_ref(site->route);
        cell->level = (uint16_t)(scope >> 32);
        cell->position = (uint16_t)(scope >> 16);
        cell->team_size = (uint16_t)scope;
        return;
    }
    cell->callee = site->route && !site->outlined ? modules_code_ref(site->route) : 0;
    cell->region = region->shared.kind == SITE_REGION ? region->ref : 0;
    cell->level = region->shared.level;
    cell->position = region->shared.position;
    cell->team_size = region->shared.team_size;
}

// After a dlclose the address may belong to another library, and then to another site.
static struct site_counters *revalidate(struct ledger_memory *memory, const struct site *site,
                                        uint64_t scope)
{
    for (struct site_counters **link = cells_bucket(memory, site->address, site->route, scope);
         *link; link = &(*link)->next_in_bucket) {
        struct site_counters *cell = *link;
        if (!cell_has_key(cell, *site) || cell->scope != scope)
            continue;
        if (cell->shared.code == code_of(site))
            return cell;
        *link = cell->next_in_bucket;
        break;
    }
    return NULL;
}

struct site_counters *cells_find_slowly(struct agent_thread *self, uint64_t scope, struct site site)
{
    struct ledger_memory *memory = &self->ledger.memory;
    uint32_t generation = atomic_load(&modules_generation);
    struct site_counters *cell = revalidate(memory, &site, scope);
    if (!cell) {
        cell = cells_allocate(self, sizeof *cell);
        if (!cell)
            return self->ledger.member.region;
        cell->address = site.address;
        cell->route = site.route;
        cell->label = site.label;
        cell->scope = scope;
        describe(&cell->shared, &site, scope, self->ledger.member.region);
        publish(self, cell);
        if (++memory->cell_count > memory->bucket_count)
            grow_buckets(memory);
        add_to_bucket(memory, cell);
    }
    cell->generation = generation;
    return cell;
}

struct site_counters *cells_create_serial(struct agent_thread *self)
{
    if (!self->ledger.memory.buckets)
        grow_buckets(&self->ledger.memory);
    struct site_counters *cell = cells_allocate(self, sizeof *cell);
    if (!cell || !self->ledger.memory.buckets)
        return NULL;
    cell->shared.kind = SITE_SERIAL;
    cell->shared.team_size = 1;
    publish(self, cell);
    return cell;
}
