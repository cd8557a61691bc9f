// The agent's record of each thread.
#pragma once

#include "agent/agent.h"
#include "agent/ledger/thread_ledger.h"

struct agent_thread {
    struct arena_thread shared;
    struct thread_ledger ledger;
    struct sampler *sampler;
    uint64_t python_state;      // Its PyThreadState as last found; see callers/python.c.
    unsigned first_deep_module; // See hooks/plugins.c.
};

extern __thread struct agent_thread *agent_thread __attribute__((tls_model("initial-exec")));

// Starts the agent and takes on the calling thread, as far as needed. NULL if the agent has stepped
// aside, is being started by this thread, or the thread has ended. Not for signal handlers.
struct agent_thread *thread_adopt(void);

// The calling thread's record, or NULL if hooks must simply pass their calls on.
static inline struct agent_thread *thread_self(void)
{
    struct agent_thread *self = agent_thread;
    return LIKELY(self) ? self : thread_adopt();
}
