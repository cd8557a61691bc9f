// Remedies for a loss inside a library that the user cannot edit: a setting, or a change to a call.
#include "analysis/advice/advisor.h"
#include "base/installed.h"

#include <string.h>

struct outside_remedy {
    const char *change;      // Follows "Change the call:"; NULL if the rule's remedy holds.
    bool fewer_threads_help; // The loss grows with the team.
};

static struct outside_remedy remedy_for(const struct finding *finding)
{
    switch (finding->kind) {
    case FINDING_FINE_REGIONS:
    case FINDING_FINE_CHUNKS:
    case FINDING_FINE_TASKS:
        return (struct outside_remedy){
            "hand over more data at a time, or raise its batch or chunk size if it has one", true};
    case FINDING_IMBALANCE:
    case FINDING_FEW_ITERATIONS:
    case FINDING_TASK_STARVATION:
        return (struct outside_remedy){"hand over more items at a time, shuffle them if their cost "
                                       "differs, or lower its chunk size if it has one",
                                       false};
    case FINDING_SERIAL:
        return (struct outside_remedy){"see whether it has an option for threads, or whether "
                                       "several such calls are independent and can run at once",
                                       false};
    case FINDING_SPIN_WAIT:
    case FINDING_LOCK_CONTENTION:
    case FINDING_FALSE_SHARING:
    case FINDING_CONTENDED_DATA:
    case FINDING_REPEATED_WORK:
        return (struct outside_remedy){
            "see whether it offers another method, or divide its input among processes", true};
    case FINDING_MEMORY_ACCESS:
        return (struct outside_remedy){"pass contiguous arrays in the order that it documents, and "
                                       "a smaller number type if the results allow",
                                       false};
    case FINDING_BUILD_FLAGS:
    case FINDING_SCALAR_LOOP:
    case FINDING_SLOW_ARITHMETIC:
        return (struct outside_remedy){
            "see whether it offers a faster method, or use a build that is made for this processor",
            false};
    default:
        return (struct outside_remedy){0};
    }
}

static const char *call_of(struct advisor *advisor, const struct region_cost *cost)
{
    const struct callers *callers = query_callers(advisor->query);
    int32_t caller = cost ? callers->of_site[cost->region->site] : NO_ID;
    if (caller == NO_ID)
        return "your call of it, which `ompscope callers` shows";
    return pool_format(advisor->pool, "the call in %s", callers->rows.items[caller].place.name);
}

void advise_from_outside_library(struct advisor *advisor, const struct region_cost *cost,
                                 struct finding *finding)
{
    struct outside_remedy remedy = remedy_for(finding);
    if (!remedy.change)
        return;
    const struct module_row *library = finding->place.library;
    bool is_package = path_is_installed(library->path);
    // A variable works on a library as it is, and a compiler's flag does not.
    bool has_variable =
        finding->setting && *finding->setting != '-' && strchr(finding->setting, '=');
    const char *threads = "";
    if (has_variable)
        threads = pool_format(advisor->pool, " Or time a run with %s.", finding->setting);
    else if (remedy.fewer_threads_help)
        threads =
            pool_format(advisor->pool, " Or time it with fewer threads, set around it by %s.",
                        is_package ? "`threadpoolctl.threadpool_limits`" : "`omp_set_num_threads`");
    finding->remedy = pool_format(
        advisor->pool, "This code is inside %s. Change %s: %s.%s%s", library->name,
        call_of(advisor, cost), remedy.change, threads,
        is_package ? ""
                   : " If the library is your own, build it with -g for advice on its source.");
    finding->setting = has_variable ? finding->setting : NULL;
    finding->rewritten = NULL;
    finding->basis = BASIS_BOUND;
}
