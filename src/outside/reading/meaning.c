#include "outside/reading/meaning.h"

#include "base/memory.h"
#include "outside/reading/runtime_map.h"
#include "symbols/elf/linkage.h"
#include "symbols/spelling.h"

#include <fnmatch.h>

#define FORKS                                       \
    {                                               \
        FUNCTION_FORKS, STATE_CREATION, SITE_REGION \
    }
#define IS(state, site)                                 \
    {                                                   \
        FUNCTION_WITH_STATE, STATE_##state, SITE_##site \
    }

// The first match counts.
static const struct {
    const char *pattern;
    struct meaning meaning;
} known[] = {
    {"GOMP_parallel_end", IS(IMBALANCE, SERIAL)},
    {"GOMP_parallel*_start", IS(CREATION, SERIAL)},
    {"GOMP_parallel*", FORKS},
    {"__kmpc_fork_@(call|call_if|teams)", FORKS},
    {"@(gomp_team_start|gomp_new_team|__kmp_fork_call)", IS(CREATION, SERIAL)},
    {"@(gomp_team_end|gomp_team_barrier_wait*|*__kmp_join_*)", IS(IMBALANCE, SERIAL)},

    {"@(GOMP_barrier*|GOMP_single_copy_*|__kmpc_barrier*|__kmpc_cancel_barrier)",
     IS(IMBALANCE, BARRIER)},
    {"@(__kmpc_copyprivate*|GOMP_workshare_task_reduction_unregister)", IS(IMBALANCE, BARRIER)},
    {"GOMP_loop_end?(_cancel)", IS(IMBALANCE, LOOP)},
    {"GOMP_sections_end?(_cancel)", IS(IMBALANCE, SECTIONS)},
    // Most of a reduction's time in libomp is the wait for the team.
    {"__kmpc_?(end_)reduce?(_nowait)", IS(IMBALANCE, REDUCTION)},

    {"@(GOMP_critical*_start|__kmpc_critical*)", IS(LOCK, CRITICAL)},
    {"omp_set_lock?(_)*(_[0-9]*)", IS(LOCK, LOCK)},
    {"@(gomp_set_lock_*|__kmpc_set_lock)", IS(LOCK, LOCK)},
    {"@(?(g)omp_set_nest_lock*|__kmpc_set_nest_lock)", IS(LOCK, NEST_LOCK)},
    {"@(GOMP_ordered_start|GOMP_loop*_ordered_*_next|GOMP_doacross*_wait)", IS(LOCK, ORDERED)},
    {"__kmpc_@(ordered|doacross_wait)", IS(LOCK, ORDERED)},
    {"*(_)pthread_mutex_lock", IS(LOCK, MUTEX)},

    {"@(GOMP_taskwait*|__kmpc_omp_taskwait*|__kmpc_omp_wait_deps)", IS(TASK_WAIT, TASKWAIT)},
    {"@(GOMP_taskgroup_end|__kmpc_end_taskgroup)", IS(TASK_WAIT, TASKGROUP)},
    // These create tasks and then wait for them, and a stack does not tell which.
    {"@(GOMP|__kmpc)_taskloop*", IS(OTHER, SERIAL)},
    {"GOMP_task*reduction*", IS(REDUCTION, SERIAL)},
    {"@(GOMP_task*|__kmpc_omp_task*|__kmpc_taskgroup)", IS(TASKING, SERIAL)},

    {"@(GOMP_loop_*|__kmpc_dispatch_*|__kmpc_for_static_*)", IS(SCHEDULING, LOOP)},
    {"GOMP_sections*", IS(SCHEDULING, SECTIONS)},
    {"@(GOMP_single_start|__kmpc_?(end_)single)", IS(SCHEDULING, SINGLE)},
    {"@(GOMP|__kmpc)_atomic_*", IS(ATOMIC, ATOMIC)},
    {"@(?(g)omp_@(get|unset|test)_*|GOMP_critical*_end|__kmpc_end_critical)", IS(WORK, SERIAL)},
    {"?(P)MPI_Wtime", {FUNCTION_ORDINARY, 0, 0}},
    {"?(P)MPI_[A-Z][a-z]*", IS(MPI, MPI)},
};

struct meaning meaning_of(const struct runtime_map *map, const char *symbol)
{
    struct meaning meaning = {FUNCTION_ORDINARY, 0, 0};
    if (!symbol)
        return meaning;
    SCOPED(free_pointer) char *name = symbol_of_whole_function(symbol);
    // Outlined code has its parent's name in its own, but is the program's.
    if (symbol_origin(name) != ORIGIN_SOURCE || (map && runtime_map_find(map, name, &meaning)))
        return meaning;
    for (size_t at = 0; at < COUNT_OF(known); at++)
        if (fnmatch(known[at].pattern, name, FNM_EXTMATCH) == 0)
            return known[at].meaning;
    // libomp is C++, and the mangled names of its templates start with a length.
    SCOPED(free_pointer) char *readable = symbol_readable(name);
    if (symbol_is_of_runtime(readable))
        meaning.role = FUNCTION_OF_RUNTIME;
    return meaning;
}
