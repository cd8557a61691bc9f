#include "protocol/runtime_symbols.h"

#include "base/macros.h"
#include "base/text.h"
#include "protocol/entry_points.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>

#define IN(in_state, at_site) .has_state = true, .state = STATE_##in_state, .site = SITE_##at_site

// The patterns are the shell's extended ones, and the first that matches counts.
static const struct {
    const char *pattern;
    struct runtime_symbol symbol;
} table[] = {
    // Regions. Before GCC 4.9 the opener ran the body itself, between a `_start` and the `_end`.
    {"GOMP_parallel_end", {IN(IMBALANCE, SERIAL), TRAIT_PARALLEL}},
    {"GOMP_parallel*_start", {IN(CREATION, SERIAL), TRAIT_PARALLEL | TRAIT_TAKES_BODY}},
    {"GOMP_parallel*", {IN(CREATION, REGION), TRAIT_PARALLEL | TRAIT_TAKES_BODY}},
    {"__kmpc_fork_@(call|call_if|teams)",
     {IN(CREATION, REGION), TRAIT_PARALLEL | TRAIT_TAKES_BODY}},
    {"__kmpc_push_num_threads*", {.traits = TRAIT_SETS_TEAM_SIZE}},
    {"__kmp_invoke_microtask", {.traits = TRAIT_CALLS_BODY}},
    {"@(gomp_team_start|gomp_new_team|__kmp_fork_call)", {IN(CREATION, SERIAL)}},
    {"@(gomp_team_end|gomp_team_barrier_wait*|*__kmp_join_*)", {IN(IMBALANCE, SERIAL)}},

    // Barriers. Most of a reduction's time in libomp is the wait for the team.
    {"@(GOMP_barrier*|__kmpc_barrier*|__kmpc_cancel_barrier)", {IN(IMBALANCE, BARRIER)}},
    {"@(GOMP_single_copy_*|__kmpc_copyprivate*)", {IN(IMBALANCE, BARRIER)}},
    {"GOMP_workshare_task_reduction_unregister", {IN(IMBALANCE, BARRIER)}},
    {"GOMP_loop_end?(_cancel)", {IN(IMBALANCE, LOOP)}},
    {"GOMP_sections_end?(_cancel)", {IN(IMBALANCE, SECTIONS)}},
    {"__kmpc_?(end_)reduce?(_nowait)", {IN(IMBALANCE, REDUCTION)}},

    // Locks.
    {"@(GOMP_critical*_start|__kmpc_critical*)", {IN(LOCK, CRITICAL)}},
    {"@(omp_set_lock?(_)*(_[0-9]*)|gomp_set_lock_*|__kmpc_set_lock)", {IN(LOCK, LOCK)}},
    {"@(?(g)omp_set_nest_lock*|__kmpc_set_nest_lock)", {IN(LOCK, NEST_LOCK)}},
    {"?(g)omp_test_lock*", {IN(WORK, LOCK)}},
    {"?(g)omp_test_nest_lock*", {IN(WORK, NEST_LOCK)}},
    {"@(GOMP_ordered_start|GOMP_loop*_ordered_*_next|GOMP_doacross*_wait)", {IN(LOCK, ORDERED)}},
    {"__kmpc_@(ordered|doacross_wait)", {IN(LOCK, ORDERED)}},
    {"*(_)pthread_mutex_?(timed|clock)lock", {IN(LOCK, MUTEX)}},
    {"*(_)pthread_rwlock_?(timed|clock)@(rd|wr)lock", {IN(LOCK, RWLOCK)}},
    {"*(_)pthread_spin_lock", {IN(LOCK, SPIN_LOCK)}},
    // A stack does not tell whether these hold a team up, so they only name the kind of site.
    {"sem_?(timed|clock)wait", {.site = SITE_SEMAPHORE}},
    {"pthread_cond_?(timed|clock)wait", {.site = SITE_CONDITION}},
    {"pthread_barrier_wait", {.site = SITE_THREAD_BARRIER}},

    // Tasks. A taskloop creates tasks and then waits for them, and a stack does not tell which.
    {"GOMP_@(taskyield|taskwait_depend_nowait)",
     {IN(TASKING, SERIAL), TRAIT_TASKS | TRAIT_NEEDS_NO_HOOK}},
    {"@(GOMP_taskwait*|__kmpc_omp_taskwait*|__kmpc_omp_wait_deps)",
     {IN(TASK_WAIT, TASKWAIT), TRAIT_TASKS}},
    {"@(GOMP_taskgroup_end|__kmpc_end_taskgroup)", {IN(TASK_WAIT, TASKGROUP), TRAIT_TASKS}},
    {"GOMP_taskloop*", {IN(OTHER, TASK), TRAIT_TASKS | TRAIT_TAKES_BODY}},
    {"__kmpc_taskloop*", {IN(OTHER, TASK), TRAIT_TASKS}},
    {"GOMP_task*reduction*", {IN(REDUCTION, SERIAL), TRAIT_TASKS}},
    {"GOMP_reduction_end", {IN(REDUCTION, REDUCTION), TRAIT_ENDS_ATOMIC}},
    {"GOMP_reduction_start", {IN(REDUCTION, REDUCTION), TRAIT_STARTS_ATOMIC}},
    {"GOMP_scope_start*", {IN(REDUCTION, SERIAL)}},
    {"@(GOMP_task|__kmpc_omp_task_alloc)", {IN(TASKING, TASK), TRAIT_TASKS | TRAIT_TAKES_BODY}},
    {"__kmpc_omp_task?(_with_deps|_begin_if0)", {IN(TASKING, TASK), TRAIT_TASKS}},
    {"@(GOMP_task*|__kmpc_omp_task*|__kmpc_taskgroup)", {IN(TASKING, SERIAL), TRAIT_TASKS}},

    // Worksharing and atomics. With `-fopenmp-ompt`, GCC marks more places for tools.
    {"GOMP_@(*_static_worksharing?(_start)|has_masked_thread_num*)",
     {IN(WORK, SERIAL), TRAIT_NEEDS_NO_HOOK | TRAIT_TELLS_NUMBER}},
    {"GOMP_@(*_static_worksharing_*|@(masked|single|scope)_end)",
     {IN(WORK, SERIAL), TRAIT_NEEDS_NO_HOOK}},
    {"@(GOMP_loop_*|__kmpc_dispatch_*|__kmpc_for_static_*)", {IN(SCHEDULING, LOOP)}},
    {"GOMP_sections*", {IN(SCHEDULING, SECTIONS)}},
    {"@(GOMP_single_start*|__kmpc_single)", {IN(SCHEDULING, SINGLE), TRAIT_STARTS_SINGLE}},
    {"__kmpc_end_single", {IN(SCHEDULING, SINGLE)}},
    {"GOMP_atomic_start", {IN(ATOMIC, ATOMIC), TRAIT_STARTS_ATOMIC}},
    {"GOMP_atomic_end", {IN(ATOMIC, ATOMIC), TRAIT_ENDS_ATOMIC}},
    {"@(GOMP|__kmpc)_atomic_*", {IN(ATOMIC, ATOMIC)}},

    // Devices. A region that falls back to the host is called back, and is then work.
    {"GOMP_target?(_ext)", {IN(DEVICE, SERIAL), TRAIT_NEEDS_NO_HOOK | TRAIT_TAKES_BODY}},
    {"@(GOMP_target_*|__tgt_target*)", {IN(DEVICE, SERIAL), TRAIT_NEEDS_NO_HOOK}},
    {"omp_target_@(alloc|free|memcpy*)", {IN(DEVICE, DEVICE_MEMORY)}},
    {"__tgt_*", {.traits = TRAIT_NEEDS_NO_HOOK}},

    // Calls that do not wait.
    {"@(?(g)omp_@(get|unset|test)_*|GOMP_critical*_end|__kmpc_end_critical)", {IN(WORK, SERIAL)}},
    {"GOMP_teams_reg*", {.traits = TRAIT_NEEDS_NO_HOOK | TRAIT_TAKES_BODY}},
    {"GOMP_@(?(add_|is_|re)alloc|free)", {.traits = TRAIT_NEEDS_NO_HOOK}},
    {"GOMP_@(cancel|interop|doacross?(_ull)_post|error|warning|offload_|teams|PLUGIN_)*",
     {.traits = TRAIT_NEEDS_NO_HOOK}},
    {"__kmpc_global_thread_num", {.traits = TRAIT_NEEDS_NO_HOOK | TRAIT_TELLS_NUMBER}},
    {"__kmpc_@(*alloc|free|flush|threadprivate*|?(end_)mas@(ter|ked))",
     {.traits = TRAIT_NEEDS_NO_HOOK}},

    // MPI. Reading its clock is part of the program's work.
    {"?(P)MPI_Wtime", {0}},
    {"?(P)MPI_[A-Z][a-z]*", {IN(MPI, MPI)}},
};

