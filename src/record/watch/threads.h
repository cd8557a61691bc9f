// Follows the threads of one process image from their start to their end.
#pragma once

#include "record/watch/watched.h"

// Announces new threads, drains rings that are filling, and closes and frees the threads that have
// ended.
void threads_drain(struct watched_image *image);
// Asks the scheduler about each thread, and samples those that are blocked.
void threads_look(struct watched_image *image);
// Sends each thread's samples, counters and position.
void threads_report(struct watched_image *image);
// The last time at which any thread is known to have been alive.
uint64_t threads_last_sign_of_life(const struct watched_image *image);
// When a thread of a drained image that has gone called _exit; 0 if none did.
uint64_t threads_quick_exit_time(const struct watched_image *image);
// Sends the last records of the threads that ended with the image, and forgets all threads.
void threads_close(struct watched_image *image);
