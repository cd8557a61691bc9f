#include "analysis/signals.h"

#include "base/macros.h"

const struct time_signal time_signals[] = {
    {"time.idle", 0.1, "The team has nothing to do while serial code runs."},
    {"time.imbalance", 0.1, "Some threads reach a barrier long before the others."},
    {"time.lock", 0.05, "Threads queue for a lock or critical section."},
    {"time.task_wait", 0.1, "Too few tasks are ready to keep the team busy."},
    {"time.mpi", 0.15, "Communication, or a slower rank, holds this one up."},
    {"time.device", 0.15, "The host waits for a device; see `ompscope offload`."},
    {"time.creation", 0.05, "The instances are short for what starting a team costs."},
    {"time.scheduling", 0.05, "The chunks are small for what handing them out costs."},
    {"time.reduction", 0.05, "Combining the threads' results is costly."},
    {"time.atomic", 0.05, "Atomics go through a lock in the runtime."},
    {"time.tasking", 0.05, "The tasks are small for what creating them costs."},
    {"preempted_s", 0.05, "Threads wait for a CPU: there are too many, or other jobs run."},
    {"machine_wait_s", 0.05, "Threads wait for others that have lost their CPU."},
};

const size_t time_signal_count = COUNT_OF(time_signals);
