// The events that the session counts rather than samples, on the calling thread.
// Reading one takes a descriptor, which the program may close or replace: each use checks it first.
#pragma once

#include "protocol/session.h"

struct counters {
    struct counter {
        struct counter_file {
            int file;
            uint64_t id; // The kernel's number for the event; 0 if there is none.
        } by_core_kind[MOST_CORE_KINDS];
        bool is_whole; // It has all of its files.
        struct event_reading taken;
    } each[SESSION_MOST_EVENTS];
};

void counters_open(struct counters *counters);
void counters_close(struct counters *counters);
// Adds to `totals`, by the session's event numbers, what was counted since the last call.
void counters_take(struct counters *counters, struct event_reading *totals);
