// Tells a signal that was sent to the recorder alone from one that went to its whole process group
// or job, and so has reached the program already. The signal itself does not say, so an idle
// process in the same group reports what it receives.
#pragma once

#include <stdbool.h>

struct witness;

// Signals must be blocked. NULL if no process could be started; such a witness sees nothing.
struct witness *witness_create(void);
void witness_destroy(struct witness *witness);
// Waits a moment, since a batch system signals a job's processes one after another.
bool witness_saw(struct witness *witness, int signal_number);
