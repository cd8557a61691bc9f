// The tables of rows_code.h.
#include "profile/schema/describe.h"
#include "protocol/arena.h"

// clang-format off
#define ROW struct module_row
DESCRIBE_SHARED(modules, 3, "ELF files, each once however often it was loaded.",
    PLAIN(path, ""),
    PLAIN(name, "its soname, or else its file name"),
    PLAIN(build_id, "hexadecimal; empty if it has none"),
    PLAIN(producer, "the compiler and its flags, where debug information gives them"),
    ONE_OF(kind, MODULE_KIND_COUNT, module_kind),
    PLAIN(has_symbols, ""),
    PLAIN(has_lines, ""));
#undef ROW

#define ROW struct load_row
DESCRIBE(loads, "Each time that a process loaded a module.",
    REFERENCE(process, processes, ""),
    REFERENCE(module, modules, ""),
    SIGNED(bias, "run-time address less the file's address"));
#undef ROW

#define ROW struct file_row
DESCRIBE_SHARED(files, 1, "Source files.",
    PLAIN(path, ""),
    BYTES(text, "NULL if it was not found or not wanted"),
    PLAIN(changed, "1 if it differs from what was compiled, or is newer than the binary"));
#undef ROW

#define ROW struct function_row
DESCRIBE_SHARED(functions, 7, "Functions as the source has them: inlined copies share a row.",
    OPTIONAL(module, modules, "NULL for a marker such as [partial stack]"),
    PLAIN(name, "readable, without parameters; outlined code has its source function's"),
    PLAIN(symbol, "as the linker knows it; may be empty"),
    ONE_OF(kind, FUNCTION_KIND_COUNT, function_kind),
    OPTIONAL(file, files, ""),
    SIGNED(line, "of its declaration or directive; 0 if unknown"),
    PLAIN(in_runtime, "1 if it belongs to an OpenMP runtime or the agent"),
    PLAIN(is_unoptimised, "1 if its debug information shows that it was built with -O0"),
    PLAIN(is_undivided, "1 if its calls show that it shares out no loop"));
#undef ROW

#define ROW struct frame_row
DESCRIBE_SHARED(frames, 4, "Places in a function's source.",
    REFERENCE(function, functions, ""),
    OPTIONAL(file, files, ""),
    SIGNED(line, "0 if unknown"),
    OPTIONAL(inlined_into, frames, "the call that this code replaced; an earlier row"));
#undef ROW

#define ROW struct location_row
DESCRIBE_SHARED(locations, 3, "Addresses inside instructions.",
    OPTIONAL(module, modules, "NULL for a marker"),
    SIGNED(address, "as the module's file has it"),
    REFERENCE(frame, frames, "the innermost"));
#undef ROW

#define ROW struct stack_row
DESCRIBE_SHARED(stacks, 2, "The call tree. A worker's stack goes on under its region's opener.",
    OPTIONAL(caller, stacks, "an earlier row; NULL for an outermost frame"),
    REFERENCE(location, locations, ""));
#undef ROW

#define ROW struct label_row
DESCRIBE_SHARED(labels, 3, "Sets of labels. A row stands for its own label and those of `next`.",
    PLAIN(key, ""),
    PLAIN(value, ""),
    OPTIONAL(next, labels, "an earlier row, with a later key; NULL for a set's last label"));
#undef ROW

#define ROW struct sample_row
DESCRIBE(samples, "Samples that agree in everything but their totals.",
    REFERENCE(thread, threads, ""),
    REFERENCE(stack, stacks, ""),
    ONE_OF(kind, SAMPLE_EVENT + 1, sample_kind),
    OPTIONAL(event, events, "NULL unless the kind is event"),
    ONE_OF(state, STATE_COUNT, state),
    REFERENCE(site, sites, "where the ledger was"),
    OPTIONAL(held_site, sites, "where the lock of lock_blame_s was taken"),
    RANGE(bucket, 0, PROFILE_MOST_STEPS - 1, "covers the run's bucket_s, from this many of them"),
    PLAIN(instance_s, "about how long the innermost region instance took; NULL if none"),
    PLAIN(complete, "1 if the thread's own stack was walked to its end"),
    OPTIONAL(labels, labels, "the first of its labels"),
    TOTAL(count, ""),
    TOTAL(weight, "seconds, or occurrences of the event"),
    TOTAL(idle_blame_s, "weight times the threads kept idle at each sample's instant"),
    TOTAL(lock_blame_s, "weight times the threads waiting for a lock that this one held"));
#undef ROW

#define ROW struct instruction_row
DESCRIBE_SHARED(instructions, 2, "The code of sampled functions, by module and address.",
    REFERENCE(module, modules, ""),
    SIGNED(address, "as the module's file has it"),
    PLAIN(size, "bytes"),
    REFERENCE(frame, frames, "the innermost"),
    PLAIN(traits, "bits from 1 up: calls, jumps, conditional, returns, loads, stores, divides, "
                  "atomic, traps, pads"),
    PLAIN(text, "disassembled"),
    SIGNED(target, "of a direct call or jump; else -1"),
    PLAIN(target_name, "empty if unknown, or within the same function"));
// clang-format on
