// A chain of work, with the constructs that make it up.
#pragma once

#include "agent/ledger/spin_lock.h"
#include "base/code_ref.h"

// Work of further constructs counts in `ticks` alone.
enum { SPAN_PATH_PARTS = 8 };

struct span_path {
    uint64_t ticks;
    struct {
        code_ref construct;
        uint64_t ticks;
    } parts[SPAN_PATH_PARTS];
};

// The longest of the paths that end at one point of waiting.
struct span_join {
    spin_lock lock;
    struct span_path longest;
};

static inline void span_path_extend(struct span_path *path, code_ref construct, uint64_t ticks)
{
    path->ticks += ticks;
    for (int at = 0; at < SPAN_PATH_PARTS; at++) {
        if (path->parts[at].ticks == 0 || path->parts[at].construct == construct) {
            path->parts[at].construct = construct;
            path->parts[at].ticks += ticks;
            return;
        }
    }
}

static inline void span_join_offer(struct span_join *join, const struct span_path *path)
{
    spin_acquire(&join->lock);
    if (path->ticks > join->longest.ticks)
        join->longest = *path;
    spin_release(&join->lock);
}

static inline void span_join_follow(struct span_join *join, struct span_path *path)
{
    spin_acquire(&join->lock);
    if (join->longest.ticks > path->ticks)
        *path = join->longest;
    spin_release(&join->lock);
}
