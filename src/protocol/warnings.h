// The warnings and notices that a profile can carry; warning_list.h has one entry for each.
//
// Whatever raises one names it by this enum. Spools, profiles and JSON hold its code as text, so a
// profile from another version may have a code that is not in the list.
#pragma once

#include <stdbool.h>

enum warning {
#define WARNING(id, ...) WARNING_##id,
#include "protocol/warning_list.h"
#undef WARNING
    WARNING_COUNT
};

enum severity {
    SEVERITY_WARNING,
    SEVERITY_NOTICE, // Worth knowing, but no reason to doubt a figure.
};

enum culprit {
    CULPRIT_PROFILE, // Some figures are missing or less exact than usual.
    CULPRIT_MACHINE, // The figures are right, but the program did not have its CPUs to itself.
};

struct warning_info {
    const char *code;
    enum severity severity;
    enum culprit culprit;
    const char *meaning; // A sentence without its full stop.
    const char *remedy;  // "" if there is none.
};

extern const struct warning_info warning_list[WARNING_COUNT];

#define FOLDER_WARNING_PREFIX "folder_"

bool warning_has_code(enum warning warning, const char *code);
