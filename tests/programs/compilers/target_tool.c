// An OMPT tool that counts kernel launches, in the form of OpenMP 5.1, or with -DOLD that of 5.0.
#include <omp-tools.h>
#include <stdio.h>

static _Atomic int launches;

static void on_submit(ompt_scope_endpoint_t endpoint)
{
#ifdef OLD
    launches++;
#else
    launches += endpoint == ompt_scope_begin;
#endif
}

static int initialize(ompt_function_lookup_t lookup, int device, ompt_data_t *tool)
{
    ompt_set_callback_t set = (ompt_set_callback_t)lookup("ompt_set_callback");
#ifdef OLD
    set(ompt_callback_target_submit, (ompt_callback_t)on_submit);
#else
    set(ompt_callback_target_submit_emi, (ompt_callback_t)on_submit);
#endif
    return 1;
}

static void finalize(ompt_data_t *tool)
{
    printf("{\"tools_launches\": %d}\n", launches);
}

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime)
{
    static ompt_start_tool_result_t tool = {initialize, finalize, {0}};
    return &tool;
}
