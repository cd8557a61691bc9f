// The end of a thread's life, which the agent had no transition to book.
#pragma once

#include "model/state.h"

enum { LAST_STRETCHES = 2 };

// For a thread whose ledger has been closed: the stretch that it was in, then any idle time after
// its release. Either may be empty. Their time off the CPU is left 0.
void closing_last_stretches(const struct model_thread *thread, struct stretch ret[LAST_STRETCHES]);
