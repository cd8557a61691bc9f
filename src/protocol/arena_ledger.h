// The ledger's records in a process's arena. All times are in ticks.
// Each record has one writer, its thread, unless a field says otherwise.
#pragma once

#include "base/code_ref.h"
#include "base/macros.h"
#include "protocol/arena_ref.h"
#include "protocol/counters.h"
#include "protocol/sites.h"
#include "protocol/states.h"

// A context has so many native calls at most, and outside them as many of Python's.
enum { CONTEXT_MOST_OF_A_KIND = 10, CONTEXT_MOST_CALLS = 2 * CONTEXT_MOST_OF_A_KIND };

// A calling context of a region: a list of calls from the outermost that was noted to the fork.
// It never changes, and all threads of the process share it.
struct arena_context {
    code_ref code; // Inside the call.
    arena_ref next;
};

// One thread's account for one site, at one position in a team of one size.
// Over all of a thread's cells, `time` sums to its lifetime up to its last transition.
struct arena_site_counters {
#define AS_MEMBER(id, name, ...) uint64_t name;
    SITE_COUNTERS(AS_MEMBER) // `count` is always exact. Only position 0 books `iterations`.
#undef AS_MEMBER
    uint64_t held;      // Of a lock: time from acquisition to release.
    uint64_t absent;    // Of a region: time from the fork until this thread existed.
    uint64_t last_used; // The end of the last interval that was booked here.
    uint64_t time[STATE_COUNT];
    // Of a site with a barrier: the part of the region's own work, and of its time in nested
    // regions, that lay in the segments which ended here. agent/ledger/segments.h explains them.
    int64_t work_before;
    uint64_t nested_before;
    arena_ref closed_by; // Of a loop or sections: the barrier that mostly comes next, or 0.

    // The rest is fixed before the cell is linked, except where noted.
    code_ref code;   // The outlined function if `outlined`; else an address inside the call.
    code_ref caller; // With `outlined`: inside the first call seen, unless that was a tail call.
    code_ref callee; // If the call at `code` went through a pointer: the function there, or 0.
    uint64_t first_used;
    uint64_t chunk_size; // Of a loop, as last seen; 0 if unknown.
    arena_ref next;      // The thread's next older cell.
    arena_ref region;  // This thread's cell for the enclosing region; 0 in REGION and SERIAL cells
                       // and for a site outside any region.
    arena_ref context; // Of a region: arena_context, or 0.
    arena_ref label;   // A string or 0: Clang's ";file;function;line;column;;", or a routine's.
    _Atomic arena_ref sizes;     // Of a task: arena_octave list of its timed bodies' own work.
    _Atomic arena_ref events;    // Of a region or serial cell: an event_reading for each event.
    _Atomic arena_ref variables; // Of a target construct: arena_mapped_variable list.
    uint16_t position, team_size;
    uint16_t level;           // 0 outside any region, 1 in an outermost one.
    uint8_t kind;             // enum site_kind
    uint8_t schedule;         // enum schedule, as last seen.
    uint8_t runtime_schedule; // Nonzero if that is what `schedule(runtime)` came to.
    bool outlined;
};

enum { OCTAVE_STEPS = 4, REGION_STATS_SLOWEST = 3 };

// Part of a sparse histogram of durations: buckets `first_bucket` and the three after it.
struct arena_octave {
    arena_ref next;
    uint32_t first_bucket;
    uint64_t count[OCTAVE_STEPS], ticks[OCTAVE_STEPS];
};

// Buckets are a quarter of an octave wide, except that each duration under 8 ticks has its own.
static inline unsigned duration_bucket(uint64_t ticks)
{
    unsigned shift = 61 - (unsigned)__builtin_clzll(ticks | OCTAVE_STEPS);
    return shift * OCTAVE_STEPS + (unsigned)(ticks >> shift);
}

static inline uint64_t duration_bucket_start(unsigned bucket)
{
    if (bucket < OCTAVE_STEPS)
        return bucket;
    return (uint64_t)(OCTAVE_STEPS + bucket % OCTAVE_STEPS) << (bucket / OCTAVE_STEPS - 1) % 64;
}

