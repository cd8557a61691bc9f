// An OMPT tool that keeps its own marks in the runtime's words, checks them, and prints counts.
#include <dlfcn.h>
#include <omp-tools.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum { REGION_MARK = 0x1234, TASK_MARK = 0x5678 };
static ompt_get_parallel_info_t get_parallel_info;
static ompt_get_callback_t get_callback;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static long regions, members, tasks, ended_tasks, threads, faults;

static void add(long *counter, long amount)
{
    pthread_mutex_lock(&mutex);
    *counter += amount;
    pthread_mutex_unlock(&mutex);
}

static void check_place(const void *code)
{
    Dl_info file;
    add(&faults, code && dladdr(code, &file) && strstr(file.dli_fname, "libompscope"));
}

static void on_thread_end(ompt_data_t *thread)
{
    add(&threads, 1);
}

static void on_parallel_begin(ompt_data_t *task, const ompt_frame_t *frame, ompt_data_t *parallel,
                              unsigned size, int flags, const void *code)
{
    add(&faults, parallel->value != 0);
    parallel->value = REGION_MARK;
    add(&regions, 1);
    check_place(code);
}

static void on_implicit_task(ompt_scope_endpoint_t endpoint, ompt_data_t *parallel,
                             ompt_data_t *task, unsigned size, unsigned position, int flags)
{
    if (endpoint != ompt_scope_begin || flags & ompt_task_initial)
        return;
    add(&faults, parallel->value != REGION_MARK);
    add(&members, 1);
}

static void on_task_create(ompt_data_t *parent, const ompt_frame_t *frame, ompt_data_t *task,
                           int flags, int has_dependences, const void *code)
{
    ompt_data_t *parallel;
    int size;
    add(&faults, !get_parallel_info(0, &parallel, &size) || parallel->value != REGION_MARK);
    ompt_callback_t own = NULL;
    get_callback(ompt_callback_task_create, &own);
    add(&faults, own != (ompt_callback_t)on_task_create);
    task->value = TASK_MARK;
    add(&tasks, 1);
    check_place(code);
}

static void on_task_schedule(ompt_data_t *prior, ompt_task_status_t status, ompt_data_t *next)
{
    add(&ended_tasks, status == ompt_task_complete && prior->value == TASK_MARK);
}

static int initialize(ompt_function_lookup_t lookup, int device, ompt_data_t *tool)
{
    ompt_set_callback_t set = (ompt_set_callback_t)lookup("ompt_set_callback");
    get_callback = (ompt_get_callback_t)lookup("ompt_get_callback");
    get_parallel_info = (ompt_get_parallel_info_t)lookup("ompt_get_parallel_info");
    set(ompt_callback_thread_end, (ompt_callback_t)on_thread_end);
    set(ompt_callback_parallel_begin, (ompt_callback_t)on_parallel_begin);
    set(ompt_callback_implicit_task, (ompt_callback_t)on_implicit_task);
    set(ompt_callback_task_create, (ompt_callback_t)on_task_create);
    set(ompt_callback_task_schedule, (ompt_callback_t)on_task_schedule);
#ifdef DECLINES
    return 0;
#else
    return 1;
#endif
}

static void finalize(ompt_data_t *tool)
{
    printf("{\"ended_threads\": %ld}\n", threads);
}

__attribute__((destructor)) static void report(void)
{
    printf("{\"regions\": %ld, \"members\": %ld, \"tasks\": %ld, \"ended_tasks\": %ld, "
           "\"faults\": %ld}\n",
           regions, members, tasks, ended_tasks, faults);
}

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime)
{
    static ompt_start_tool_result_t tool = {initialize, finalize, {0}};
    return &tool;
}
