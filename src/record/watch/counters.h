// Sends those of a thread's ledger counters that have changed.
#pragma once

#include "record/watch/watched.h"

void counters_report(struct watched_image *image, struct watched_thread *thread);
