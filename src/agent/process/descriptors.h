// Lets the agent use file descriptors for a moment. Meanwhile, other threads' calls that could
// close or replace them wait. Safe in a signal handler.
//
// A program may close every descriptor, or dup2 onto any number, without knowing of the agent's.
// The agent would then read or close one of the program's files. So each use lies within a guard,
// during which the thread takes no signals.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct descriptor_guard {
    bool granted; // False while another thread is stuck in such a call: open nothing then.
    uint64_t signal_mask;
};

struct descriptor_guard descriptors_acquire(void);
// Does not wait, so that a signal handler may have interrupted such a call.
struct descriptor_guard descriptors_acquire_if_free(void);
void descriptors_release(struct descriptor_guard *guard);
#define GUARD_DESCRIPTORS(guard) \
    SCOPED(descriptors_release) struct descriptor_guard guard = descriptors_acquire()

// Reads the start of a file under a guard of its own, adds a zero byte, and gives the length.
size_t descriptors_read_file(const char *path, char *text, size_t size);

// The process's soft limit.
uint64_t descriptors_limit(void);
// Copies a descriptor to a number far above those that the program's files get; negative on
// failure. The program may close or replace the copy whenever no guard is held.
int descriptors_copy_high(int file);

// Waits until the agent holds none under a guard.
void descriptors_await_release(void);
void descriptors_reset_after_fork(void);
