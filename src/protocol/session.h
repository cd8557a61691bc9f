// The head of the memory that the recorder shares with every process of a run.
//
// The recorder makes one sparse memory file and names it in the environment. The file starts with
// this header; each process claims one of the slots behind it as its arena
// (protocol/arena.h).
#pragma once

#include "protocol/snapshots.h"
#include "protocol/stopwatch.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

// Holds a path that opens the file: /proc/RECORDER/fd/N.
#define SESSION_VARIABLE "OMPSCOPE_SESSION"
// The low bits change with any layout in this file or in base/arena*.h.
#define SESSION_MAGIC 0x6f6d7073636f0005ULL

enum {
    SESSION_MOST_SLOTS = 4096,
    SESSION_MOST_EVENTS = 8,
    MOST_CORE_KINDS = 4,
    SESSION_MOST_RATE_HZ = 10000,
    SESSION_HEADER_BYTES = 1 << 16, // Where the first slot starts.
};

enum slot_use {
    SLOT_FREE,    // All zero. The recorder frees a slot once its process has ended.
    SLOT_CLAIMED, // An agent is filling in the process's header.
    SLOT_LIVE,
};

// Why a process that had the agent ran unrecorded.
enum refusal {
    REFUSED_OTHER_USER,
    REFUSED_NO_FILE,
    REFUSED_PID_NAMESPACE,
    REFUSED_NO_SLOT,
    REFUSED_NO_ADDRESSES,
    REFUSAL_COUNT
};

enum trigger {
    TRIGGER_NONE,
    TRIGGER_PERF,  // The perf task clock for user time, and a CPU timer for kernel time.
    TRIGGER_TIMER, // A CPU timer alone; it fires on the kernel's tick.
};

// A perf event in the kernel's encoding.
struct session_event {
    uint32_t type;
    uint8_t precise;
    bool exclude_user, exclude_kernel;
    bool adapts;       // The kernel keeps choosing the period, of which `period` is the least.
    bool misses_cores; // Some of the machine's cores do not have it.
    // Each kind of core in a hybrid processor has counters of its own, and so needs its own event.
    uint8_t core_kinds;
    uint64_t configs[MOST_CORE_KINDS];
    uint64_t config1, config2;
    uint64_t period; // Sample every so many occurrences; 0 counts them by region instead.
};

// A thread ran for `enabled_ns`, but the event had a counter and counted only for `running_ns`.
struct event_reading {
    uint64_t count, enabled_ns, running_ns;
};

struct session {
    uint64_t magic;
    uint64_t slot_bytes; // Below 4 GiB.
    uint32_t slot_count;

    uint32_t tick_source;      // enum tick_source
    uint64_t ticks_per_second; // Good to a percent; the recorder calibrates over the whole run.
    struct snapshot_grid snapshots; // Its origin is the start of the run.

    uint32_t trigger; // The best enum trigger that agents should try.
    uint32_t rate_hz;
    bool rate_thins;          // As the run goes on; see agent/sampling/instants.h.
    bool kernel_is_unsampled; // A signal from a tick in the kernel would break a system call.
    bool follow_span;
    bool compare_transfers; // Compare all bytes of each transfer to or from a device.
    uint32_t event_count;
    struct session_event events[SESSION_MOST_EVENTS];

    struct stopwatch stopwatch;
    _Atomic uint32_t paused; // While set, no samples are taken.
    _Atomic uint32_t refused_processes[REFUSAL_COUNT];
    _Atomic uint32_t slots[SESSION_MOST_SLOTS]; // enum slot_use
};
