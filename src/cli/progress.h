// A progress bar on standard error, drawn only if that is a terminal.
#pragma once

#include <stddef.h>

// Replaces the bar shown before. With a `total` of 0 it shows the step's name alone.
void progress_show(const char *step, size_t done, size_t total);
// Call before anything else is printed.
void progress_clear(void);
