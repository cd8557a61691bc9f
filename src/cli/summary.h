// The summary that follows a recording.
#pragma once

#include "base/error.h"

#include <stdbool.h>

// Reads the profile and writes its summary, or its warnings alone, to standard error.
struct error *summary_print_recorded(const char *path, bool warnings_only);
