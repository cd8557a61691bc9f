// Tells libdwfl where separate debug files are: by build id, then by .gnu_debuglink, and only on
// request from a debuginfod server. OMPSCOPE_DEBUG_PATH lists folders to search before
// /usr/lib/debug.
#pragma once

#include <elfutils/libdwfl.h>
#include <stdbool.h>

const Dwfl_Callbacks *debug_file_callbacks(bool debuginfod);
