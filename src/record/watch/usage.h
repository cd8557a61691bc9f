// Keeps a thread's kernel figures up to date, and sends them as intervals.
#pragma once

#include "record/watch/watched.h"

// False once the thread is gone.
bool usage_read(struct watched_process *process, struct watched_thread *thread);
void usage_read_details(struct watched_thread *thread);
// Brings the figures up to `end`, when the kernel no longer has them. `orderly` says that the
// thread ended by itself, or its process by exit or exec, so that the agent took the last reading.
void usage_close(struct watched_process *process, struct watched_thread *thread, uint64_t end,
                 bool orderly);
void usage_report_sched_interval(struct watched_process *process, struct watched_thread *thread);
// Catches up with the threads that have left or entered a lane. False if one is entering just now.
bool usage_follow_lane(struct watched_process *process, struct watched_thread *thread);
