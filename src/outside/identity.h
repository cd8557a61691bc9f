// What another process is running.
#pragma once

#include <limits.h>
#include <sys/types.h>

// Both are empty if they cannot be read.
struct identity {
    char command[8192]; // As a shell would take it; a longer one is cut.
    char executable[PATH_MAX];
};

void identity_read(struct identity *identity, pid_t pid);
