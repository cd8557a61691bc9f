// Tells which counters have changed since they were last sent.
#pragma once

#include "base/index.h"
#include "protocol/arena_ref.h"

struct sent_digests {
    struct index keys;
    VECTOR(uint64_t) digests;
};

void changes_deinit(struct sent_digests *changes);
// Whether the key is new, or its bytes differ from those last shown. They are whole 64-bit words.
bool changes_note(struct sent_digests *changes, arena_ref key, const void *bytes, size_t size);
