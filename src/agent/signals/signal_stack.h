// Gives each thread a stack for the sample handler, since its own may be nearly full or be a small
// coroutine's. A signal stack that the program sets serves instead, if it has the room.
#pragma once

#include <stdbool.h>

// False if the thread can have none, and so must not be sampled.
bool signal_stack_begin(void);
void signal_stack_end(void);
