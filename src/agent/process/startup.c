#include "agent/process/startup.h"

#include "agent/code/finder.h"
#include "agent/code/registry.h"
#include "agent/ledger/lifecycle.h"
#include "agent/process/fork.h"
#include "agent/process/image.h"
#include "agent/process/kernel.h"
#include "agent/process/libc.h"
#include "agent/signals/actions.h"
#include "agent/threads/records.h"

enum stage { UNSTARTED, STARTING, RUNNING, ASIDE };

static _Atomic int stage;

static bool start(void)
{
    libc_find_all();
    if (!image_find_session() || !threads_prepare() || !fork_watch() || !image_open(false))
        return false;
    finder_refresh();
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

bool agent_runs_here(void)
{
    return stage == RUNNING && image_is_this_process();
}

bool agent_restart_after_fork(void)
{
    if (stage != RUNNING || !image_open(true)) {
        stage = ASIDE;
        return false;
    }
    registry_reset_after_fork();
    ledger_reset_after_fork();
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
    agent.image->exited = agent_now();
}

EXPORTED void WRAPPER(_exit)(int status)
{
    if (agent_runs_here())
        threads_note_last_usage();
    REAL(_exit)(status);
    __builtin_unreachable();
}
