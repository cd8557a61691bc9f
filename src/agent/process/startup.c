#include "agent/process/startup.h"

#include "agent/callers/contexts.h"
#include "agent/ledger/lifecycle.h"
#include "agent/modules/notes.h"
#include "agent/modules/registry.h"
#include "agent/process/fork.h"
#include "agent/process/kernel.h"
#include "agent/process/libc.h"
#include "agent/process/session.h"
#include "agent/signals/actions.h"
#include "agent/threads/records.h"
#include "protocol/agent_note.h"

enum stage { UNSTARTED, STARTING, RUNNING, ASIDE };

static _Atomic int stage;

// The one that was linked in sees calls that a preloaded one cannot.
static bool program_has_another_agent(void)
{
    const struct loaded_file *program = finder_program();
    bool is_this_one = (uintptr_t)&stage >= program->start && (uintptr_t)&stage < program->end;
    return !is_this_one && notes_find(program, AGENT_NOTE_OWNER, AGENT_NOTE_TYPE).bytes;
}

static bool start(void)
{
    libc_find_all();
    if (!session_find())
        return false;
    finder_refresh();
    if (program_has_another_agent() || !threads_prepare() || !fork_watch() || !session_join(false))
        return false;
    actions_install_handler();
    return true;
}

bool agent_start(void)
{
    // There is no environment yet when a sanitizer's runtime calls a wrapper.
    int expected = UNSTARTED;
    if (stage == UNSTARTED && environ &&
        atomic_compare_exchange_strong(&stage, &expected, STARTING)) {
        int saved_errno = errno;
        stage = start() ? RUNNING : ASIDE;
        errno = saved_errno;
    }
    return stage == RUNNING;
}

// This process was forked where no wrapper saw it, so its hooks have been writing to its parent's
// records.
static void leave_unseen_child(void)
{
    if (thread_set_aside())
        agent_count_trouble(TROUBLE_UNSEEN_CHILD);
}

bool agent_runs_here(void)
{
    if (stage != RUNNING)
        return false;
    if (session_has_this_process())
        return true;
    if (session_is_inherited())
        leave_unseen_child();
    return false;
}

bool agent_restart_after_fork(bool wanted)
{
    if (!wanted || stage != RUNNING || !session_join(true)) {
        stage = ASIDE;
        return false;
    }
    registry_reset_after_fork();
    ledger_reset_after_fork();
    contexts_reset_after_fork();
    return true;
}

__attribute__((constructor)) static void on_load(void)
{
    thread_self();
}

// Sampling goes on: other libraries' destructors may follow this one.
__attribute__((destructor)) static void on_exit_call(void)
{
    if (!agent_runs_here())
        return;
    threads_note_last_usage();
    agent.process->exited = agent_now();
}

EXPORTED void WRAPPER(_exit)(int status)
{
    if (agent_runs_here()) {
        threads_note_last_usage();
        // The recorder may not look for a while, and must not take the process to have run on.
        if (agent_thread)
            agent_thread->shared.ended = agent_now();
    }
    REAL(_exit)(status);
    __builtin_unreachable();
}
