// Reads the code around a call to the OpenMP runtime.
#pragma once

#include "protocol/sites.h"
#include "symbols/binary.h"

typedef VECTOR(uint64_t) addresses;

// The instruction that holds `address`, decoded from the start of its function.
bool calls_instruction_at(struct binary *binary, uint64_t address, struct instruction *ret);

// The start of the binary's own function that the direct call at `address` calls; else 0.
uint64_t calls_function_called(struct binary *binary, uint64_t address);

// The one jump by which `function` ends in another function with this symbol; else 0.
uint64_t calls_find_jump_to(struct binary *binary, uint64_t function, const char *symbol);

// False if the function around `address` has no `for` directive, since it calls neither the
// runtime's loop functions nor its API. Even a static loop must ask for the thread's number.
bool calls_may_share_work(struct binary *binary, uint64_t address);

#define ANY_SITE SITE_KIND_COUNT

// Appends the jumps by which `function`, or one that it jumps to, ends in an entry point that makes
// a site of this kind; with ANY_SITE, in any function of a library. They leave no trace on the
// stack.
void calls_find_tail_calls(struct binary *binary, uint64_t function, enum site_kind kind,
                           addresses *ret);

// The last call to the runtime that lies before `address` in its function; gives its name or NULL.
const char *calls_previous(struct binary *binary, uint64_t address, struct instruction *ret);

// Appends the first instructions that can run after a call, nearest first, up to the next call to
// the runtime that is not about tasks.
void calls_follow(struct binary *binary, const struct instruction *call, addresses *ret);

// Visits the instructions that can run before a call, going backward along every path. A path ends
// where `visit` returns false, and at a call to the runtime, which is not visited.
void calls_trace_back(struct binary *binary, const struct instruction *call,
                      bool (*visit)(uint64_t address, void *context), void *context);
