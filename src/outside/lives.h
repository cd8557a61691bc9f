// Follows sampled threads from their first round to their last, and sends the kernel's figures.
#pragma once

#include "outside/process.h"

// Call with the first event about a thread.
void lives_meet(const struct sampled_process *process, struct sampled_thread *thread,
                const struct trace_event *event);
// The thread was seen in the round that covers the time from `from` to the process's `until`.
void lives_extend(struct sampled_process *process, struct sampled_thread *thread,
                  const struct trace_event *event, uint64_t from);
// Ends those that the round did not see.
void lives_end_missing(struct sampled_process *process);
bool lives_in_team(const struct sampled_process *process, const struct sampled_thread *thread);
// Sends each thread as if it had ended with the last round, which is what `recover` would find.
void lives_report(struct sampled_process *process, bool final);