static const char *without_wrapper_prefix(const char *name)
{
    return text_starts_with(name, "__wrap_") ? name + strlen("__wrap_") : name;
}

enum runtime_family runtime_family_of(const char *name)
{
#define AS_ROW(prefix, family) {prefix, FAMILY_##family},
    static const struct {
        const char *prefix;
        enum runtime_family family;
    } families[] = {RUNTIME_FAMILY_PREFIXES(AS_ROW)};
    for (size_t at = 0; name && at < COUNT_OF(families); at++)
        if (text_starts_with(without_wrapper_prefix(name), families[at].prefix))
            return families[at].family;
    return FAMILY_NONE;
}

struct runtime_symbol runtime_symbol_of(const char *name)
{
    for (size_t at = 0; name && at < COUNT_OF(table); at++)
        if (fnmatch(table[at].pattern, without_wrapper_prefix(name), FNM_EXTMATCH) == 0)
            return table[at].symbol;
    return (struct runtime_symbol){0};
}

// Patterns are slow to match, so the program's own names are turned away by their prefix.
bool runtime_symbol_has(const char *name, enum runtime_trait trait)
{
    return name && symbol_is_of_runtime(without_wrapper_prefix(name)) &&
           (runtime_symbol_of(name).traits & trait);
}

// A program may well have an `omp_solve` of its own, so `omp_` alone is not enough.
bool symbol_is_of_runtime(const char *name)
{
    static const char *const prefixes[] = {"GOMP_",     "gomp_",     "GOACC_",       "goacc_",
                                           "__kmp",     "___kmp",    "kmp_",         "kmpc_",
                                           "__ompt_",   "omp_get_",  "omp_set_",     "omp_unset_",
                                           "omp_test_", "omp_init_", "omp_destroy_", "__tgt_"};
    for (size_t at = 0; at < COUNT_OF(prefixes); at++)
        if (text_starts_with(name, prefixes[at]))
            return true;
    return false;
}

