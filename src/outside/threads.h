// Emits the records about each sampled thread: its life and the kernel's figures, its stacks as
// samples, and its states over time as intervals. A thread lives from the first round that sees it
// to the last. Consecutive observations that are equal are held back and sent as one.
#pragma once

#include "outside/process.h"

void threads_add_sample(struct sampled_process *process, struct sampled_thread *thread,
                        const struct queued_event *queued, struct sampled_target target,
                        float waiters);
// For the time from `from` to the process's `until`. Equal observations are sent as one.
void threads_add_observation(struct sampled_process *process, struct sampled_thread *thread,
                             const struct queued_event *queued, struct sampled_target target,
                             float waiters, uint64_t from);

// Call with the first event about a thread.
void threads_first_event(const struct sampled_process *process, struct sampled_thread *thread,
                         const struct trace_event *event);
// The thread was seen in the round that covers the time from `from` to the process's `until`.
void threads_extend_life(struct sampled_process *process, struct sampled_thread *thread,
                         const struct trace_event *event, uint64_t from);
// Ends the threads that the last round did not see.
void threads_end_missing(struct sampled_process *process);
bool threads_is_team_member(const struct sampled_process *process,
                            const struct sampled_thread *thread);
// Sends each thread as if it had ended with the last round, which is what `recover` would find.
void threads_send_all(struct sampled_process *process, bool final);
