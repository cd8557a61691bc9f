// Finds arrays whose elements go to the threads in turn, as under `schedule(static, 1)`.
//
// Samples seldom show two threads at the same line of a large array. But where a thread writes only
// every so many elements of a range, and the others write those between, all its lines are shared.
#pragma once

#include "model/sharing/touches.h"

// Sets `is_interleaved` in the lines of such arrays.
void find_interleaved_lines(struct line_touches *touches, struct build *build);
