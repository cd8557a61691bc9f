// Gives each thread a stack for the sample handler, since its own may be nearly full or be a small
// coroutine's. A signal stack that the program sets serves instead, if it has the room.
#pragma once

void signal_stack_begin(void);
void signal_stack_end(void);
