#include "agent/ledger/span.h"

#include "agent/ledger/region_stats.h"
#include "base/hash.h"

#include <string.h>

static void span_path_extend(struct span_path *path, code_ref construct, uint64_t ticks)
{
    path->ticks += ticks;
    for (int at = 0; at < SPAN_PATH_PARTS; at++) {
        if (path->parts[at].ticks == 0 || path->parts[at].construct == construct) {
            path->parts[at].construct = construct;
            path->parts[at].ticks += ticks;
            return;
        }
    }
}

static void span_join_offer(struct span_join *join, const struct span_path *path)
{
    spin_acquire(&join->lock);
    if (path->ticks > join->longest.ticks)
        join->longest = *path;
    spin_release(&join->lock);
}

static void span_join_follow(struct span_join *join, struct span_path *path)
{
    spin_acquire(&join->lock);
    if (join->longest.ticks > path->ticks)
        *path = join->longest;
    spin_release(&join->lock);
}

// Tasks, groups, addresses and accesses all live in records of one size, which any thread may free.
enum { SPAN_RECORD_BYTES = 376 };

struct span_record {
    union {
        struct ledger_memory *owner; // While in use.
        struct span_record *next;
    };
    char bytes[SPAN_RECORD_BYTES];
};

// Zeroed. NULL when the arena is full.
static void *span_record_allocate(struct agent_thread *self)
{
    struct ledger_memory *memory = &self->ledger.memory;
    struct span_record *record = memory->spare_span_records;
    if (!record)
        record = atomic_exchange(&memory->returned_span_records, NULL);
    if (!record)
        record = agent_allocate(sizeof *record);
    if (!record)
        return NULL;
    memory->spare_span_records = record->next;
    record->owner = memory;
    return memset(record->bytes, 0, sizeof record->bytes);
}

// Back to the thread that made it, so that a lone producer of tasks does not keep allocating.
static void span_record_free(void *bytes)
{
    struct span_record *record = (void *)((char *)bytes - offsetof(struct span_record, bytes));
    struct span_record *_Atomic *returned = &record->owner->returned_span_records;
    record->next = atomic_load(returned);
    while (!atomic_compare_exchange_weak(returned, &record->next, record)) {
    }
}

// An address through which sibling tasks depend on one another. The runtime starts a task only
// after its predecessors have ended, so it is enough to keep the longest finished path of each
// kind. The parent owns a digital search tree of these, keyed by hash, which needs no balancing.
struct span_address {
    const void *address;
    struct span_address *children[2];
    struct span_join written, read;
    struct span_join *_Atomic set; // A record of its own, since few addresses have an `inoutset`.
};

// Every task with a dependence reads this address, and one on `omp_all_memory` writes it.
static const char all_memory;

enum { ACCESSES_PER_RECORD = 20 };

// Part of a child's list of the addresses that it depends on.
struct span_access {
    struct span_access *next;
    int count;
    struct {
        struct span_address *address;
        enum span_dependence kind;
    } items[ACCESSES_PER_RECORD];
};

_Static_assert(sizeof(struct span_address) <= SPAN_RECORD_BYTES, "too large for a record");
_Static_assert(sizeof(struct span_access) <= SPAN_RECORD_BYTES, "too large for a record");

static struct span_address **link_for(struct span_address **link, const void *address)
{
    for (uint64_t bits = hash_mix((uintptr_t)address); *link && (*link)->address != address;
         bits >>= 1)
        link = &(*link)->children[bits & 1];
    return link;
}

static void span_access_add(struct agent_thread *self, struct span_address **tree,
                            struct span_access **accesses, const void *address,
                            enum span_dependence kind)
{
    struct span_address **link = link_for(tree, address);
    if (!*link) {
        *link = span_record_allocate(self);
        if (!*link)
            return;
        (*link)->address = address;
    }
    if (kind == SPAN_DEPEND_INOUTSET && !(*link)->set) {
        (*link)->set = span_record_allocate(self);
        if (!(*link)->set)
            return;
    }
    struct span_access *list = *accesses;
    if (!list || list->count == ACCESSES_PER_RECORD) {
        list = span_record_allocate(self);
        if (!list)
            return;
        list->next = *accesses;
        *accesses = list;
    }
    list->items[list->count].address = *link;
    list->items[list->count++].kind = kind;
}

