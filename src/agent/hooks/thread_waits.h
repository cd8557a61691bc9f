// The part of following libc's waits that the wrapper of `syscall` needs. The C++ libraries build
// their barriers, latches, semaphores, futures and atomic waits on that call.
#pragma once

#include <stdbool.h>

// Whether this thread's futex call is a wait that belongs in the ledger.
bool futex_is_followed(long operation);
// Makes such a call. It has to be jumped to, so that its return address is the program's.
long futex_follow(long number, long futex, long operation, long value, long timeout, long other,
                  long mask);
