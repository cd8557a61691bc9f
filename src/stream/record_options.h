// What the user asked of a recording.
#pragma once

#include "host/events.h"

#include <stdbool.h>
#include <sys/types.h>

enum { RECORD_DEFAULT_RATE_HZ = 200 };

struct runtime_map;

// Zero is the default of every field but `command`.
struct record_options {
    char *const *command; // Ends in NULL.
    pid_t pid;            // Attach to it instead of running a command.
    const char *output;   // A file, or a folder in which to choose a name.
    bool force;           // Replace `output` if it exists.
    // If memory runs out for good, exit as `record` does instead of with status 1.
    bool exits_as_program;

    int rate_hz;     // 0 for the default.
    bool rate_thins; // Set by the recorder, with the default.
    bool timer_only; // Do not try the perf trigger.
    bool follow_span;
    bool compare_transfers;
    struct event_list events;
    double delay_s, duration_s; // When samples start, and for how long they are taken.
    bool no_source, debuginfod;
    const struct runtime_map *runtime_map;

    // Ends in NULL. "NAME=VALUE" sets one of the program's variables and "NAME" removes it.
    const char *const *environment;
    // Files to stand in for the program's standard input, and for its standard output and error.
    const char *input_path, *log_path;
};
