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

static void add_problem(struct auditor *auditor, bool warns, const char *code, const char *format,
                        va_list arguments)
{
    SCOPED(free_pointer) char *message = string_vformat(format, arguments);
    int32_t rank = auditor->basis.query->rank_count > 1 ? auditor->rank : -1;
    struct problem problem = {code, auditor->culprit, message, rank, 0};
    struct audit *audit = auditor->audit;
    struct problem *known = warns ? audit->warnings.items : audit->notices.items;
    for (size_t i = 0; i < (warns ? audit->warnings.count : audit->notices.count); i++)
        if (is_known(&known[i], &problem))
            return;
    problem.message = pool_string(auditor->pool, message);
    *(warns ? VECTOR_ADD(&audit->warnings) : VECTOR_ADD(&audit->notices)) = problem;
}

void auditor_warn(struct auditor *auditor, const char *code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_problem(auditor, true, code, format, arguments);
    va_end(arguments);
}

void auditor_notice(struct auditor *auditor, const char *code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_problem(auditor, false, code, format, arguments);
    va_end(arguments);
}
