// A process's arena: the records that its agent writes and the recorder reads.
// A list grows at its head, by a release store, after the new record is filled in.
#pragma once

#include "base/arch.h"
#include "protocol/arena_ledger.h"
#include "protocol/arena_offload.h"
#include "protocol/session.h"

// What an agent could not do. It only counts; each becomes the warning of the same identifier.
// Spools store the position in this list: add at the end.
#define AGENT_TROUBLES(X) \
    X(ARENA_FULL)         \
    X(TOO_DEEP)           \
    X(TOO_MANY_TASKS)     \
    X(TOO_MANY_MODULES)   \
    X(NO_TRIGGER)         \
    X(SIGNAL_TAKEN)       \
    X(NO_EVENT)           \
    X(OLD_KERNEL)         \
    X(TOO_MANY_MARKS)     \
    X(OMPT_INCOMPLETE)    \
    X(CLONED_CHILD)       \
    X(UNSEEN_CHILD)       \
    X(PARTLY_SAMPLED)     \
    X(DEEP_BINDING)

#define AS_ENUM(id) TROUBLE_##id,
enum agent_trouble { AGENT_TROUBLES(AS_ENUM) TROUBLE_COUNT };
#undef AS_ENUM

enum ledger_method { METHOD_INTERPOSED = 1, METHOD_OMPT = 2 };

enum { LISTED_THREADS = 4096 };

// The Python interpreter that the process started with; all zero if there is none.
struct arena_python {
    uint64_t version;            // Py_Version; 1 before 3.11, which lacks it.
    uint64_t runtime, code_type; // As in a python_layout.
    uint64_t start, end;         // Of the interpreter's module.
    uint32_t module;             // Its number if Python's frames are read, or else 0.
};

// The names behind a code_ref of CODE_PYTHON.
struct arena_python_line {
    code_ref code;
    int32_t first_line, line;
    arena_ref function, file; // Strings.
    arena_ref next;
};

// At offset 0.
struct arena_process {
    int32_t pid, parent_pid;
    bool forked;       // Made by fork; it has run no new program.
    uint64_t began;    // Ticks.
    uint64_t mapped;   // How much of the slot the agent mapped.
    uint64_t base;     // Where it did so, which tells the recorder whether this process still runs.
    arena_ref command; // `command_bytes` of arguments, each ending in a zero byte.
    uint32_t command_bytes;
    arena_ref executable; // A string.
    struct arena_python python;

    _Atomic uint64_t used;
    _Atomic uint64_t exited;     // Ticks at which it came to an ordinary end, or 0.
    _Atomic uint64_t exec_began; // Ticks at which an exec began that has not failed, or 0.
    _Atomic uint64_t user_ns; // The CPU time of all its threads in user mode, as of `exit` or exec.
    _Atomic arena_ref threads; // Every thread record, whatever its use.
    _Atomic arena_ref modules;
    _Atomic arena_ref marks;   // arena_mark
    _Atomic arena_ref devices; // What the agent keeps about them; only it reads that.
    _Atomic arena_ref python_lines;
    _Atomic uint32_t thread_serials;
    _Atomic uint32_t team_threads, most_team_threads; // Alive and once in a team: now, and at most.
    _Atomic uint32_t methods;    // enum ledger_method bits: the adapters that saw a construct.
    _Atomic uint32_t event_cost; // Ticks for a thousand timed transitions; 0 until measured.
    _Atomic uint64_t troubles[TROUBLE_COUNT];

    // The first thread records again, for those who pick some at random. An entry may still be 0.
    _Atomic uint32_t thread_records;
    _Atomic arena_ref listed_threads[LISTED_THREADS];
};

enum { BUILD_ID_MOST_BYTES = 32 };

// One load of an ELF file. Numbers start at 1 and are never reused.
struct arena_module {
    arena_ref next;
    uint32_t number;
    arena_ref path; // A string, absolute where the agent can make it so; "[vdso]" for the vDSO.
    arena_ref copy; // The file itself, if it may not last; else 0.
    uint32_t copy_bytes;
    uint64_t start, end, bias;
    uint8_t build_id[BUILD_ID_MOST_BYTES];
    uint8_t build_id_bytes;
};

enum mark_kind { MARK_PHASE_BEGIN, MARK_PHASE_END, MARK_PAUSE, MARK_RESUME };

// Something that the program itself marked.
struct arena_mark {
    arena_ref next;
    arena_ref name; // A string, or 0.
    uint64_t time;
    uint32_t kind;
};

// A queue with one writer and one reader. Positions count bytes and never wrap; a record may wrap
// around the buffer's end. protocol/ring.h has the operations.
struct arena_ring {
    arena_ref buffer;
    uint32_t bytes; // A power of two.
    _Atomic uint64_t written, read;
    _Atomic uint64_t dropped; // Records that did not fit.
};

