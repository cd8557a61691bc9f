// Tells which counters have changed since they were last sent.
#pragma once

#include "base/index.h"
#include "protocol/arena_ref.h"

struct changes {
    struct index keys;
    VECTOR(uint64_t) digests;
};

void changes_deinit(struct changes *changes);
// Whether the key is new, or its bytes differ from those last shown. They are whole 64-bit words.
bool changes_note(struct changes *changes, arena_ref key, const void *bytes, size_t size);
