// Carries each record to the spool and to the model.
#pragma once

#include "base/macros.h"
#include "profile/rows_run.h"
#include "protocol/records.h"

struct stream {
    struct spool_writer *spool; // NULL while a spool is being replayed.
    struct model *model;
    bool spool_failed;
    uint32_t processes; // How many have been numbered.
};

void stream_emit(struct stream *stream, const struct record *record);
// For the whole run if `process` is 0.
void stream_warn(struct stream *stream, uint32_t process, const char *code, const char *format, ...)
    PRINTF_LIKE(4);
void stream_fact(struct stream *stream, enum fact_kind kind, const char *name, const char *format,
                 ...) PRINTF_LIKE(4);
// Makes everything so far outlive the recorder.
void stream_flush(struct stream *stream);