enum sample_kind {
    SAMPLE_USER,      // `weight` is nanoseconds of CPU time in the program's own mode.
    SAMPLE_KERNEL,    // Nanoseconds of CPU time in system calls and page faults.
    SAMPLE_BLOCKED,   // Nanoseconds asleep; only the recorder takes these.
    SAMPLE_EVENT,     // Occurrences of the session's event number `event`.
    SAMPLE_INSTANCE,  // No sample: the stack that opened `instance`, which has ended after `weight`
                      // ticks. It follows each instance that was sampled, and marks `outer` so.
    SAMPLE_OPENER,    // No sample: the stack at an early fork, for instances without one.
    SAMPLE_REGISTERS, // No sample: an arena_registers follows in place of frames. Only `time`,
                      // `weight` and `cell` are set, and it is never a ring's "previous record".
};

enum { STACK_MOST_FRAMES = 1024 };
// At most one instant in so many starts a pair of samples.
enum { BEST_PAIR_ODDS = 4 };

// In the ring it is followed by `new_frames` code_refs, innermost first. The stack goes on with the
// outermost `kept_frames` of the ring's previous record. Each frame is an address inside an
// instruction: the interrupted pc, or a return address less one. A complete SAMPLE_KERNEL without
// frames is time that is known only by its cell and state (agent/sampling/kernel_time.c).
struct arena_sample {
    uint64_t time, weight;
    struct instance_key instance; // The innermost that the thread was in; none while idle.
    struct instance_key outer;    // With SAMPLE_INSTANCE: the one that the opener was in.
    uint64_t segment_began;       // Names the segment of `instance` that the thread was in.
    arena_ref cell;
    arena_ref held_cell; // The site that took the lock for which `lock_waiters` wait.
    float idle_waiters;  // How many threads' waiting this thread was to blame for.
    float lock_waiters;
    uint16_t new_frames, kept_frames;
    uint16_t cpu;
    uint8_t kind; // enum sample_kind
    uint8_t state;
    uint8_t event;
    bool complete; // The walk reached the thread's first frame.
};

// The registers at a sample in `work`, or at the second of a pair. They are the program's data, and
// must stay out of the spool and the profile.
struct arena_registers {
    uint64_t instant; // Its number; the second of a pair has the first's.
    code_ref code;
    uint32_t doublings;   // How often the period between instants had doubled.
    uint32_t pair_run_ns; // How long the thread has run since the first of the pair; 0 in a first.
    struct arch_registers registers;
};

enum thread_use {
    THREAD_FREE,     // The recorder has read all of it; any new thread may take it.
    THREAD_STARTING, // Taken, and not yet filled in.
    THREAD_LIVE,
    THREAD_ENDED,  // Final, with the ledger closed at `ended`.
    THREAD_VACANT, // Closed likewise, but a later thread may go on with it; see arena_lane.
};

enum { THREAD_NAME_BYTES = 16 };
enum { SAMPLE_RING_BYTES = 256 << 10, INTERVAL_RING_BYTES = 128 << 10 };

// The kernel's figures for a thread.
struct arena_usage {
    uint64_t cpu_ns, kernel_ns, queued_ns, voluntary_switches, forced_switches;
    bool known;
};

static inline struct arena_usage arena_usage_add_growth(struct arena_usage sum,
                                                        const struct arena_usage *from,
                                                        const struct arena_usage *to)
{
#define ADD_GROWTH(figure) sum.figure += to->figure - LESSER(from->figure, to->figure)
    ADD_GROWTH(cpu_ns);
    ADD_GROWTH(kernel_ns);
    ADD_GROWTH(queued_ns);
    ADD_GROWTH(voluntary_switches);
    ADD_GROWTH(forced_switches);
#undef ADD_GROWTH
    return sum;
}

// A lane is a record that several threads have had in turn (agent/threads/lanes.h). Its cells and
// rings are those of them all, while its tid, times and usage are the latest thread's. This is what
// the earlier threads add; all zero if there were none. It changes only in THREAD_STARTING.
struct arena_lane {
    _Atomic uint64_t earlier_threads;
    uint64_t began;  // Of the first.
    uint64_t vacant; // Ticks between one thread's end and the next one's beginning, in all.
    struct arena_usage usage;
};

// A record that is taken again starts with empty lists and rings; references into the old lists
// may then come back with other contents.
struct arena_thread {
    struct arena_position position;

    CACHE_ALIGNED _Atomic uint32_t use; // enum thread_use
    arena_ref next;
    uint32_t serial; // Distinct for each thread of the process; the first is 1.
    int32_t tid;
    uint64_t began, ended;          // Ticks.
    uint64_t stack_low, stack_high; // 0 if unknown.
    code_ref start_routine;         // 0 for the first thread.
    uint8_t trigger;                // enum trigger
    uint8_t in_team;                // It has opened or joined a team.
    _Atomic arena_ref cells, region_stats;
    uint64_t transitions;   // Timed ones.
    uint64_t setup_ticks;   // The agent's, before `began` and after `ended`.
    uint64_t sampler_ticks; // Spent in the sampler.

    // The kernel's figures at `began`, and at `ended` or when this thread called exit or exec.
    struct arena_usage first_usage, last_usage;
    struct arena_lane lane;
    char name[THREAD_NAME_BYTES];

    struct arena_ring samples;   // arena_sample
    struct arena_ring intervals; // arena_state_interval
};
