#include "model/coverage.h"

#include "base/units.h"
#include "model/state.h"
#include "protocol/runtime_symbols.h"
#include "protocol/warnings.h"

#include <string.h>

#define WITHOUT_LEDGER "so regions and waits are missing; the samples are unaffected"

static void warn_once(struct profile *profile, row_id process, enum warning warning, char *message)
{
    SCOPED(free_pointer) char *owned = message;
    VECTOR_EACH (known, &profile->warnings)
        if (strcmp(known->message, owned) == 0)
            return;
    VECTOR_PUSH(&profile->warnings, (struct warning_row){0, process, warning_list[warning].code,
                                                         pool_string(&profile->pool, owned)});
}

// The runtime takes any value but "enabled" for a refusal.
static const char *tool_refusal(const struct profile *profile)
{
    VECTOR_EACH (fact, &profile->facts)
        if (fact->kind == FACT_ENVIRONMENT && strcmp(fact->name, "OMP_TOOL") == 0)
            return fact->value[0] && strcasecmp(fact->value, "enabled") != 0 ? fact->value : NULL;
    return NULL;
}

// A runtime that is loaded but never used offers nothing to any tool.
static bool started_workers(const struct profile *profile, row_id process)
{
    VECTOR_EACH (thread, &profile->threads)
        if (thread->process == process && thread->start_function != NO_ID &&
            profile->functions.items[thread->start_function].in_runtime)
            return true;
    return false;
}

static void warn_of_missing_ompt(struct profile *profile, row_id process)
{
    const char *refusal = tool_refusal(profile);
    if (refusal)
        warn_once(profile, process, WARNING_OMPT_DISABLED,
                  string_format(
                      "OMP_TOOL=%s turns off the OpenMP runtime's tool interface, " WITHOUT_LEDGER
                      ". Unset it",
                      refusal));
    else if (started_workers(profile, process))
        warn_once(profile, process, WARNING_NO_OMPT,
                  string_copy(
                      "the OpenMP runtime did not offer its tool interface (OMPT), " WITHOUT_LEDGER
                      ". It is too old or built without OMPT, a script set "
                      "OMP_TOOL, or the program holds another tool"));
}

static void check_load(struct profile *profile, struct naming *naming, const struct load_row *load)
{
    int32_t method = profile->processes.items[load->process].method;
    const struct module_row *module = &profile->modules.items[load->module];
    if (method == PROCESS_OMPT || method == PROCESS_SAMPLED || module->kind != MODULE_USER)
        return;
    const char *built_in = naming_module_runtime(naming, load->module);
    if (built_in && method == PROCESS_NO_LEDGER)
        warn_once(profile, load->process, WARNING_STATIC_RUNTIME,
                  string_format(
                      "%s has %s linked in, where the agent cannot see its calls, " WITHOUT_LEDGER
                      ". Record it directly instead of through a script, or link it with the "
                      "shared runtime",
                      module->name, built_in));
    for (const char *const *name = naming_module_imports(naming, load->module); name && *name;
         name++) {
        if (strcmp(*name, SYMBOL_OF_KMPC_INTERFACE) == 0)
            warn_of_missing_ompt(profile, load->process);
        if (!entry_point_is_known(*name))
            warn_once(
                profile, load->process, WARNING_UNKNOWN_ENTRY_POINT,
                string_format("%s imports %s, which this version of ompscope does not know; "
                              "that construct has no row, and the time in it is estimated from "
                              "samples",
                              module->name, *name));
    }
}

void coverage_warn(struct profile *profile, struct naming *naming)
{
    VECTOR_EACH (load, &profile->loads)
        check_load(profile, naming, load);
}

static void warn_of_unseen_threads(struct profile *profile, double unseen_s, double user_s)
{
    warn_once(profile, NO_ID, WARNING_UNSEEN_THREADS,
              string_format("%s of the run's %s of CPU time are in threads that the agent did not "
                            "see start, such as those of libc's timers, of a library opened with "
                            "dlmopen, or of the constructor of one opened with RTLD_DEEPBIND. "
                            "`ompscope record --pid` samples every thread",
                            SECONDS_TEXT(unseen_s), SECONDS_TEXT(user_s)));
}

static void warn_of_unrecorded_processes(struct profile *profile, double missing_s, double user_s)
{
    warn_once(profile, NO_ID, WARNING_UNRECORDED_TIME,
              string_format(
                  "%s of the run's %s of CPU time are not in the profile: a process was "
                  "setuid or 32-bit, ran as another user, or was started without LD_PRELOAD and "
                  "OMPSCOPE_SESSION. Record that program directly, to profile it or to learn the "
                  "cause",
                  SECONDS_TEXT(missing_s), SECONDS_TEXT(user_s)));
}

void coverage_warn_of_unrecorded(struct profile *profile, const struct model *model, double user_s)
{
    // The loader runs before the agent does.
    const double start_s = 0.005, least_s = 0.1, least_share = 0.25;
    SCOPED(free_pointer) double *seen_s = memory_zeroed(profile->processes.count, sizeof *seen_s);
    VECTOR_EACH (thread, &profile->threads)
        seen_s[thread->process] += thread->cpu_s - thread->kernel_s + thread->setup_s;
    double missing_s = user_s, unseen_s = 0;
    for (size_t id = 0; id < profile->processes.count; id++) {
        missing_s -= seen_s[id];
        unseen_s += GREATER((double)model->processes.items[id].info.user_ns * 1e-9 - seen_s[id], 0);
    }
    double excess_s = missing_s - start_s * (double)profile->processes.count;
    if (!(excess_s > least_s && excess_s > least_share * user_s))
        return;
    if (unseen_s > excess_s / 2)
        warn_of_unseen_threads(profile, unseen_s, user_s);
    else
        warn_of_unrecorded_processes(profile, missing_s, user_s);
}
