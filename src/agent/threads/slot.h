// A thread's record, with what the agent needs to hand it from one thread to the next.
#pragma once

#include "agent/thread.h"
#include "agent/threads/usage.h"

// What a thread is for. Threads with equal roles may share a lane (lanes.h).
struct thread_role {
    void *routine;
    // The rest is zero, except for a thread that an OpenMP runtime starts for a team.
    uint16_t level;           // Of that team's region.
    uint16_t opener_position; // In the team around it.
    uint32_t ordinal;         // Counts the threads that were started for that instance, from 1.
};

// What a new thread learns from the one that creates it.
struct thread_origin {
    struct thread_role role;
    void *argument;
    size_t stack_bytes;  // 0 if unknown.
    uint64_t created_ns; // Of CLOCK_MONOTONIC; 0 for a thread that is running already.
    bool blocks_sample_signal;
};

struct thread_slot {
    struct agent_thread thread;
    struct thread_origin origin;
    bool is_brief; // The thread is expected to be, and so gets the cheaper set-up.
    struct usage_meter meter;
    struct started_threads {
        uint64_t instance_begin;
        uint32_t count;
    } started; // By this thread, for the latest team that needed any.

    bool is_lane;
    _Atomic bool is_claimable;
    struct thread_role lane_role;
    struct thread_slot *next_lane;
};
