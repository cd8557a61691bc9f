// Follows the threads of one process from their start to their end.
#pragma once

#include "record/watch/watched.h"

// Announces new threads, drains rings that are filling, and closes and frees the threads that have
// ended.
void threads_drain(struct watched_process *process);
// Asks the scheduler about each thread, and samples those that are blocked.
void threads_poll(struct watched_process *process);
// Sends each thread's samples, counters and position.
void threads_report(struct watched_process *process);
// The last time at which any thread is known to have been alive.
uint64_t threads_last_sign_of_life(const struct watched_process *process);
// When a thread of a drained process that has gone called _exit; 0 if none did.
uint64_t threads_quick_exit_time(const struct watched_process *process);
// Sends the last records of the threads that ended with the process, and forgets all threads.
void threads_close(struct watched_process *process);
