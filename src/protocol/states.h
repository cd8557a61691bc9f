// The states of a thread. Each thread is in exactly one at every instant.
#pragma once

#include <stdbool.h>

enum state_group { GROUP_WORK, GROUP_WAIT, GROUP_OVERHEAD };

// Identifier, name, group, the name that stands for it in a stack, and its meaning.
// Profiles store the name, so it never changes.
#define THREAD_STATES(X)                                                                        \
    X(WORK, work, WORK, "[OpenMP runtime]", "running the program's own code")                   \
    X(IDLE, idle, WAIT, "[OpenMP idle]", "a pool thread outside any region")                    \
    X(IMBALANCE, imbalance, WAIT, "[OpenMP imbalance]", "waiting for its team at a barrier")    \
    X(LOCK, lock, WAIT, "[OpenMP lock]",                                                        \
      "waiting for a critical section, lock or ordered turn, or in a pthread or C++ wait")      \
    X(TASK_WAIT, task_wait, WAIT, "[OpenMP task_wait]", "waiting for tasks, with none to run")  \
    X(MPI, mpi, WAIT, "[MPI]", "inside an MPI call")                                            \
    X(DEVICE, device, WAIT, "[OpenMP device]", "waiting for a device's kernel or transfer")     \
    X(CREATION, creation, OVERHEAD, "[OpenMP creation]", "forking a team or waking up for it")  \
    X(SCHEDULING, scheduling, OVERHEAD, "[OpenMP scheduling]",                                  \
      "getting the next chunk, section or single")                                              \
    X(REDUCTION, reduction, OVERHEAD, "[OpenMP reduction]", "combining results in the runtime") \
    X(ATOMIC, atomic, OVERHEAD, "[OpenMP atomic]", "in an atomic that the runtime implements")  \
    X(TASKING, tasking, OVERHEAD, "[OpenMP tasking]", "creating or switching tasks")            \
    X(OTHER, other, OVERHEAD, "[OpenMP other]", "elsewhere in the runtime, or not classified")

#define AS_ENUM(id, ...) STATE_##id,
enum thread_state { THREAD_STATES(AS_ENUM) STATE_COUNT };
#undef AS_ENUM

struct state_info {
    const char *name;
    enum state_group group;
    const char *frame_name;
    const char *meaning;
};

extern const struct state_info thread_states[STATE_COUNT];

// The thread is doing what the program asked for, rather than being held up by OpenMP.
static inline bool state_is_working(enum thread_state state)
{
    return state == STATE_WORK || state == STATE_MPI || state == STATE_DEVICE;
}

// Ignores letter case.
bool state_from_name(const char *name, enum thread_state *ret);
