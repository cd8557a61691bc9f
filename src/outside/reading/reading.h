// Infers what a thread is doing from one of its stacks. The result, a reading, has the thread's
// state, the construct that it is in, and whatever the stack shows of its region.
//
// The stack is read from the outermost frame inward, one visit to the runtime at a time. The entry
// point that the program called gives the state; if the runtime has called the program back, the
// thread is working. A reading is a plain value, and depends on no other thread.
#pragma once

#include "outside/reading/code.h"

enum stack_context {
    WHERE_UNKNOWN,  // No stack, or a partial one that shows no region.
    WHERE_OUTSIDE,  // It is in no region that it opened, and does not look like a worker.
    WHERE_OPENER,   // In a top-level region that it opened.
    WHERE_MEMBER,   // A worker inside a region.
    WHERE_POOL,     // A worker that waits for the region's end or for the next one.
    WHERE_YIELDING, // No stack, but it waits by giving its CPU away again and again.
};

// Which of its opener's pool threads a region's team has. A stack does not show a team's size.
enum team_rule {
    TEAM_WHOLE_POOL,
    TEAM_WHOLE_POOL_OR_NONE, // libgomp ends the threads that a team of two or more does not need.
    TEAM_AS_SEEN,
};

struct stack_reading {
    uint8_t where, state;
    bool in_runtime; // The stack passes through the runtime.
    bool nests;      // It is in a nested region, which counts as work of the outer one.
    uint8_t site;    // The kind of construct that `call` is; SITE_SERIAL for none.
    code_ref call;
    const char *label;
    code_ref body;        // The function that the runtime called; 0 if none shows.
    code_ref body_caller; // The runtime's function that called it, which tells a task from a body.
    bool body_is_regions; // `body` is that of a region, and no task.
    code_ref fork;        // The call with which an opener opened its region.
    uint8_t team_rule;
    uint16_t fork_depth; // The frames from this one on opened the region.
};

#define READING_UNKNOWN ((struct stack_reading){.where = WHERE_UNKNOWN, .state = STATE_OTHER})

struct stack_view {
    const code_ref *frames; // Innermost first.
    uint32_t count;
    bool complete;
    bool of_first_thread;
};

struct stack_reading reading_of(struct code_reader *code, struct stack_view stack);
