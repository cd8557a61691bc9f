// The one path that every record takes, whether it comes from an agent, from sampling from outside
// or from a replayed spool. A record is appended to the spool and applied to the model, in that
// order, so a spool always rebuilds the same profile. The stream borrows both, and a record's
// strings and frames need only last for the call.
#pragma once

#include "base/macros.h"
#include "profile/rows_run.h"
#include "protocol/records.h"
#include "protocol/warnings.h"
#include "stream/compaction.h"

struct stream {
    struct spool_writer *spool; // NULL while a spool is being replayed.
    struct model *model;
    struct compaction compaction;
    bool spool_failed;
    uint32_t processes; // How many have been numbered.
};

void stream_emit(struct stream *stream, const struct record *record);
// For the whole run if `process` is 0.
void stream_warn(struct stream *stream, uint32_t process, enum warning warning, const char *format,
                 ...) PRINTF_LIKE(4);
void stream_fact(struct stream *stream, enum fact_kind kind, const char *name, const char *format,
                 ...) PRINTF_LIKE(4);
// Writes the records so far to the spool, so that they survive the recorder's death.
void stream_flush(struct stream *stream);
// Flushes, and then keeps the spool small.
void stream_flush_and_compact(struct stream *stream);
