// The number by which every view and --thread name a thread within its process.
//
// A team's thread has the number that omp_get_thread_num gives it in outermost regions, so that
// "thread 1" is one thread in a region's table and in the timeline. The threads that have no such
// number, or whose number is taken, follow in order of creation: first those of other teams, and
// then those that join no team, such as an MPI library's. The numbers have no gaps.
#pragma once

#include "profile/profile.h"

// By thread row. The result belongs to the pool.
int32_t *thread_numbers_of(const struct profile *profile, struct pool *pool);
