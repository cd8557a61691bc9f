// The audit's checks, and how they report what they find.
#pragma once

#include "analysis/audit/audit.h"

struct auditor {
    struct audit *audit;
    struct audit_basis basis;
    const struct profile *profile;
    struct pool *pool;
    int32_t rank; // That the next problems are about, or -1.
};

// Adds a warning or a notice, as the list has it. If another rank has the same, it is only counted.
void auditor_report(struct auditor *auditor, enum warning warning, const char *format, ...)
    PRINTF_LIKE(3);
// Adds a warning that the profile holds. Another version may have recorded one that is not listed.
void auditor_pass_on(struct auditor *auditor, const char *code, const char *message);

void check_recording(struct auditor *auditor);
void check_sampling(struct auditor *auditor);
void check_machine(struct auditor *auditor);
