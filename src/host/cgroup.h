// The CPU quota of this process's control group, version 1 or 2, and the time that it took away.
#pragma once

#include <limits.h>

// Names a folder to read in place of the process's own group.
#define CGROUP_VARIABLE "OMPSCOPE_CGROUP"

struct cgroup {
    double quota_cpus;     // The tightest of the group and those above it; NAN if none.
    char folder[PATH_MAX]; // Of the group that sets it.
};

void cgroup_find(struct cgroup *ret);
// Since the group was made; 0 without a quota.
double cgroup_throttled_s(const struct cgroup *group);
