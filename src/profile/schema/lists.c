// The words of each list of kinds.
#include "profile/schema/schema.h"
#include "protocol/sites.h"

#define AS_NAME(id, name, ...) #name,
static const char *const states[] = {THREAD_STATES(AS_NAME)};
static const char *const counters[] = {SITE_COUNTERS(AS_NAME)};
static const char *const device_operations[] = {DEVICE_OPERATIONS(AS_NAME)};
#define AS_WORD(id, word) word,
static const char *const device_remarks[] = {DEVICE_REMARKS(AS_WORD)};
static const char *const fact_kinds[FACT_KIND_COUNT] = {"machine", "environment", "recorder"};
static const char *const roof_kinds[ROOF_KIND_COUNT] = {"L1", "L2", "L3", "memory", "arithmetic"};
static const char *const methods[PROCESS_METHOD_COUNT] = {"none", "interposed", "ompt", "sampled"};
static const char *const triggers[] = {"none", "perf", "timer"};
static const char *const module_kinds[MODULE_KIND_COUNT] = {"user", "system", "runtime", "agent",
                                                            "mpi"};
static const char *const function_kinds[FUNCTION_KIND_COUNT] = {"named", "unnamed", "region",
                                                                "task", "marker"};
static const char *const sample_kinds[] = {"user", "kernel", "blocked", "event"};
static const char *const dependences[DEPENDENCE_COUNT] = {
    "unknown", "none_seen", "reduction", "register", "memory", "scalar_reduction"};
static const char *const access_patterns[ACCESS_PATTERN_COUNT] = {"unknown", "invariant", "strided",
                                                                  "irregular"};

const struct stored_list stored_lists[LIST_COUNT] = {
    [LIST_state] = {"state", states, STATE_COUNT, STATE_OTHER},
    [LIST_counter] = {"counter", counters, COUNT_OF(counters), NO_ID},
    [LIST_site_kind] = {"site_kind", site_kind_names, SITE_KIND_COUNT, NO_ID},
    [LIST_schedule] = {"schedule", schedule_names, SCHEDULE_COUNT, SCHEDULE_UNKNOWN},
    [LIST_fact_kind] = {"fact_kind", fact_kinds, COUNT_OF(fact_kinds), NO_ID},
    [LIST_roof_kind] = {"roof_kind", roof_kinds, COUNT_OF(roof_kinds), NO_ID},
    [LIST_method] = {"method", methods, COUNT_OF(methods), NO_ID},
    [LIST_trigger] = {"trigger", triggers, COUNT_OF(triggers), NO_ID},
    [LIST_module_kind] = {"module_kind", module_kinds, COUNT_OF(module_kinds), NO_ID},
    [LIST_function_kind] = {"function_kind", function_kinds, COUNT_OF(function_kinds), NO_ID},
    [LIST_sample_kind] = {"sample_kind", sample_kinds, COUNT_OF(sample_kinds), NO_ID},
    [LIST_dependence] = {"dependence", dependences, DEPENDENCE_COUNT, DEPENDENCE_UNKNOWN},
    [LIST_access_pattern] = {"access_pattern", access_patterns, ACCESS_PATTERN_COUNT,
                             ACCESS_UNKNOWN},
    [LIST_device_operation] = {"device_operation", device_operations, DEVICE_OPERATION_COUNT,
                               DEVICE_RUNTIME},
    [LIST_device_remark] = {"device_remark", device_remarks, REMARK_COUNT, REMARK_NONE},
};
