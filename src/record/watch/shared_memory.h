// The recorder's end of the memory that protocol/session.h lays out. It is a file without a name,
// so nothing is left behind however the run ends.
#pragma once

#include "base/error.h"
#include "protocol/arena.h"

struct shared_memory {
    int descriptor;
    struct session *session; // NULL if there is no shared memory. The program can overwrite it.
    uint64_t slot_bytes;
    uint32_t slot_count;
};

// Sets the session's magic and its slots' size and count; the rest is zero.
struct error *shared_memory_create(struct shared_memory *ret);
// Processes that start later find no session.
void shared_memory_deinit(struct shared_memory *memory);

// Maps as much of a live slot as its agent did. The arena's base is NULL on failure.
struct arena shared_memory_map(const struct shared_memory *memory, uint32_t slot);
void shared_memory_unmap(struct arena *arena);
// Gives the slot's pages back and lets another process have it.
void shared_memory_free(const struct shared_memory *memory, uint32_t slot);
// Whether any process with an agent is left, even a fork child that has no slot yet. Ask only as
// the recording ends.
bool shared_memory_has_users(const struct shared_memory *memory);
