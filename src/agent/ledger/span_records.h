// Memory for following the span: records of one size that any thread may free.
#pragma once

#include "agent/thread.h"

enum { SPAN_RECORD_BYTES = 376 };

// Zeroed. NULL when the arena is full.
void *span_record_allocate(struct agent_thread *self);
void span_record_free(void *bytes);
