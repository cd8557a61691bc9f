#include "analysis/audit/checks.h"

#include <string.h>

static bool is_known(struct problem *known, const struct problem *problem)
{
    if (strcmp(known->code, problem->code) != 0)
        return false;
    if (known->rank == problem->rank)
        return strcmp(known->message, problem->message) == 0;
    known->other_ranks++;
    return true;
}

static void add_problem(struct auditor *auditor, const struct warning_info *kind,
                        const char *message)
{
    int32_t rank = auditor->basis.query->rank_count > 1 ? auditor->rank : -1;
    struct problem problem = {kind->code, kind->culprit, message, rank, 0};
    struct audit *audit = auditor->audit;
    bool warns = kind->severity == SEVERITY_WARNING;
    struct problem *known = warns ? audit->warnings.items : audit->notices.items;
    for (size_t i = 0; i < (warns ? audit->warnings.count : audit->notices.count); i++)
        if (is_known(&known[i], &problem))
            return;
    problem.message = pool_string(auditor->pool, message);
    *(warns ? VECTOR_ADD(&audit->warnings) : VECTOR_ADD(&audit->notices)) = problem;
}

void auditor_report(struct auditor *auditor, enum warning warning, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    SCOPED(free_pointer) char *message = string_vformat(format, arguments);
    va_end(arguments);
    add_problem(auditor, &warning_list[warning], message);
}

void auditor_pass_on(struct auditor *auditor, const char *code, const char *message)
{
    struct warning_info kind = {
        .code = code, .severity = SEVERITY_WARNING, .culprit = CULPRIT_PROFILE};
    for (enum warning listed = 0; listed < WARNING_COUNT; listed++)
        if (warning_has_code(listed, code))
            kind = warning_list[listed];
    add_problem(auditor, &kind, message);
}
