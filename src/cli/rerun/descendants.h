// Ends every process that a run started, so that none competes with the next run.
//
// A process group would miss those that leave it, as MPI ranks and `timeout` do, and would cut the
// run off from the terminal. Instead ompscope adopts the run's orphans, so all stay its
// descendants.
#pragma once

#include "base/vector.h"

#include <stdbool.h>
#include <sys/types.h>

typedef VECTOR(pid_t) pid_list;

// Call before the first run. `ret` receives the children that ompscope has already, such as the
// `tee` of a shell's `> >(tee log)`, which belong to no run.
void descendants_adopt(pid_list *ret);
// Sends SIGTERM and later SIGKILL, and returns once all are gone but `spared` and those of another
// user. If `patient`, they first get a moment to end by themselves.
void descendants_end(const pid_list *spared, bool patient);
