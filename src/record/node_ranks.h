// Tells the recorder of a job's rank whether it is the last on its node to finish.
//
// Each recorder appends the CPUs of its team to one file in the job's folder, and keeps a shared
// lock on it until its profile is written. The one that makes the list whole waits for the others'
// locks and removes the file. From then on, no rank of the job runs on the node.
#pragma once

#include "base/vector.h"
#include "host/launcher.h"
#include "host/peaks.h"

#include <stdbool.h>

struct node_ranks {
    const struct launcher *launcher;
    const char *folder; // The job's.
    int list;           // A descriptor, or -1.
    VECTOR(int) cpus;   // Of all the node's teams.
};

// Call once the program has ended. Gives true, and fills `cpus`, if the node is now idle. That is
// never so if the launcher does not tell how many ranks the node has, or one was not recorded.
bool node_ranks_sign_out(struct node_ranks *ranks, struct cpu_list own);
void node_ranks_deinit(struct node_ranks *ranks); // Suits SCOPED.
