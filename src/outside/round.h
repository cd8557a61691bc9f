// Turns the tracer's events into time by thread, region and state.
//
// A round is one look at all threads of a process, and stands for the time since the round before.
// It shows where a blocked thread is, but of a runnable thread only that it is runnable. That
// thread's state is taken from its next sample, so events wait in a queue until the sample has had
// time to arrive.
#pragma once

#include "outside/process.h"

// Queues the tracer's new events, and books those that have waited long enough, or all of them.
void round_drain_queue(struct sampled_process *process, bool all);
