// An OMPT tool whose callbacks do nothing: the least that any tool on libomp can cost.
#include "agent/ompt/interface.h"

static void do_nothing(void)
{
}

static int initialize(ompt_lookup *lookup, int initial_device, ompt_data *tool)
{
    static const int events[] = {OMPT_PARALLEL_BEGIN,   OMPT_PARALLEL_END,   OMPT_IMPLICIT_TASK,
                                 OMPT_SYNC_REGION_WAIT, OMPT_TASK_CREATE,    OMPT_TASK_SCHEDULE,
                                 OMPT_MUTEX_ACQUIRE,    OMPT_MUTEX_ACQUIRED, OMPT_MUTEX_RELEASED};
    (void)initial_device, (void)tool;
    int (*set_callback)(int, ompt_function *) =
        (int (*)(int, ompt_function *))lookup("ompt_set_callback");
    for (unsigned at = 0; at < sizeof events / sizeof *events; at++)
        set_callback(events[at], do_nothing);
    return 1;
}

static void finalize(ompt_data *tool)
{
    (void)tool;
}

struct ompt_tool *ompt_start_tool(unsigned version, const char *runtime_version);
struct ompt_tool *ompt_start_tool(unsigned version, const char *runtime_version)
{
    static struct ompt_tool tool = {initialize, finalize, {0}};
    (void)version, (void)runtime_version;
    return &tool;
}
