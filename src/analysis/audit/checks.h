// The audit's checks, and how they report what they find.
#pragma once

#include "analysis/audit/audit.h"

struct auditor {
    struct audit *audit;
    struct audit_basis basis;
    const struct profile *profile;
    struct pool *pool;
    // What the next problems are about. Another rank's problem with the same code is only counted.
    enum culprit culprit;
    int32_t rank;
};

void auditor_warn(struct auditor *auditor, const char *code, const char *format, ...)
    PRINTF_LIKE(3);
void auditor_notice(struct auditor *auditor, const char *code, const char *format, ...)
    PRINTF_LIKE(3);

void check_recording(struct auditor *auditor);
void check_sampling(struct auditor *auditor);
void check_machine(struct auditor *auditor);
