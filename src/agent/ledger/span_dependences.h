// The paths that end at each address through which sibling tasks depend on one another.
//
// The runtime starts a task only after its predecessors have ended, and before any successor
// starts. So it is enough to keep, for each address, the longest finished write and read.
#pragma once

#include "agent/ledger/span_path.h"
#include "agent/thread.h"

struct span_address; // A parent's tree of them; only its own thread changes the tree.
struct span_access;  // A child's list of them.

void span_access_add(struct agent_thread *self, struct span_address **tree,
                     struct span_access **accesses, const void *address, bool writes);
void span_accesses_follow(const struct span_access *accesses, struct span_path *path);
// Also frees the list.
void span_accesses_finish(struct span_access **accesses, const struct span_path *path);
void span_address_follow(struct span_address **tree, const void *address, bool writes,
                         struct span_path *path);
void span_addresses_free(struct span_address **tree);
