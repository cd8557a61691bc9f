// The records about target constructs in a process's arena. All times are in ticks.
//
// The cell of a target construct lists its variables, and each variable lists its counters. Unlike
// cells, these records are never reused, so a reference to one holds for the whole process.
#pragma once

#include "base/arch.h"
#include "base/code_ref.h"
#include "protocol/arena_ref.h"
#include "protocol/devices.h"

// The operations of one kind, for one variable on one device. Any thread may add to them, since a
// deferred construct runs on whichever thread is free.
struct arena_device_counters {
    uint64_t count, bytes, ticks;
    uint64_t shortest;   // Of one operation.
    uint64_t unproved;   // How many got their remark from a sample of their bytes alone.
    uint64_t unread;     // Of round trips: the time of their fetches, where the host had no time
                         // to read the data before it sent them back.
    uint64_t peak_bytes; // Of allocations: the most that the device held right after one.
    arena_ref next;
    int16_t device;
    uint8_t operation; // enum device_operation
    uint8_t remark;    // enum device_remark
};

// One item of a construct's map clauses. The first of a cell is NO_MAP_ITEM, for all the rest.
struct arena_mapped_variable {
    arena_ref next;
    _Atomic arena_ref counters;
    arena_ref name; // A string or 0: Clang's ";item;file;line;column;;".
    arena_ref clue; // An arena_variable_clue, or 0.
    int16_t item;
    uint8_t map_type;    // enum map_type
    uint8_t is_explicit; // A clause names it.
    uint8_t is_nowait;   // Of its construct.
};

// GCC passes no names, so the recorder looks for a variable of the caller that leads to the item's
// address. These are the program's data, and must stay out of the spool and the profile.
struct arena_variable_clue {
    uint64_t address;
    uint64_t holder;  // The address of its pointer or array descriptor; 0 if unknown.
    code_ref call;    // Inside the call of the runtime.
    arena_ref caller; // The arch_registers at that call.
};
