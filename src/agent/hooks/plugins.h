// Watches dlopen, for libraries that the agent would otherwise lose sight of.
//
// A library that is opened with RTLD_DEEPBIND looks in its own dependencies first, so it finds libc
// and its OpenMP runtime before the agent. The agent cannot wrap dlopen, whose search depends on
// who calls it. So it only notes the call, and binds the new libraries to its hooks when the same
// thread next calls dlsym or dlopen, as it must to reach the plug-in's functions.
#pragma once

// Does nothing unless this thread's last dlopen had RTLD_DEEPBIND. It may clear dlerror's message.
void plugins_bind_to_hooks(void);
// Call it before each dlopen of the program's.
void plugins_note_dlopen(const char *path, int flags);
