// Reads a thread's Python frames from the memory of CPython 3.12 to 3.15.
//
// The interpreter has a list of thread states, each with a chain of frames. A frame has a code
// object and an instruction, which give a function, a file and a line. Each C call of the
// interpreter's loop also links an entry frame into the chain, which lies on the C stack and so
// tells where the Python frames belong among the native ones.
//
// Nothing of the interpreter's is called or written, and its lock is not needed. A signal may find
// the chain half changed, so all that is read is checked. Safe in a signal handler.
#pragma once

#include "unwind/unwind.h"

#include <stdatomic.h>

// Copies from the interpreter's process. False unless all of it is readable.
typedef bool python_peek(void *context, uint64_t address, void *into, size_t size);

// The fields that are read, with a column for each version from 3.12 on. The first has the field's
// offset. Later versions publish their offsets at the start of _PyRuntime, in a _Py_DebugOffsets,
// and their columns have the place in that struct.
// clang-format off
#define PYTHON_FIELDS(X)                                                                 \
    X(interpreters,        40,   40,   40,   40) /* _PyRuntimeState.interpreters.head */ \
    X(threads,             72,   72,   72,   72) /* PyInterpreterState.threads.head */   \
    X(thread_next,          8,  168,  192,  192) /* PyThreadState.next */                \
    X(thread_frame,        56,  184,  208,  208) /* current_frame, or cframe */          \
    X(thread_id,          144,  200,  224,  248) /* native_thread_id */                  \
    X(frame_previous,       8,  232,  256,  320) /* _PyInterpreterFrame.previous */      \
    X(frame_code,           0,  240,  264,  328) /* f_executable, or f_code */           \
    X(frame_instruction,   56,  248,  272,  336) /* instr_ptr, or prev_instr */          \
    X(frame_owner,         70,  264,  288,  352) /* owner */                             \
    X(code_file,          112,  280,  320,  384) /* PyCodeObject.co_filename */          \
    X(code_name,          128,  296,  336,  400) /* co_qualname */                       \
    X(code_lines,         136,  304,  344,  408) /* co_linetable */                      \
    X(code_first_line,     68,  312,  352,  416) /* co_firstlineno */                    \
    X(code_instructions,  192,  344,  384,  448) /* co_code_adaptive */                  \
    X(object_type,          8,  360,  408,  472) /* PyObject.ob_type */                  \
    X(bytes_size,          16,  520,  600,  696) /* PyBytesObject.ob_size */             \
    X(bytes_data,          32,  528,  608,  704) /* ob_sval */                           \
    X(text_state,          32,  544,  624,  720) /* PyASCIIObject.state */               \
    X(text_length,         16,  552,  632,  728) /* length */                            \
    X(text_data,           40,  560,  640,  736) /* its size */
// clang-format on

// Where the interpreter keeps what is needed, as offsets in its structs.
struct python_layout {
    uint64_t runtime, code_type; // The addresses of _PyRuntime and PyCode_Type.
    struct python_offsets {
#define AS_MEMBER(name, ...) uint64_t name;
        PYTHON_FIELDS(AS_MEMBER)
#undef AS_MEMBER
    } at;
    bool has_c_frame;    // The thread state leads to its frame through one more pointer.
    unsigned kind_shift; // Where a string's state has the size of its characters.
};

// `version` is Py_Version. False if that version is not known, or its memory is not as expected.
bool python_layout_init(struct python_layout *layout, uint64_t version, uint64_t runtime,
                        uint64_t code_type, python_peek *peek, void *context);

struct python_line {
    code_ref code;
    const char *function, *file;
    int32_t first_line, line; // The function's, and the frame's. The second is 0 if unknown.
};

// Whether the line is in Python's library or a package.
static inline bool python_code_is_installed(code_ref code)
{
    return code & 1;
}

enum { PYTHON_CACHE_SLOTS = 4096 };

// The lines of instructions that were seen lately. Zeroed, it is empty. Threads may share one.
struct python_cache {
    struct python_cache_slot {
        _Atomic uint64_t check, value;
    } by_object[PYTHON_CACHE_SLOTS], by_frame[PYTHON_CACHE_SLOTS];
};

struct python_reader {
    const struct python_layout *layout;
    struct python_cache *cache;
    // NULL reads this process's memory unchecked. That is safe only for the calling thread's own
    // state, outside a signal handler, and if no other thread can free that state.
    python_peek *peek;
    // Is told the names behind a code_ref before a walk gives it, and perhaps again later.
    void (*announce)(void *context, const struct python_line *line);
    void *context;
};

// The addresses of a thread's state and of its current frame; both 0 unless it runs Python code.
struct python_thread {
    uint64_t state, frame;
};

struct python_thread python_check_thread(const struct python_reader *reader, uint64_t state,
                                         uint64_t tid);
// Tries the state `likely` first, and then those of all threads of the main interpreter.
struct python_thread python_find_thread(const struct python_reader *reader, uint64_t likely,
                                        uint64_t tid);

// Writes the frames innermost first, and gives their number. If there are more than
// UNWIND_MOST_INTERPRETED, CODE_REF_GAP stands for the outer ones.
uint32_t python_read_frames(const struct python_reader *reader, struct python_thread thread,
                            struct interpreted_frame frames[static UNWIND_MOST_INTERPRETED]);
