// Tells the program's code from that of an OpenMP runtime and from the agent's own.
#pragma once

#include <stdint.h>

enum code_owner {
    CODE_PROGRAM, // Or any other library.
    CODE_RUNTIME,
    CODE_AGENT,
    CODE_UNKNOWN, // The agent is linked into the program, so the three share a file.
};

// Safe in a signal handler.
enum code_owner code_owner_of(uintptr_t address);
