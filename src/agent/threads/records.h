// Each thread's record, from before the thread starts until it has ended.
#pragma once

#include "agent/thread.h"

// What a new thread learns from the one that creates it.
struct thread_origin {
    void *routine, *argument;
    size_t stack_bytes; // 0 if unknown.
    bool pool_thread;
    bool blocks_sample_signal;
};

struct thread_slot {
    struct agent_thread thread;
    struct thread_origin origin;
};

// Once, when the agent starts.
bool threads_prepare(void);

// A record for a thread that is about to start; NULL if the arena is full.
struct thread_slot *thread_reserve(const struct thread_origin *origin);
void thread_release(struct thread_slot *slot);
// On the new thread.
void thread_begin(struct thread_slot *slot);

// Turns the calling thread's hooks off and gives its record, which may be NULL; and the reverse.
struct agent_thread *thread_set_aside(void);
void thread_take_back(struct agent_thread *record);
// In a fork child, with the copy of the record that this thread had in the parent, or NULL.
void thread_begin_after_fork(struct agent_thread *inherited, bool agent_runs);

// For every live thread, when the process is about to end.
void threads_note_last_usage(void);
