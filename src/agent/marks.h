// What the program itself marks: its phases, and pauses in sampling.
#pragma once

#include "protocol/arena.h"

// `name` may be NULL. Does nothing where the agent has stepped aside.
void marks_add(enum mark_kind kind, const char *name);
