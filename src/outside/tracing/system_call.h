// The system call that a stopped thread was in, which each processor keeps in its own way.
#pragma once

#include <stdbool.h>
#include <sys/types.h>
#include <sys/user.h>

bool system_call_was_running(const struct user_regs_struct *registers);
// The kernel restarts most waits after a stop, but ends a few, such as epoll_wait, with EINTR.
// This makes those start again too, unless a signal handler runs first.
void system_call_restart_if_cut(pid_t tid);