static void follow(struct span_address *address, enum span_dependence kind, struct span_path *path)
{
    span_join_follow(&address->written, path);
    if (kind != SPAN_DEPEND_IN)
        span_join_follow(&address->read, path);
    if (kind != SPAN_DEPEND_INOUTSET && address->set)
        span_join_follow(address->set, path);
}

static struct span_join *join_of(struct span_address *address, enum span_dependence kind)
{
    if (kind == SPAN_DEPEND_INOUTSET)
        return address->set;
    return kind == SPAN_DEPEND_IN ? &address->read : &address->written;
}

static void span_accesses_follow(const struct span_access *accesses, struct span_path *path)
{
    for (; accesses; accesses = accesses->next)
        for (int at = 0; at < accesses->count; at++)
            follow(accesses->items[at].address, accesses->items[at].kind, path);
}

// Also frees the list.
static void span_accesses_finish(struct span_access **accesses, const struct span_path *path)
{
    while (*accesses) {
        struct span_access *list = *accesses;
        for (int at = 0; at < list->count; at++)
            span_join_offer(join_of(list->items[at].address, list->items[at].kind), path);
        *accesses = list->next;
        span_record_free(list);
    }
}

static void span_address_follow(struct span_address **tree, const void *address,
                                enum span_dependence kind, struct span_path *path)
{
    struct span_address *found = *link_for(tree, address);
    if (found)
        follow(found, kind, path);
}

static void span_addresses_free(struct span_address **tree)
{
    // Rotates left children up, so that no recursion is needed.
    while (*tree) {
        struct span_address *root = *tree, *left = root->children[0];
        if (left) {
            root->children[0] = left->children[1];
            left->children[1] = root;
            *tree = left;
        } else {
            *tree = root->children[1];
            if (root->set)
                span_record_free(root->set);
            span_record_free(root);
        }
    }
}

struct span_group {
    struct span_join members;
    struct span_group *outer;
};

struct span_task {
    struct span_path path;
    struct span_join children;
    struct span_task *parent;
    struct span_team *team;
    struct span_group *group; // The innermost open one: its own, or else the one it belongs to.
    struct span_address *addresses;
    struct span_access *accesses;
    struct span_task *next_kept;
    code_ref construct;
    uint64_t counted_work; // The part of the ledger's `own_work` that is in `path`.
    uint64_t note;
    _Atomic uint32_t references; // Itself and its unfinished children.
    uint16_t missing_groups;     // Begun when the arena was full.
    uint8_t barrier;             // Which of the team's two joins it ends at.
    bool started;
};

_Static_assert(sizeof(struct span_task) <= SPAN_RECORD_BYTES, "too large for a record");

// Brings the running task's path up to date.
static struct span_task *running_task(struct agent_thread *self)
{
    struct span_task *task = self->ledger.member.span_task;
    uint64_t work = self->ledger.own_work;
    if (work > task->counted_work) {
        span_path_extend(&task->path, task->construct, work - task->counted_work);
        atomic_fetch_add(&task->team->work, work - task->counted_work);
    }
    task->counted_work = work;
    return task;
}

static void release(struct span_task *task)
{
    if (!task || atomic_fetch_sub(&task->references, 1) > 1)
        return;
    span_addresses_free(&task->addresses);
    span_record_free(task);
}

void span_team_begin(struct span_team *team)
{
    *team = (struct span_team){0};
}

void span_team_end(struct agent_thread *self, struct span_team *team, struct region_stats *stats)
{
    while (team->kept) {
        struct span_task *pattern = team->kept;
        team->kept = pattern->next_kept;
        span_task_discard(pattern);
    }
    struct span_path path = team->barriers[0].longest;
    span_join_follow(&team->barriers[1], &path);
    stats->shared.span += path.ticks;
    stats->shared.span_work += team->work;
    for (int at = 0; at < SPAN_PATH_PARTS && path.parts[at].ticks; at++)
        region_stats_add_span_part(self, stats, path.parts[at].construct, path.parts[at].ticks);
}

void span_implicit_begin(struct agent_thread *self, struct span_team *team)
{
    struct span_task *task = self->ledger.member.span_task = span_record_allocate(self);
    if (!task)
        return;
    task->team = team;
    task->references = 1;
}

