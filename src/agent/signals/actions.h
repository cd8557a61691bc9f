// The sample signal's handler, and the action that the program believes the signal has.
#pragma once

#include <stdbool.h>

void actions_install_handler(void);
// Counts it as a trouble if the handler was replaced by some way that the agent does not wrap.
void actions_check_handler(void);
bool actions_program_handles_signal(void);

// An ignored signal stays ignored in the next program, whereas a handled one does not.
void actions_before_exec(void);
void actions_after_failed_exec(void);
