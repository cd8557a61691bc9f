#include "profile/schema/names.h"

#include "protocol/sites.h"

#define AS_NAME(id, name, ...) #name,
static const char *const states[] = {THREAD_STATES(AS_NAME)};
static const char *const fact_kinds[FACT_KIND_COUNT] = {"machine", "environment", "recorder"};
static const char *const methods[PROCESS_METHOD_COUNT] = {"none", "interposed", "ompt", "sampled"};
static const char *const triggers[] = {"none", "perf", "timer"};
static const char *const module_kinds[MODULE_KIND_COUNT] = {"user", "system", "runtime", "agent"};
static const char *const function_kinds[FUNCTION_KIND_COUNT] = {"named", "unnamed", "region",
                                                                "task", "marker"};
static const char *const sample_kinds[] = {"user", "kernel", "blocked", "event"};

static const struct {
    const char *name;
    const char *const *words;
    int count;
} lists[] = {
    {"state", states, STATE_COUNT},
    {"site_kind", site_kind_names, SITE_KIND_COUNT},
    {"schedule", schedule_names, SCHEDULE_COUNT},
    {"fact_kind", fact_kinds, COUNT_OF(fact_kinds)},
    {"method", methods, COUNT_OF(methods)},
    {"trigger", triggers, COUNT_OF(triggers)},
    {"module_kind", module_kinds, COUNT_OF(module_kinds)},
    {"function_kind", function_kinds, COUNT_OF(function_kinds)},
    {"sample_kind", sample_kinds, COUNT_OF(sample_kinds)},
};

struct error *stored_names_each(struct error *(*visit)(void *context, const char *list, int number,
                                                       const char *name),
                                void *context)
{
    for (size_t list = 0; list < COUNT_OF(lists); list++)
        for (int number = 0; number < lists[list].count; number++)
            TRY(visit(context, lists[list].name, number, lists[list].words[number]));
    return NULL;
}
