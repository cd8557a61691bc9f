// The process's task constructs, numbered so that a task can carry its construct in a few bits.
#pragma once

#include "agent/ledger/cells.h"

enum { MOST_TASK_CONSTRUCTS = 4096 };

struct task_construct {
    const void *_Atomic address;
    const void *_Atomic caller;
    const char *_Atomic label;
    _Atomic uint32_t generation; // Of the modules, when the caller and the label were noted.
    _Atomic bool outlined;
};

extern INTERNAL struct task_construct task_constructs[MOST_TASK_CONSTRUCTS];

// NULL, with the trouble counted, when the table is full.
const struct task_construct *construct_add(const void *address, const void *caller,
                                           const char *label, bool outlined);

static ALWAYS_INLINE size_t construct_first_slot(const void *address)
{
    return ((uintptr_t)address * 0x9e3779b97f4a7c15 >> 32) % MOST_TASK_CONSTRUCTS;
}

static ALWAYS_INLINE const struct task_construct *construct_of(struct site site)
{
    const struct task_construct *construct = &task_constructs[construct_first_slot(site.address)];
    if (LIKELY(construct->address == site.address &&
               construct->generation == modules_generation + 1))
        return construct;
    return construct_add(site.address, site.caller, site.label, site.outlined);
}

struct site_counters *construct_find_cell(struct agent_thread *self,
                                          const struct task_construct *construct);

static ALWAYS_INLINE struct site_counters *cell_of_construct(struct agent_thread *self,
                                                             const struct task_construct *construct)
{
    struct site_counters *cell = self->ledger.member.recent;
    return LIKELY(cell->construct == construct && cell_is_current(cell))
               ? cell
               : construct_find_cell(self, construct);
}
