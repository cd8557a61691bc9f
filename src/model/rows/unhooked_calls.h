// Tells from a sample's stack whether its thread was inside a call that the agent does not hook,
// although the time is not the program's: any call into an MPI library, or an entry point of an
// OpenMP runtime that is newer than ompscope.
#pragma once

#include "model/rows/build.h"

struct unhooked_call {
    const char *name; // As it is shown. NULL if the stack is in no such call.
    enum thread_state state;
    // Where it was called, and the body of the region around that. Either may be NAMING_NOWHERE.
    struct naming_address caller, body;
};

struct unhooked_call_finder {
    struct build *build;
    KEYED(struct unhooked_call) calls; // By raw stack and region.
    uint8_t *owners;                   // By raw frame.
    KEYED(uint8_t) owners_by_code;
    KEYED(const char *) callees; // By the code that calls or jumps.
    struct pool pool;
};

void unhooked_call_finder_init(struct unhooked_call_finder *finder, struct build *build);
void unhooked_call_finder_deinit(struct unhooked_call_finder *finder);
// `region` is the site of the sample's region, or the serial site. The name lasts as long as the
// finder.
struct unhooked_call unhooked_call_find(struct unhooked_call_finder *finder, row_id stack,
                                        row_id region);
