// Describes each table and column once, for writing, reading, checking and merging profiles.
#pragma once

#include "profile/profile.h"

// A shared table refers only to earlier tables and to its own earlier rows.
#define PROFILE_TABLES(X) \
    X(events) X(modules) X(files) X(functions) X(frames) X(locations) X(stacks) X(instructions) \
    X(runs) X(facts) X(cpus) X(warnings) X(processes) X(loads) X(threads) X(placements) X(phases) \
    X(sites) X(ledger) X(off_cpu) X(openings) X(durations) X(slow_instances) X(span_parts) \
    X(event_counts) X(samples) X(probes)
