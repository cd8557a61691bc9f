// Turns the tracer's events into time by thread, region and state.
//
// A round is one look at all threads of a process, and stands for the time since the round before.
// It shows where a blocked thread is, but of a runnable thread only that it is runnable. That
// thread's state is taken from its next sample, so events wait in a queue until the sample has had
// time to arrive.
#pragma once

#include "outside/process.h"

struct observation {
    struct sampled_thread *thread;
    struct queued_event *queued_event;
    struct sampled_target target;
};

typedef VECTOR(struct observation) observations;

// Takes the new events, and gives their turn to those that are old enough, or to all.
void queue_drain(struct sampled_process *process, bool all);
