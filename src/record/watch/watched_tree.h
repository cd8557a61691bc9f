// Follows every process of a run: finds new ones, and notices when each ends.
#pragma once

#include "base/index.h"
#include "base/keyed.h"
#include "record/watch/shared_memory.h"
#include "record/watch/watched.h"

#include <poll.h>

struct slot_owner {
    uint32_t slot;
    struct arena arena;
    struct watched_process *process; // NULL once it has ended.
    int pidfd;                       // Or -1.
    uint64_t ended;
};

struct last_process {
    uint32_t number;
    bool exited;
};

struct watched_tree {
    struct watch_context *context;
    const struct shared_memory *memory;
    pid_t first_pid;
    VECTOR(struct slot_owner) owners; // One for each slot in use.
    bool known[SESSION_MOST_SLOTS];
    KEYED(struct last_process) last_processes; // By pid.
    uint32_t unmapped;                         // Processes whose slot could not be read.
};

typedef VECTOR(struct pollfd) poll_list;

// Adds a descriptor for each process, which becomes readable at its end.
void watched_tree_list_descriptors(const struct watched_tree *tree, poll_list *list);
// Takes on new processes, drains all, and finishes those that have ended.
void watched_tree_update(struct watched_tree *tree);
void watched_tree_each(struct watched_tree *tree, void (*visit)(struct watched_process *));
// Finishes every process at the time `end`, and releases the tree.
void watched_tree_finish(struct watched_tree *tree, uint64_t end);