bool entry_point_is_known(const char *name)
{
#define AS_NAME(name, ...) #name,
    static const char *const hooked[] = {GOMP_ENTRIES(AS_NAME)};
    for (size_t at = 0; at < COUNT_OF(hooked); at++)
        if (strcmp(name, hooked[at]) == 0)
            return true;
    return runtime_family_of(name) != FAMILY_GOMP || runtime_symbol_has(name, TRAIT_NEEDS_NO_HOOK);
}

// OMPT reports what LLVM's runtime does in the entry points that the table has, hooked or not.
bool entry_point_escapes_ledger(const char *name)
{
    enum runtime_family family = runtime_family_of(name);
    if (family != FAMILY_KMPC)
        return family == FAMILY_GOMP && !entry_point_is_known(without_wrapper_prefix(name));
    static const char *const hooked[] = {KMPC_ENTRIES(AS_NAME)};
    for (size_t at = 0; at < COUNT_OF(hooked); at++)
        if (strcmp(without_wrapper_prefix(name), hooked[at]) == 0)
            return false;
    struct runtime_symbol symbol = runtime_symbol_of(name);
    return !symbol.has_state && !symbol.traits;
}

static bool name_matches(const char *pattern, const char *name)
{
    return fnmatch(pattern, name, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

// Programs give names such as `mpi_exchange` to functions of their own, but leave the profiling
// interface's prefix alone.
bool symbol_is_of_mpi(const char *name)
{
    static const char *const hooked[] = {MPI_ENTRIES(AS_NAME)};
    if (runtime_family_of(name) != FAMILY_MPI)
        return tolower((unsigned char)*name) == 'p' ? name_matches("pmpi?([rx])_*", name)
                                                    : text_starts_with(name, "MPIX_");
    for (size_t at = 0; at < COUNT_OF(hooked); at++)
        if (strcmp(name, hooked[at]) == 0)
            return true;
    return false;
}

void mpi_call_name(const char *symbol, char ret[MPI_NAME_BYTES])
{
    symbol = without_wrapper_prefix(symbol ? symbol : "");
    if (!name_matches("?(p)mpi?([rx])_?*", symbol)) {
        snprintf(ret, MPI_NAME_BYTES, "MPI");
        return;
    }
    const char *prefix = name_matches("?(p)mpix_*", symbol) ? "MPIX_" : "MPI_";
    snprintf(ret, MPI_NAME_BYTES, "%s%s", prefix, strchr(symbol, '_') + 1);
    char *call = ret + strlen(prefix);
    *call = (char)toupper((unsigned char)*call);
    for (char *rest = call + 1; *rest; rest++) {
        if (name_matches("?(_cptr)?(_f|_f08*)*(_)", rest)) {
            *rest = '\0';
            break;
        }
        *rest = (char)tolower((unsigned char)*rest);
    }
}

bool mpi_call_is_work(const char *name)
{
    return strcmp(name, "MPI_Wtime") == 0;
}
