#include "agent/ledger/span.h"

#include "agent/ledger/region_stats.h"
#include "agent/ledger/span_dependences.h"
#include "agent/ledger/span_records.h"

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

void span_wait_for(struct agent_thread *self, const void *address, bool writes)
{
    struct span_task *task = running_task(self);
    span_address_follow(&task->addresses, address, writes, &task->path);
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
                      bool writes)
{
    span_access_add(self, &task->parent->addresses, &task->accesses, address, writes);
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
