// The counters that the ledger keeps for each thread and site.
//
// The agent's memory, the profile's rows, the SQL views, the query's measures and the table of
// constructs all expand from this list. A new counter needs a line here and a hook that adds to it.
#pragma once

// Identifier, name, the title of its column among a region's constructs (NULL for none), and its
// meaning.
#define SITE_COUNTERS(X)                                                                          \
    X(COUNT, count, NULL, "entries, acquisitions or task bodies; -1 by the sampled method")       \
    X(UNTIMED, untimed, NULL, "calls that were counted but not timed; their time is an estimate") \
    X(ITERATIONS, iterations, "iterations",                                                       \
      "of a loop, over all instances and for the whole team")                                     \
    X(CHUNKS, chunks, "chunks", "of a loop or sections, where the runtime hands them out")
