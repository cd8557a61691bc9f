// The part of the OpenMP tool interface that the agent uses, with the standard's numbers.
// Declared here so that building needs no runtime's header.
#pragma once

#include <stdint.h>

typedef union {
    uint64_t value;
    void *pointer;
} ompt_data;

typedef void ompt_function(void);
typedef ompt_function *ompt_lookup(const char *name);
typedef int ompt_callback_setter(int event, ompt_function *callback);

struct ompt_tool {
    int (*initialize)(ompt_lookup *lookup, int initial_device, ompt_data *tool);
    void (*finalize)(ompt_data *tool);
    ompt_data data;
};

struct ompt_dependence {
    ompt_data variable;
    int type;
};

enum ompt_event {
    OMPT_THREAD_BEGIN = 1,
    OMPT_PARALLEL_BEGIN = 3,
    OMPT_PARALLEL_END = 4,
    OMPT_TASK_CREATE = 5,
    OMPT_TASK_SCHEDULE = 6,
    OMPT_IMPLICIT_TASK = 7,
    OMPT_TARGET = 8,
    OMPT_TARGET_SUBMIT = 10,
    OMPT_CONTROL_TOOL = 11,
    OMPT_SYNC_REGION_WAIT = 16,
    OMPT_MUTEX_RELEASED = 17,
    OMPT_DEPENDENCES = 18,
    OMPT_WORK = 20,
    OMPT_SYNC_REGION = 23,
    OMPT_MUTEX_ACQUIRE = 26,
    OMPT_MUTEX_ACQUIRED = 27,
    OMPT_NEST_LOCK = 28,
    OMPT_REDUCTION = 31,
    OMPT_TARGET_EMI = 33,
    OMPT_TARGET_DATA_OP_EMI = 34,
    OMPT_TARGET_SUBMIT_EMI = 35,
};

enum { OMPT_LAST_EVENT = 37 };
enum { OMPT_SET_SOMETIMES = 3 }; // Lower results mean that the event never comes.
enum { OMPT_BEGIN = 1, OMPT_END = 2 };
enum { OMPT_THREAD_WORKER = 2 };
enum { OMPT_PARALLEL_LEAGUE = 0x40000000 };
enum {
    OMPT_TASK_EXPLICIT = 4,
    OMPT_TASK_TARGET = 8,
    OMPT_TASK_TASKWAIT = 0x10,
    OMPT_TASK_UNTIED = 0x10000000
};
enum {
    OMPT_DEPEND_IN = 1,
    OMPT_DEPEND_SOURCE = 5,
    OMPT_DEPEND_SINK = 6,
    OMPT_DEPEND_INOUTSET = 7,
    OMPT_DEPEND_OUT_ALL_MEMORY = 34,
    OMPT_DEPEND_INOUT_ALL_MEMORY = 35,
};
enum { OMPT_CONTROL_START = 1, OMPT_CONTROL_PAUSE = 2, OMPT_CONTROL_END = 4 };

enum ompt_work {
    OMPT_WORK_LOOP = 1,
    OMPT_WORK_SECTIONS = 2,
    OMPT_WORK_SINGLE_EXECUTOR = 3,
    OMPT_WORK_SINGLE_OTHER = 4,
    OMPT_WORK_LOOP_STATIC = 10,
    OMPT_WORK_LOOP_OTHER = 13,
};

enum ompt_sync {
    OMPT_SYNC_BARRIER = 1,
    OMPT_SYNC_BARRIER_IMPLICIT = 2,
    OMPT_SYNC_BARRIER_IMPLEMENTATION = 4,
    OMPT_SYNC_TASKWAIT = 5,
    OMPT_SYNC_TASKGROUP = 6,
    OMPT_SYNC_REDUCTION = 7,
    OMPT_SYNC_BARRIER_WORKSHARE = 8,
    OMPT_SYNC_BARRIER_PARALLEL = 9,
    OMPT_SYNC_BARRIER_TEAMS = 10,
};

enum ompt_mutex {
    OMPT_MUTEX_LOCK = 1,
    OMPT_MUTEX_TEST_LOCK = 2,
    OMPT_MUTEX_NEST_LOCK = 3,
    OMPT_MUTEX_TEST_NEST_LOCK = 4,
    OMPT_MUTEX_CRITICAL = 5,
    OMPT_MUTEX_ATOMIC = 6,
    OMPT_MUTEX_ORDERED = 7,
};

// The asynchronous form of each has OMPT_DATA_ASYNC set too.
enum ompt_data_operation {
    OMPT_DATA_ALLOC = 1,
    OMPT_DATA_TO_DEVICE = 2,
    OMPT_DATA_FROM_DEVICE = 3,
    OMPT_DATA_DELETE = 4,
    OMPT_DATA_TRANSFER = 7, // From version 6.0 on, in any direction.
    OMPT_DATA_ASYNC = 0x10,
};

enum ompt_task_status {
    OMPT_TASK_COMPLETE = 1,
    OMPT_TASK_YIELD = 2,
    OMPT_TASK_CANCEL = 3,
    OMPT_TASK_DETACH = 4,
    OMPT_TASK_SWITCH = 7,
    OMPT_TASKWAIT_COMPLETE = 8,
};
