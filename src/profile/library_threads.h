// Tells the threads that a library started for its own ends, as MPI does, from the program's.
#pragma once

#include "profile/profile.h"

// Whether the thread joined no team, and began in a shared library other than the system's or an
// OpenMP runtime. Those two start threads on the program's behalf.
bool thread_is_librarys(const struct profile *profile, row_id thread);
