// What the agent remembers about a process's devices: the host memory that was mapped to them, and
// what they hold now.
//
// It is made at the first operation on a device, so other programs pay nothing. It lies in the
// arena, which gives a fork child a fresh one, but the recorder never reads it. One lock guards all
// of it, and the counters of target constructs too.
#pragma once

#include "agent/agent.h"
#include "agent/ledger/spin_lock.h"

enum { MOST_DEVICES = 64, REMEMBERED_BUFFERS = 4096, HELD_BUCKETS = 4096 };

// A range of the host's memory, with one device.
struct buffer_key {
    uintptr_t address;
    size_t bytes;
    int device;
};

// What the latest transfer of a buffer held; see contents.h.
struct buffer_contents {
    uint64_t sample, whole;           // Digests.
    uint64_t fetch_ticks, fetched_at; // Of the fetch that brought them, until they are sent back.
    uint32_t unproved, next_check;    // Matches of the sample alone: so far, and at the next check.
    uint8_t transfers_to_check;
    bool has_sample, has_whole, came_from_device;
    bool changes_in_part; // A check has shown that its sample misses changes.
};

struct mapped_buffer {
    struct buffer_key key;
    struct buffer_contents contents;
    bool was_freed;
    // With NO_DEVICE in the key: the deferred construct that last named it, and its variable.
    struct arena_mapped_variable *construct, *variable;
};

// Something that a device holds: an allocation, or a kernel that is running.
struct held_object {
    struct held_object *next;
    const void *handle;
    int device;
    uint64_t amount; // The bytes of an allocation, or when the kernel began.
    struct arena_mapped_variable *variable;
    struct buffer_key buffer; // What an allocation is for; all zero if that is unknown.
    bool is_repeated;
};

struct device_memory {
    spin_lock lock;
    uint64_t started_devices;        // As bits.
    uint64_t call_ticks;             // In finished constructs, of all threads.
    uint64_t check_ticks;            // Spent on checks that nobody asked for.
    uint64_t send_ticks, send_bytes; // Of large sends.
    struct arena_mapped_variable *latest_deferred;
    uint64_t bytes_held[MOST_DEVICES];
    struct held_object *held[HELD_BUCKETS], *spare;
    struct mapped_buffer buffers[REMEMBERED_BUFFERS];
};

// NULL when the arena is full.
struct device_memory *device_memory_get(void);

static inline struct device_memory *device_memory_if_any(void)
{
    return agent_record(agent.process->devices);
}

// The caller of the rest holds the lock.

// Buffers are a cache: a new one may push out another, which only hides that one's repetition.
struct mapped_buffer *buffer_find(struct device_memory *memory, struct buffer_key key); // Or NULL.
struct mapped_buffer *buffer_add(struct device_memory *memory, struct buffer_key key);

// These are exact, unless the arena is full.
void held_add(struct device_memory *memory, struct held_object held);
bool held_take(struct device_memory *memory, const void *handle, int device,
               struct held_object *ret);