void span_implicit_end(struct agent_thread *self)
{
    span_barrier_arrive(self);
    release(self->ledger.member.span_task);
    self->ledger.member.span_task = NULL;
}

void span_barrier_arrive(struct agent_thread *self)
{
    struct span_task *task = running_task(self);
    span_join_offer(&task->team->barriers[task->barrier], &task->path);
}

// With no child left, the addresses add nothing to the parent's own path.
static void forget_addresses_if_childless(struct span_task *task)
{
    if (task->references == 1)
        span_addresses_free(&task->addresses);
}

void span_barrier_leave(struct agent_thread *self)
{
    struct span_task *task = running_task(self);
    span_join_follow(&task->team->barriers[task->barrier], &task->path);
    task->barrier ^= 1;
    forget_addresses_if_childless(task);
}

void span_taskwait_end(struct agent_thread *self)
{
    struct span_task *task = running_task(self);
    span_join_follow(&task->children, &task->path);
    forget_addresses_if_childless(task);
}

void span_wait_for(struct agent_thread *self, const void *address, enum span_dependence kind)
{
    struct span_task *task = running_task(self);
    bool is_all = kind == SPAN_DEPEND_ALL_MEMORY;
    span_address_follow(&task->addresses, &all_memory, is_all ? SPAN_DEPEND_OUT : SPAN_DEPEND_IN,
                        &task->path);
    if (!is_all)
        span_address_follow(&task->addresses, address, kind, &task->path);
}

void span_group_begin(struct agent_thread *self)
{
    struct span_task *task = running_task(self);
    struct span_group *group = task->missing_groups ? NULL : span_record_allocate(self);
    if (!group) {
        task->missing_groups++;
        return;
    }
    group->outer = task->group;
    task->group = group;
}

void span_group_end(struct agent_thread *self)
{
    struct span_task *task = running_task(self);
    struct span_group *group = task->group;
    if (task->missing_groups) {
        task->missing_groups--;
    } else if (group) {
        span_join_follow(&group->members, &task->path);
        task->group = group->outer;
        span_record_free(group);
    }
}

static struct span_task *create_like(struct agent_thread *self, const struct span_task *origin,
                                     struct span_task *parent, code_ref construct)
{
    struct span_task *task = span_record_allocate(self);
    if (!task)
        return NULL;
    task->path = origin->path;
    task->team = origin->team;
    task->group = origin->group;
    task->barrier = origin->barrier;
    task->construct = construct;
    task->references = 1;
    task->parent = parent;
    parent->references++;
    return task;
}

struct span_task *span_task_create(struct agent_thread *self, code_ref construct)
{
    struct span_task *parent = running_task(self);
    return create_like(self, parent, parent, construct);
}

struct span_task *span_task_copy(struct agent_thread *self, const struct span_task *pattern)
{
    return create_like(self, pattern, pattern->parent, pattern->construct);
}

void span_task_depend(struct agent_thread *self, struct span_task *task, const void *address,
                      enum span_dependence kind)
{
    struct span_address **tree = &task->parent->addresses;
    if (!task->accesses)
        span_access_add(self, tree, &task->accesses, &all_memory, SPAN_DEPEND_IN);
    if (kind == SPAN_DEPEND_ALL_MEMORY)
        span_access_add(self, tree, &task->accesses, &all_memory, SPAN_DEPEND_OUT);
    else
        span_access_add(self, tree, &task->accesses, address, kind);
}

void span_task_resume(struct span_task *task)
{
    if (!task->started)
        span_accesses_follow(task->accesses, &task->path);
    task->started = true;
    task->counted_work = 0;
}

void span_task_pause(struct agent_thread *self, bool finished)
{
    struct span_task *task = running_task(self);
    if (!finished)
        return;
    span_accesses_finish(&task->accesses, &task->path);
    span_join_offer(&task->parent->children, &task->path);
    if (task->group)
        span_join_offer(&task->group->members, &task->path);
    span_join_offer(&task->team->barriers[task->barrier], &task->path);
    span_task_discard(task);
}

uint64_t *span_task_note(struct span_task *task)
{
    return &task->note;
}

void span_task_discard(struct span_task *pattern)
{
    release(pattern->parent);
    release(pattern);
}

void span_task_keep_to_region_end(struct span_task *pattern)
{
    pattern->next_kept = atomic_exchange(&pattern->team->kept, pattern);
}