// How much of a region's spans one task construct makes up.
struct arena_span_part {
    arena_ref next;
    code_ref task; // The `code` of its cells; 0 for the region's own code.
    uint64_t ticks;
};

// The instances of one region that one thread opened from one cell, with one team size.
// Their elapsed time is in none of `from`'s states: to the region around it, it is work.
struct arena_region_stats {
    uint64_t open_since; // The fork of an instance that has not ended, or 0.
    uint64_t count;      // Includes that instance; the fields below do not.
    uint64_t elapsed;
    uint64_t share; // Top level only: elapsed, where k overlapping instances weigh 1/k each.
    uint64_t shortest;
    struct {
        uint64_t begin, elapsed;
    } slowest[REGION_STATS_SLOWEST]; // Longest first.
    uint64_t span, span_work;        // Summed over instances; 0 unless the span is followed.
    _Atomic arena_ref span_parts;
    _Atomic arena_ref durations; // arena_octave list
    arena_ref next;
    arena_ref cell; // The opener's cell in the region.
    arena_ref from;
};

// A team, owned by its opener and reused for its next instance at the same depth.
struct arena_team {
    arena_ref opener;         // arena_thread
    _Atomic arena_ref outer;  // The team in which the opener was working, or 0.
    _Atomic uint32_t sampled; // Set by anyone whose sample falls into the current instance.
};

// Names an instance of a region; all zero for none.
struct instance_key {
    uint64_t begin;
    arena_ref team;
    uint32_t unused;
};

enum interval_switches {
    SWITCHED_VOLUNTARILY = 1, // It blocked; it may also have queued for a CPU after waking.
    SWITCHED_BY_FORCE = 2,
};

// An interval in one state. The ledger reports only those that hold a snapshot instant or in
// which the thread was off its CPU; short intervals off the CPU go unreported.
// With `closed_by` it is no interval, but a whole segment of the region `cell` that held an
// interval or a sample of work. It follows them, and tells at which barrier the segment ended.
// With `of_device` it is an operation on a device, and `cell` is its arena_device_counters.
struct arena_state_interval {
    uint64_t from, to;
    uint64_t off_cpu; // Ticks of this interval, from the thread's CPU clock.
    arena_ref cell;
    arena_ref team; // The innermost team; for an idle thread, its last one.
    arena_ref closed_by;
    uint8_t state;
    uint8_t switches; // Since the previous interval off the CPU. None: a hypervisor took the time.
    uint8_t of_device;
};

enum { MOST_HELD_LOCKS = 16 };

// Where a thread is now. Others read it to place samples, share out blame and close the ledger.
struct arena_position {
    uint64_t since;               // The last transition: time from here on is in no cell yet.
    uint64_t cpu_checked_at;      // When the thread's CPU clock was last read,
    uint64_t cpu_checked_ns;      // and what it showed.
    struct instance_key instance; // The innermost; it stays set while the thread is parked.
    uint64_t segment_began;       // Names the segment of `instance` that it is in.
    arena_ref cell;
    arena_ref serial_cell;
    uint8_t state;
    uint8_t untimed_state; // Nonzero inside a call that is not timed: one more than its state.
    uint8_t parked;        // A worker whose part of `instance` is done; see `released`.
    uint8_t held_count;
    uint64_t awaited_lock; // Meaningful in STATE_LOCK.
    struct {
        uint64_t lock;
        uint64_t since; // 0 if the acquisition was not timed.
        arena_ref cell;
    } held[MOST_HELD_LOCKS];

    // The opener writes the end of each instance here. If it is after `instance.begin`, a parked
    // worker has been idle since then, in its serial cell.
    // It has a cache line to itself, with unused ones on both sides for prefetchers.
    CACHE_ALIGNED char before_released[64];
    _Atomic uint64_t released;
    CACHE_ALIGNED char after_released[64];
};
