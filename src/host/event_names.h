// Reads an event's name as perf or libpfm4 spells it, with perf's modifiers.
//
// This stands apart from events.h because libpfm4's header and the kernel's define the same names.
#pragma once

#include "base/error.h"
#include "protocol/session.h"

struct named_event {
    struct session_event event; // For one kind of core, and without a period.
    bool has_modes;             // The name says whether user mode and the kernel are to count.
};

struct error *event_from_name(const char *name, struct named_event *ret);
