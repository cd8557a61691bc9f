// Keeps a spool small, by replacing it now and then with one that starts from a checkpoint.
//
// A forked process writes the checkpoint to a pending file and syncs it, so the recorder goes on
// draining rings meanwhile. The recorder then appends the blocks that the spool has gained since
// the fork, and renames the file over the spool. So the spool's name stands for a whole spool at
// every instant. If any step fails, the old spool simply goes on.
#pragma once

#include <stdint.h>
#include <sys/types.h>

struct model;
struct spool_writer;

// Zero it and set the paths, which are borrowed. Without paths it does nothing.
struct compaction {
    const char *spool_path, *pending_path;
    pid_t writer;              // The forked process, or 0.
    int pending;               // Open while there is a writer.
    uint64_t forked_at_bytes;  // The spool's size then.
    uint64_t checkpoint_bytes; // Of the checkpoint that the spool starts with.
    uint64_t settled_bytes;    // The spool's size after the last attempt, good or bad.
    uint64_t due_at_cpu_ns;    // On the recorder's own CPU clock.
    uint64_t cpu_ns;           // Of all the forked processes.
};

// Starts or completes a replacement, if one is due. Call it when the spool has just been flushed,
// and the model has exactly the spool's records.
void compaction_advance(struct compaction *compaction, struct spool_writer *spool,
                        struct model *model);
// Gives up a replacement that is under way. Allocates nothing.
void compaction_cancel(struct compaction *compaction);
