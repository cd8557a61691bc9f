// The tables of rows_loops.h and rows_sharing.h.
#include "profile/schema/describe.h"

// clang-format off
#define ROW struct loop_row
DESCRIBE(loops, "Hot loops of the source, under each site. Times are thread-seconds.",
    REFERENCE(site, sites, "where the ledger was"),
    OPTIONAL(outer, loops, "the loop around it in the same function; an earlier row"),
    REFERENCE(function, functions, ""),
    OPTIONAL(file, files, ""),
    PLAIN(line, "0 if unknown"),
    PLAIN(last_line, "0 if unknown"),
    REFERENCE(location, locations, "the first instruction of its hottest copy"),
    PLAIN(producer, "the compiler and its flags; empty if unknown"),
    PLAIN(copies, "in the machine code, such as a vector body and a remainder"),
    PLAIN(is_innermost, "1 if the hottest copy has no loop in it"),
    PLAIN(is_decoded, "0 if it has unknown instructions"),
    PLAIN(samples, "those of self_s"),
    PLAIN(self_s, "without inner loops and calls"),
    PLAIN(total_s, "with them"),
    PLAIN(scalar_s, "the part of self_s in copies that are not vectorised"),
    PLAIN(memory_s, "the part of self_s that follows an access outside the stack frame"),
    PLAIN(divide_s, "the part that follows a division or square root"),
    PLAIN(atomic_s, "the part that follows an atomic instruction"),
    PLAIN(call_s, "in the functions that it calls itself"),
    PLAIN(math_call_s, "the part of call_s in libm and libmvec"),
    PLAIN(callee, "the one with the most time; empty if it calls nothing"),
    PLAIN(subnormal_s, "the part of self_s with a subnormal operand; NULL if unknown"),
    PLAIN(vector_bits, "0 if scalar"),
    PLAIN(allowed_vector_bits, "the widest of the instruction set that it uses; 0 if unknown"),
    PLAIN(element_bytes, "of its arithmetic; 0 if unknown"),
    PLAIN(is_floating, "1 if that is floating-point arithmetic"),
    PLAIN(unroll, "iterations in one pass through the machine code; 0 if unknown"),
    PLAIN(has_branches, "1 if some of its own code is under a condition"),
    PLAIN(counter_in_stack, "1 if its counter is kept in a stack slot"),
    ONE_OF(dependence, DEPENDENCE_COUNT, dependence),
    PLAIN(dependence_line, "0 if unknown"),
    PLAIN(instructions, "in one iteration, without inner loops and calls; may be NULL"),
    PLAIN(flops, "floating-point operations in one iteration; may be NULL"),
    PLAIN(divides, "divisions and square roots in one iteration; may be NULL"),
    PLAIN(gathers, "elements gathered or scattered in one iteration; may be NULL"),
    PLAIN(bytes, "new bytes used in one iteration; may be NULL"),
    PLAIN(line_bytes, "the same in whole cache lines; may be NULL"),
    PLAIN(trips, "mean iterations from entry to exit, on one thread; may be NULL"),
    PLAIN(iteration_s, "of one thread, with inner loops and calls; may be NULL"),
    PLAIN(bytes_per_s, "of one thread while it is in the loop; may be NULL"),
    PLAIN(flops_per_s, "of one thread while it is in the loop; may be NULL"),
    PLAIN(footprint_bytes, "what one thread passes through before it comes back; may be NULL"),
    PLAIN(pairs, "the pairs of samples behind iteration_s; 0 if it is from the ledger"));
#undef ROW

#define ROW struct loop_access_row
DESCRIBE(loop_accesses, "The streams of memory accesses in each loop.",
    REFERENCE(loop, loops, ""),
    REFERENCE(location, locations, "its instruction with the most samples"),
    PLAIN(variable, "empty if unknown"),
    PLAIN(reads, ""),
    PLAIN(writes, ""),
    PLAIN(is_atomic, ""),
    PLAIN(is_gather, "1 for a gather or scatter instruction"),
    ONE_OF(pattern, ACCESS_PATTERN_COUNT, access_pattern),
    PLAIN(element_bytes, "0 if unknown"),
    PLAIN(instructions, ""),
    PLAIN(stride_bytes, "in one iteration; may be negative; NULL if unknown or irregular"),
    PLAIN(outer_stride_bytes, "in one iteration of the loop around this one; may be NULL"),
    PLAIN(bytes, "read and written in one iteration; may be NULL"),
    PLAIN(reuse_bytes, "how far behind another stream it reads the same data; else NULL"),
    PLAIN(footprint_bytes, "its part of the loop's; may be NULL"),
    PLAIN(follows_s, "the part of the loop's self_s that follows it"));
#undef ROW

#define ROW struct loop_thread_row
DESCRIBE(loop_threads, "Each thread's part in a loop.",
    REFERENCE(loop, loops, ""),
    REFERENCE(thread, threads, ""),
    PLAIN(self_s, ""),
    PLAIN(total_s, ""),
    PLAIN(subnormal_s, "NULL if unknown"));
#undef ROW

#define ROW struct shared_data_row
DESCRIBE(shared_data, "The cache lines of one variable that threads fight over in one region.",
    REFERENCE(region, sites, "a region, or a process's serial site"),
    PLAIN(variable, "the one that is written most on those lines; empty if unknown"),
    PLAIN(is_true, "1 if threads use the same bytes, and not only the same lines"),
    PLAIN(lines, "how many were seen"));
#undef ROW

#define ROW struct shared_access_row
DESCRIBE(shared_accesses, "One instruction of one thread, at one offset in those lines.",
    REFERENCE(data, shared_data, ""),
    REFERENCE(thread, threads, ""),
    REFERENCE(location, locations, ""),
    PLAIN(variable, "with its member; empty if unknown"),
    PLAIN(offset, "in bytes, from the start of the cache line"),
    PLAIN(size, "in bytes"),
    PLAIN(writes, ""),
    PLAIN(is_atomic, ""),
    PLAIN(samples, "those that came right after it"),
    PLAIN(time_s, "the CPU time that they stand for"));
// clang-format on
