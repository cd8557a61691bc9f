// Sends a sampled thread's stacks as samples, and its states over time as intervals.
#pragma once

#include "outside/process.h"

void samples_add_running(struct sampled_process *process, struct sampled_thread *thread,
                         const struct sighting *sighting, struct sampled_target target,
                         float waiters);
// For the time from `from` to the process's `until`. Equal observations are sent as one.
void samples_add_observation(struct sampled_process *process, struct sampled_thread *thread,
                             const struct sighting *sighting, struct sampled_target target,
                             float waiters, uint64_t from);
void samples_flush(const struct sampled_process *process, struct sampled_thread *thread);
