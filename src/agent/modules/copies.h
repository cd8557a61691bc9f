// Keeps copies of the libraries that a process makes for itself and then loads.
//
// Such a file is often unlinked as soon as it is loaded, or is a memfd that never had a name, and
// its symbols are in no part that the loader maps. The recorder would come too late to open it. So
// the agent copies it into the arena just before dlopen, up to a limit for the process.
#pragma once

#include "protocol/arena.h"

// Call it once, when the agent starts. Files that are older count as lasting.
void copies_prepare(void);
// `path` is about to be given to dlopen. Not for signal handlers.
void copies_keep_if_new(const char *path);
// Fills in the module's copy, if there is one of the file that the loader calls `name`. Safe in a
// signal handler.
void copies_attach(const char *name, struct arena_module *module);
