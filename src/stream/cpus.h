// The machine's CPUs: which the program may use, how they are arranged, and how busy they are.
#pragma once

#include "base/vector.h"
#include "stream/stream.h"

#include <sys/types.h>

struct cpus {
    VECTOR(struct cpu_record) all; // Indexed by the kernel's number; an absent one has `cpu` -1.
    int allowed_count;
};

// Notes the affinity of `pid` (0 for this process), and starts counting busy time.
void cpus_init(struct cpus *cpus, pid_t pid);
void cpus_deinit(struct cpus *cpus);
// Takes milliseconds. Follows hwloc's variables, such as HWLOC_SYNTHETIC.
void cpus_load_topology(struct cpus *cpus);
// Sends each CPU with its busy and stolen time since `cpus_init`.
void cpus_report(const struct cpus *cpus, struct stream *stream);
