// The agent's state for this process, and its memory. Safe in a signal handler unless noted.
#pragma once

#include "protocol/arena.h"
#include "protocol/stopwatch.h"

#define EXPORTED __attribute__((visibility("default")))

struct agent {
    struct session *session;
    struct arena arena;
    struct arena_process *process;
    enum tick_source tick_source;
};

// A fork child gets a new arena; the parent's stays mapped at its address as private memory, so
// that a hook which the fork interrupted can still write there.
extern INTERNAL struct agent agent;

static inline uint64_t agent_now(void)
{
    return stopwatch_read(&agent.session->stopwatch, agent.tick_source);
}

static inline arena_ref agent_ref(const void *record)
{
    return record ? (arena_ref)((const char *)record - agent.arena.base) : 0;
}

static inline void *agent_record(arena_ref ref)
{
    return ref ? agent.arena.base + ref : NULL;
}

// Zeroed, 64-byte aligned arena memory that is never freed. NULL, with the trouble counted, when
// the arena is full.
void *agent_allocate(size_t size);
arena_ref agent_copy_string(const char *text); // 0 when the arena is full.
void agent_count_trouble(enum agent_trouble trouble);
