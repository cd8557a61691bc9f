// Empties a thread's rings of samples and intervals into the stream.
#pragma once

#include "record/watch/watched.h"

// The share of the fuller one that is in use.
double rings_fill(const struct watched_thread *thread);
void rings_drain(struct watched_process *process, struct watched_thread *thread);
