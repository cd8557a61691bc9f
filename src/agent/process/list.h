// Adding to the arena's lists that any thread may write. Safe in a signal handler.
#pragma once

#include "agent/agent.h"

// `next` is the record's own link.
static inline void list_push(_Atomic arena_ref *head, const void *record, arena_ref *next)
{
    arena_ref first = *head;
    do
        *next = first;
    while (!atomic_compare_exchange_weak(head, &first, agent_ref(record)));
}
