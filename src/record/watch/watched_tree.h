// Follows every process image of a run: finds new ones, and notices when each ends.
#pragma once

#include "base/index.h"
#include "record/watch/shared_memory.h"
#include "record/watch/watched.h"

#include <poll.h>

struct tenant {
    uint32_t window;
    struct arena arena;
    struct watched_image *image; // NULL once it has ended.
    int process;                 // A pidfd, or -1.
    uint64_t ended;
};

struct last_image {
    uint32_t number;
    bool exited;
};

struct watched_tree {
    struct watch_context *context;
    const struct shared_memory *memory;
    pid_t first_pid;
    VECTOR(struct tenant) tenants; // One for each window in use.
    bool known[SESSION_MOST_WINDOWS];
    struct index pids;
    VECTOR(struct last_image) last_images; // For each pid.
    uint32_t unmapped;                     // Images whose window could not be read.
};

typedef VECTOR(struct pollfd) poll_list;

// Adds a descriptor for each process, which becomes readable at its end.
void watched_tree_list_descriptors(const struct watched_tree *tree, poll_list *list);
// Takes on new images, drains all, and finishes those that have ended.
void watched_tree_update(struct watched_tree *tree);
void watched_tree_each(struct watched_tree *tree, void (*visit)(struct watched_image *));
// Finishes every image at the time `end`, and releases the tree.
void watched_tree_finish(struct watched_tree *tree, uint64_t end);
