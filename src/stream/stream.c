#include "stream/stream.h"

#include "base/memory.h"
#include "model/model.h"
#include "stream/spool.h"

#include <string.h>

void stream_emit(struct stream *stream, const struct record *record)
{
    if (stream->spool && !stream->spool_failed)
        spool_append(stream->spool, record);
    model_apply(stream->model, record);
}

static void emit_named_text(struct stream *stream, struct record *record, const char *name,
                            const char *format, va_list arguments)
{
    SCOPED(free_pointer) char *text = string_vformat(format, arguments);
    record->strings[0] = name;
    record->strings[1] = text;
    stream_emit(stream, record);
}

void stream_warn(struct stream *stream, uint32_t process, enum warning warning, const char *format,
                 ...)
{
    struct record record = {.type = RECORD_WARNING, .process = process};
    va_list arguments;
    va_start(arguments, format);
    emit_named_text(stream, &record, warning_list[warning].code, format, arguments);
    va_end(arguments);
}

void stream_fact(struct stream *stream, enum fact_kind kind, const char *name, const char *format,
                 ...)
{
    struct record record = {.type = RECORD_FACT, .fact.kind = kind};
    va_list arguments;
    va_start(arguments, format);
    emit_named_text(stream, &record, name, format, arguments);
    va_end(arguments);
}

void stream_flush(struct stream *stream)
{
    int failure = stream->spool_failed ? 0 : spool_flush(stream->spool);
    if (!failure)
        return;
    stream->spool_failed = true;
    compaction_cancel(&stream->compaction);
    stream_warn(stream, 0, WARNING_SPOOL_FAILED,
                "the spool was stopped (%s), so the rest of the run was kept in memory alone",
                failure == SPOOL_ROOM_USED ? "it may take only a tenth of the disk's free space"
                                           : strerror(failure));
}

void stream_flush_and_compact(struct stream *stream)
{
    stream_flush(stream);
    if (!stream->spool_failed)
        compaction_advance(&stream->compaction, stream->spool, stream->model);
}
