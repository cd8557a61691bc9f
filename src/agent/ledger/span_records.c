#include "agent/ledger/span_records.h"

#include <string.h>

struct span_record {
    union {
        struct ledger_memory *owner; // While in use.
        struct span_record *next;
    };
    char bytes[SPAN_RECORD_BYTES];
};

void *span_record_allocate(struct agent_thread *self)
{
    struct ledger_memory *memory = &self->ledger.memory;
    struct span_record *record = memory->spare_span_records;
    if (!record)
        record = atomic_exchange(&memory->returned_span_records, NULL);
    if (!record)
        record = agent_allocate(sizeof *record);
    if (!record)
        return NULL;
    memory->spare_span_records = record->next;
    record->owner = memory;
    return memset(record->bytes, 0, sizeof record->bytes);
}

// Back to the thread that made it, so that a lone producer of tasks does not keep allocating.
void span_record_free(void *bytes)
{
    struct span_record *record = (void *)((char *)bytes - offsetof(struct span_record, bytes));
    struct span_record *_Atomic *returned = &record->owner->returned_span_records;
    record->next = atomic_load(returned);
    while (!atomic_compare_exchange_weak(returned, &record->next, record)) {
    }
}
