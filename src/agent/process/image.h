// This process image's place in the recorder's session: its window, and the arena inside it.
#pragma once

#include "protocol/arena_ref.h"

#include <stdbool.h>

// Takes the session's path from the environment. False if the process is not being recorded.
bool image_find_session(void);
// Claims and maps a window and fills in `agent`. False if the agent must step aside.
bool image_open(bool forked);

// A private copy of the arena, without its rings. Hooks that a fork interrupts go on in the child,
// and must find their records as they were, not as the parent has changed them since.
struct arena image_copy(void);
// In a fork child: puts such a copy in place of the parent's arena.
void image_leave_parent(struct arena copy);

// False in a vfork child, which must leave the agent's state alone. Safe in a signal handler.
bool image_is_this_process(void);
// True in a child with memory of its own that has not left its parent's arena, from Linux 4.14 on.
// Safe in a signal handler.
bool image_is_inherited(void);
