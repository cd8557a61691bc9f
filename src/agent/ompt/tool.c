// Offers the agent to a runtime as its OMPT tool.
#include "agent/marks.h"
#include "agent/modules/loaded.h"
#include "agent/ompt/callbacks.h"
#include "agent/ompt/user_tool.h"
#include "protocol/runtime_symbols.h"

// The results are omp_control_tool's: 0 for success, 1 for a command that is ignored.
static int on_control_tool(uint64_t command, uint64_t modifier IGNORED, void *argument IGNORED,
                           const void *code IGNORED)
{
    if (command != OMPT_CONTROL_START && command != OMPT_CONTROL_PAUSE &&
        command != OMPT_CONTROL_END)
        return 1;
    marks_add(command == OMPT_CONTROL_START ? MARK_RESUME : MARK_PAUSE, NULL);
    return 0;
}

static const struct callback {
    enum ompt_event event;
    ompt_function *function;
    enum { ESSENTIAL, OPTIONAL, FOR_SPAN } need;
} callbacks[] = {
    {OMPT_THREAD_BEGIN, (ompt_function *)on_thread_begin, OPTIONAL},
    {OMPT_PARALLEL_BEGIN, (ompt_function *)on_parallel_begin, ESSENTIAL},
    {OMPT_PARALLEL_END, (ompt_function *)on_parallel_end, ESSENTIAL},
    {OMPT_IMPLICIT_TASK, (ompt_function *)on_implicit_task, ESSENTIAL},
    {OMPT_WORK, (ompt_function *)on_work, OPTIONAL},
    {OMPT_SYNC_REGION_WAIT, (ompt_function *)on_sync_region_wait, ESSENTIAL},
    {OMPT_REDUCTION, (ompt_function *)on_reduction, OPTIONAL},
    {OMPT_MUTEX_ACQUIRE, (ompt_function *)on_mutex_acquire, ESSENTIAL},
    {OMPT_MUTEX_ACQUIRED, (ompt_function *)on_mutex_acquired, ESSENTIAL},
    {OMPT_MUTEX_RELEASED, (ompt_function *)on_mutex_released, ESSENTIAL},
    {OMPT_NEST_LOCK, (ompt_function *)on_nest_lock, OPTIONAL},
    {OMPT_TASK_CREATE, (ompt_function *)on_task_create, ESSENTIAL},
    {OMPT_TASK_SCHEDULE, (ompt_function *)on_task_schedule, ESSENTIAL},
    {OMPT_CONTROL_TOOL, (ompt_function *)on_control_tool, OPTIONAL},
    {OMPT_TARGET_EMI, (ompt_function *)on_target, OPTIONAL},
    {OMPT_TARGET_DATA_OP_EMI, (ompt_function *)on_target_data_op, OPTIONAL},
    {OMPT_TARGET_SUBMIT_EMI, (ompt_function *)on_target_submit, OPTIONAL},
    {OMPT_SYNC_REGION, (ompt_function *)on_sync_region, FOR_SPAN},
    {OMPT_DEPENDENCES, (ompt_function *)on_dependences, FOR_SPAN},
};

// A runtime that is part of the program's own file cannot be told from the program by address.
static void remember_library(const struct loaded_file *module)
{
    for (int at = 0; at < MOST_OMPT_MODULES && module->order > 0; at++) {
        if (ompt_modules[at].size == 0 || ompt_modules[at].start == module->start) {
            ompt_modules[at] = (struct module_extent){module->start, module->end - module->start};
            return;
        }
    }
}

// The hooks already follow a runtime that has GCC's interface and not LLVM's.
static bool is_interposed(const struct loaded_file *runtime)
{
    return runtime->order > 0 && loaded_function(runtime, SYMBOL_OF_GOMP_INTERFACE, NULL) &&
           !loaded_function(runtime, SYMBOL_OF_KMPC_INTERFACE, NULL);
}

static int initialize(ompt_lookup *lookup, int initial_device, ompt_data *tool)
{
    ompt_callback_setter *set_callback = (ompt_callback_setter *)lookup("ompt_set_callback");
    struct ompt_tool *users = tool->pointer;
    struct loaded_file runtime, own;
    if (!set_callback || !loaded_around(lookup, &runtime) || is_interposed(&runtime))
        return users ? users->initialize(lookup, initial_device, &users->data) : 0;
    if (loaded_around(callbacks, &own))
        remember_library(&own);
    remember_library(&runtime);
    if (users && user_tool_join(users, lookup, initial_device))
        set_callback = user_tool_share_callback;
    else
        tool->pointer = NULL;

    bool refused = false;
    for (const struct callback *callback = callbacks; callback < callbacks + COUNT_OF(callbacks);
         callback++) {
        if (callback->need == FOR_SPAN && !agent.session->follow_span)
            continue;
        if (set_callback(callback->event, callback->function) < OMPT_SET_SOMETIMES)
            refused |= callback->need != OPTIONAL;
    }
    if (refused)
        agent_count_trouble(TROUBLE_OMPT_INCOMPLETE);
    ompt_is_active = true;
    agent.process->methods |= METHOD_OMPT;
    return 1;
}

// The recorder closes the ledger, since a runtime may end late or never.
static void finalize(ompt_data *tool)
{
    struct ompt_tool *users = tool->pointer;
    if (users && users->finalize)
        users->finalize(&users->data);
}

EXPORTED struct ompt_tool *ompt_start_tool(unsigned version, const char *runtime_version);
struct ompt_tool *ompt_start_tool(unsigned version, const char *runtime_version)
{
    // The word of the second is the user's tool.
    static struct ompt_tool alone = {initialize, finalize, {0}},
                            shared = {initialize, finalize, {0}};
    struct ompt_tool *users =
        user_tool_start(version, runtime_version, __builtin_return_address(0));
    if (!thread_self())
        return users;
    if (!users)
        return &alone;
    // The relay serves one runtime, so a second one is left to the user's tool.
    if (shared.data.pointer) {
        agent_count_trouble(TROUBLE_OMPT_INCOMPLETE);
        return users;
    }
    shared.data.pointer = users;
    return &shared;
}
