// Puts the recorder to sleep between two passes, in such a way that the run's stopwatch leaves out
// the time for which the program is stopped, with the recorder or without it
// (protocol/stopwatch.h).
#pragma once

#include "record/launch/child.h"
#include "stream/run_log.h"

#include <poll.h>

// Set the first four fields and zero the rest.
struct suspension {
    struct run_log *log;
    struct child *child;
    bool (*program_is_stopped)(void *context); // Must not read the run's clock.
    void *context;
    // While this is set, do nothing but attend to signals: to read the clock would start it.
    bool stopped;
    bool woke_late;
};

// Sleeps until the run's elapsed time is `until_ns`, or a descriptor is ready. The first descriptor
// is that of the child's signals. While the program is stopped, it sleeps for a moment only.
void suspension_sleep(struct suspension *suspension, struct pollfd *descriptors, size_t count,
                      uint64_t until_ns);
