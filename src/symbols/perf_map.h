// Reads /tmp/perf-PID.map, in which a JIT compiler names the code that it has made.
//
// Each line has a start and a size in hexadecimal, and then a name. Anyone can write to /tmp and
// pids are used again, so a file counts only if it is the user's own and recent enough. Lines that
// are malformed are skipped.
#pragma once

#include "base/pool.h"
#include "symbols/ranges.h"

// Zeroed, it is empty.
struct perf_map {
    struct ranges ranges; // Their values are positions in `names`.
    VECTOR(const char *) names;
    struct pool pool;
};

// Leaves the map empty if there is no file that was written since then, in seconds of Unix time.
void perf_map_init(struct perf_map *map, int pid, double since);
void perf_map_deinit(struct perf_map *map);
// NULL if no line covers the address. Where several do, the last one in the file counts.
const char *perf_map_find(const struct perf_map *map, uint64_t address);
