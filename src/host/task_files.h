// Reads what the kernel knows of one thread, through /proc.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct task_files {
    pid_t pid, tid;
    int stat, schedstat; // -1 until first used.
};

// Since the kernel made the thread. A running thread's CPU time lags by up to a kernel tick, and a
// wait for a CPU is counted only when it is over.
struct task_times {
    uint64_t cpu_ns, kernel_ns, queued_ns;
    uint64_t slices; // How often it got a CPU; 0 if the kernel does not say.
    bool blocked;
    char name[16];
};

struct task_details {
    int64_t voluntary_switches, forced_switches, migrations; // -1 if unknown.
    char affinity[256];                                      // "" if unknown.
};

#define TASK_DETAILS_UNKNOWN ((struct task_details){-1, -1, -1, ""})

void task_files_init(struct task_files *files, pid_t pid, pid_t tid);
void task_files_deinit(struct task_files *files);
// These leave `ret` as it is, and give false, once the thread has ended.
bool task_read_times(struct task_files *files, struct task_times *ret);
bool task_read_details(const struct task_files *files, struct task_details *ret);
// The letter that `ps` shows for the process's first thread, such as T if it is stopped; 0 if that
// thread has ended.
char task_state(pid_t pid);
// Without it, time spent waiting for a CPU cannot be told from time blocked.
bool task_has_schedstat(void);
