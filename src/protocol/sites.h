// The kinds of place that the ledger keeps accounts for.
#pragma once

#include <stdbool.h>

// Profiles store the names in these lists, so those never change.
#define SITE_KINDS(X)                                                                         \
    X(SERIAL, "serial") /* Outside any region. */                                             \
    X(REGION, "region") /* The code that is in no construct, and the fork. */                 \
    X(LOOP, "loop")     /* Its imbalance is the wait that it caused, at whichever barrier. */ \
    X(SECTIONS, "sections")                                                                   \
    X(SINGLE, "single")                                                                       \
    X(BARRIER, "barrier") /* Its work is the code before it that is in no construct. */       \
    X(REDUCTION, "reduction")                                                                 \
    X(ATOMIC, "atomic")                                                                       \
    X(TASK, "task") /* Counts bodies run; its tasking is the cost of creation. */             \
    X(TASKWAIT, "taskwait")                                                                   \
    X(TASKGROUP, "taskgroup")                                                                 \
    X(CRITICAL, "critical")                                                                   \
    X(LOCK, "lock")                                                                           \
    X(NEST_LOCK, "nest_lock")                                                                 \
    X(ORDERED, "ordered")                                                                     \
    X(MUTEX, "mutex")                                                                         \
    X(RWLOCK, "rwlock")                                                                       \
    X(SPIN_LOCK, "spin_lock")                                                                 \
    X(SEMAPHORE, "semaphore")                                                                 \
    X(CONDITION, "condition")                                                                 \
    X(THREAD_BARRIER, "thread_barrier")                                                       \
    X(FUTEX, "futex") /* What C++ makes its barriers, semaphores and futures of. */           \
    X(MPI, "mpi")                                                                             \
    X(MASKED, "masked") /* Also `master`. */                                                  \
    X(TARGET, "target")                                                                       \
    X(TARGET_DATA, "target_data") /* Also `enter data` and `exit data`. */                    \
    X(TARGET_UPDATE, "target_update")                                                         \
    X(DEVICE_MEMORY, "device_memory") /* A routine such as omp_target_memcpy. */

#define AS_ENUM(id, name) SITE_##id,
enum site_kind { SITE_KINDS(AS_ENUM) SITE_KIND_COUNT };
#undef AS_ENUM

#define SCHEDULES(X)      \
    X(UNKNOWN, "")        \
    X(STATIC, "static")   \
    X(DYNAMIC, "dynamic") \
    X(GUIDED, "guided")   \
    X(AUTO, "auto")       \
    X(RUNTIME, "runtime")

#define AS_ENUM(id, name) SCHEDULE_##id,
enum schedule { SCHEDULES(AS_ENUM) SCHEDULE_COUNT };
#undef AS_ENUM

extern const char *const site_kind_names[SITE_KIND_COUNT];
extern const char *const schedule_names[SCHEDULE_COUNT];

// Whether the construct decides which threads of the team run a piece of code.
static inline bool site_shares_work(enum site_kind kind)
{
    return kind == SITE_LOOP || kind == SITE_SECTIONS || kind == SITE_SINGLE || kind == SITE_MASKED;
}

// Whether its waits are in the state `lock`.
static inline bool site_is_lock(enum site_kind kind)
{
    return kind >= SITE_CRITICAL && kind <= SITE_FUTEX;
}

// Of those, whether it is libc's rather than OpenMP's.
static inline bool site_is_in_libc(enum site_kind kind)
{
    return kind >= SITE_MUTEX && kind <= SITE_FUTEX;
}

// Of those, whether nobody holds it, so that a thread waits there for another to get on.
static inline bool site_awaits_thread(enum site_kind kind)
{
    return kind >= SITE_SEMAPHORE && kind <= SITE_FUTEX;
}

// Whether it asks something of a device.
static inline bool site_is_offload(enum site_kind kind)
{
    return kind >= SITE_TARGET && kind <= SITE_DEVICE_MEMORY;
}
