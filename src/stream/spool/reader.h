// Replays a spool, which may be cut short or damaged anywhere.
#pragma once

#include "base/error.h"
#include "protocol/records.h"

#include <stdio.h>

typedef void record_consumer(void *context, const struct record *record);

// Whether the file starts as a spool does, of any version.
bool spool_detect(const char *path);
// Hands over every record before the first block that is not whole. `ret_damaged` tells whether
// that block was corrupt, as opposed to unfinished.
struct error *spool_replay(FILE *file, record_consumer *consume, void *context, bool *ret_damaged);
// The same for the bytes of one unpacked block. False if a record is malformed.
bool spool_replay_block(const void *bytes, size_t size, record_consumer *consume, void *context);
