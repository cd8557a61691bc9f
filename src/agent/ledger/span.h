// Follows the longest chain of work through a region's task graph while it unfolds.
//
// Each task carries the longest path that ends at its present point. A child starts from its
// parent's path and the paths of the tasks that it depends on; a taskwait, taskgroup or barrier
// goes on from the longest path that it waited for. Only live tasks have a record.
//
// A task's path is written by the thread that runs the task. Paths meet in joins, each under a lock
// of its own. A record lasts until its task and all of that task's children have finished.
#pragma once

#include "agent/ledger/spin_lock.h"
#include "agent/thread.h"

// Work of further constructs counts in `ticks` alone.
enum { SPAN_PATH_PARTS = 8 };

// A chain of work, with the constructs that make it up.
struct span_path {
    uint64_t ticks;
    struct {
        code_ref construct;
        uint64_t ticks;
    } parts[SPAN_PATH_PARTS];
};

// The longest of the paths that end at one point of waiting.
struct span_join {
    spin_lock lock;
    struct span_path longest;
};

// What a task's `depend` clause makes it follow among its earlier siblings.
enum span_dependence {
    SPAN_DEPEND_IN,         // Those with that address, unless they too are `in`.
    SPAN_DEPEND_INOUTSET,   // Likewise, unless they too are `inoutset`.
    SPAN_DEPEND_OUT,        // All with that address. Also `inout` and `mutexinoutset`.
    SPAN_DEPEND_ALL_MEMORY, // All with any dependence, as later ones follow it. It has no address.
};

struct span_team {
    struct span_join barriers[2]; // Alternate, since a fast thread can be one barrier ahead.
    _Atomic uint64_t work;
    struct span_task *_Atomic kept; // Patterns of taskloops that nothing waits for.
};

void span_team_begin(struct span_team *team);
void span_team_end(struct agent_thread *self, struct span_team *team, struct region_stats *stats);
void span_implicit_begin(struct agent_thread *self, struct span_team *team);

// These act on the thread's `member.span_task`, which must be set, after a ledger transition.
void span_implicit_end(struct agent_thread *self);
void span_barrier_arrive(struct agent_thread *self);
void span_barrier_leave(struct agent_thread *self);
void span_taskwait_end(struct agent_thread *self);
void span_group_begin(struct agent_thread *self);
void span_group_end(struct agent_thread *self);
void span_task_pause(struct agent_thread *self, bool finished);
// For a taskwait with dependences, once it is over.
void span_wait_for(struct agent_thread *self, const void *address, enum span_dependence kind);
// A child of the running task, or NULL when the arena is full.
struct span_task *span_task_create(struct agent_thread *self, code_ref construct);

void span_task_depend(struct agent_thread *self, struct span_task *task, const void *address,
                      enum span_dependence kind);
void span_task_resume(struct span_task *task);
// A word that the adapter may keep with the task.
uint64_t *span_task_note(struct span_task *task);

// A taskloop's tasks are copies of one pattern, which itself never runs.
struct span_task *span_task_copy(struct agent_thread *self, const struct span_task *pattern);
void span_task_discard(struct span_task *pattern);
void span_task_keep_to_region_end(struct span_task *pattern);
