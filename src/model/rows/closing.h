// The end of a thread's life, which the agent had no transition to book.
#pragma once

#include "model/state.h"

enum { LAST_INTERVALS = 2 };

// For a thread whose ledger has been closed: the interval that it was in, then any idle time after
// its release. Either may be empty. Their time off the CPU is left 0.
void closing_last_intervals(const struct model_thread *thread,
                            struct state_interval ret[LAST_INTERVALS]);
