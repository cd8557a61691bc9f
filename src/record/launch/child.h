// Starts the program as a shell would, and stands in for it towards the shell and the batch system.
//
// A signal that is meant for the program reaches it exactly once, and the recorder stops when job
// control stops the program. To that end the recorder blocks its signals and reads them from a
// descriptor. The program inherits none of these changes.
#pragma once

#include "base/error.h"
#include "protocol/stopwatch.h"

#include <signal.h>
#include <stdbool.h>
#include <sys/resource.h>

// These exit statuses are those of env(1).
enum { EXIT_RECORDER_FAILED = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

struct child {
    pid_t pid;
    int signals; // Readable when `child_attend` has something to do.
    struct signal_monitor *monitor;
    struct stopwatch *stopwatch; // Held when the recorder stops with the program; may be NULL.
    // A signal that has asked the recorder to stop, and is not yet obeyed.
    int stop_signal;
    bool stopped, ended;
    bool continued;   // The recorder has had a SIGCONT, so it was probably stopped before.
    bool interrupted; // Someone asked the recorder to end.
    int end_signal;   // The one that killed the program, or 0.
    int exit_status;
    double user_s; // CPU time in user mode, with that of the descendants that were waited for.

    // What the recorder changed for itself, and the program must not inherit.
    sigset_t mask;
    struct sigaction on_child, on_file_size;
    struct rlimit files;
};

struct child_plan {
    const char *path;
    char *const *arguments, *const *environment;
    int streams[3]; // For standard input, output and error; -1 to pass the recorder's own.
    bool traceable; // Under Yama, the recorder's tracer needs the program's consent.
    // Optional: called in the recorder while the new process waits to run the program.
    void (*before_exec)(void *context, pid_t pid);
    void *context;
};

// Searches `search_path` (NULL for the default) as execvp does. The caller frees the result.
struct error *child_find_program(const char *name, const char *search_path, char **ret);
// The exit status for an error of `child_find_program` or `child_start`.
int child_failure_status(const struct error *error);

// From here until `child_deinit`, no signal that can be caught ends the recorder.
struct error *child_init(struct child *child);
void child_deinit(struct child *child);
struct error *child_start(struct child *child, const struct child_plan *plan);
// Passes signals on and notices the program's end. Does not wait for either.
void child_attend(struct child *child);
// Attends to the program until it has ended.
void child_wait(struct child *child);
