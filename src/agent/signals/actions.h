// The sample signal's handler, and the action that the program believes the signal has.
//
// The kernel always holds the agent's handler. The wrappers of sigaction and signal keep the
// program's action for the whole process instead of installing it, and the handler passes on each
// signal that no trigger sent, with the mask and flags that the program asked for.
#pragma once

void actions_install_handler(void);
// Counts it as a trouble if the handler was replaced by some way that the agent does not wrap.
void actions_check_handler(void);

// An ignored signal stays ignored in the next program, whereas a handled one does not.
void actions_before_exec(void);
void actions_after_failed_exec(void);
