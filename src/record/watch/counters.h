// Sends those of a thread's ledger counters that have changed.
#pragma once

#include "record/watch/watched.h"

void counters_report(struct watched_process *process, struct watched_thread *thread);
