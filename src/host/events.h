// Turns the names of perf events into the kernel's encoding, and tries them on this machine.
#pragma once

#include "base/error.h"
#include "protocol/session.h"

enum { EVENT_NAME_BYTES = 128 };

struct event_list {
    uint32_t count;
    struct session_event events[SESSION_MOST_EVENTS];
    char names[SESSION_MOST_EVENTS][EVENT_NAME_BYTES];
};

// `text` is NAME or NAME:PERIOD. A name may end in perf's modifiers, such as ":u".
struct error *events_add_sampled(struct event_list *list, const char *text);
// `text` is names with commas between them; "ipc" stands for cycles and instructions.
struct error *events_add_counted(struct event_list *list, const char *text);
// Whether a sample of the event has the very instruction that caused it.
bool event_is_exact(const struct session_event *event);
// Whether a CPU timer may fire while a thread is in the kernel.
bool events_can_sample_kernel(void);
// Whether threads can be sampled on the perf task clock.
struct error *events_try_task_clock(void);
// The machine's first perf event takes some 10 ms to open, which should not be the program's time.
// Gives a descriptor to hold during the run, or -1.
int events_warm_up(void);
