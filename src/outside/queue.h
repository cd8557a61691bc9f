// Holds the tracer's events back until each runnable thread's next sample has had time to come.
#pragma once

#include "outside/process.h"

// Takes the new events, and gives their turn to those that are old enough, or to all.
void queue_drain(struct sampled_process *process, bool all);
