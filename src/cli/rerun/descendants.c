#include "cli/rerun/descendants.h"

#include "base/memory.h"
#include "protocol/ticks.h"

#include <glob.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum { GRACE_NS = 2000000000, POLL_MS = 10 };

// The kernel lists a child under the thread that started it.
static void add_children(pid_t parent, pid_list *list)
{
    SCOPED(free_pointer) char *pattern = string_format("/proc/%d/task/*/children", parent);
    SCOPED(globfree) glob_t found = {0};
    glob(pattern, GLOB_NOSORT, NULL, &found);
    SCOPED(free_pointer) char *word = NULL;
    size_t capacity = 0;
    for (size_t at = 0; at < found.gl_pathc; at++) {
        SCOPED(close_file) FILE *file = fopen(found.gl_pathv[at], "re");
        while (file && getdelim(&word, &capacity, ' ', file) > 0)
            VECTOR_PUSH(list, (pid_t)strtol(word, NULL, 10));
    }
}

void descendants_adopt(pid_list *ret)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1L);
    add_children(getpid(), ret);
}

static bool is_listed(const pid_list *list, pid_t pid)
{
    VECTOR_EACH (listed, list)
        if (*listed == pid)
            return true;
    return false;
}

// Parents come first, so that a script does not go on to its next command. Tells whether there was
// any process to signal.
static bool signal_all(const pid_list *spared, int number)
{
    SCOPED(vector_deinit) pid_list family = {0};
    add_children(getpid(), &family);
    bool any = false;
    for (size_t at = 0; at < family.count; at++) {
        pid_t pid = family.items[at];
        if (pid <= 0 || is_listed(spared, pid))
            continue;
        add_children(pid, &family);
        any |= kill(pid, number) == 0;
        waitpid(pid, NULL, WNOHANG);
    }
    return any;
}

static void wait_for_grace(const pid_list *spared)
{
    uint64_t deadline = clock_nanoseconds(CLOCK_MONOTONIC) + GRACE_NS;
    while (signal_all(spared, 0) && clock_nanoseconds(CLOCK_MONOTONIC) < deadline)
        poll(NULL, 0, POLL_MS);
}

void descendants_end(const pid_list *spared, bool patient)
{
    if (patient)
        wait_for_grace(spared);
    signal_all(spared, SIGTERM);
    wait_for_grace(spared);
    while (signal_all(spared, SIGKILL))
        poll(NULL, 0, POLL_MS);
}
