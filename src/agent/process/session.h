// This process's place in the recorder's session: its slot, and the arena inside it.
//
// A process claims one slot of the shared memory and is its only writer; the recorder reads it,
// also after a crash. An exec or a fork begins a new process, with a slot of its own.
#pragma once

#include "protocol/arena_ref.h"

#include <stdbool.h>

// Takes the session's path from the environment. False if the process is not being recorded.
bool session_find(void);
// Claims and maps a slot and fills in `agent`. False if the agent must step aside.
bool session_join(bool forked);

// A private copy of the arena, without its rings. Hooks that a fork interrupts go on in the child,
// and must find their records as they were, not as the parent has changed them since.
struct arena session_copy_arena(void);
// In a fork child: puts such a copy in place of the parent's arena.
void session_leave_parent(struct arena copy);

// False in a vfork child, which must leave the agent's state alone. Safe in a signal handler.
bool session_has_this_process(void);
// True in a child with memory of its own that has not left its parent's arena, from Linux 4.14 on.
// Safe in a signal handler.
bool session_is_inherited(void);
