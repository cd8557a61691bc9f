// Reads a thread's state and region from one of its stacks.
#pragma once

#include "outside/reading/code.h"

enum stack_context {
    WHERE_UNKNOWN,  // No stack, or a partial one that shows no region.
    WHERE_OUTSIDE,  // It is neither in a region that it opened nor, as far as shows, a worker.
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
    bool in_runtime; // It shows that the thread has to do with the runtime.
    bool nests;      // It is inside a nested region, which is work to the one around it.
    uint8_t site;    // The kind of construct that `call` is; SITE_SERIAL for none.
    code_ref call;
    const char *label;
    code_ref body;        // The function that the runtime called; 0 if none shows.
    code_ref body_caller; // The runtime's function that did so, which tells a task from a body.
    code_ref fork;        // An opener's call.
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
