// Follows what libgomp asks of its plug-ins for devices.
//
// libgomp's entry points show what a construct asks for, but the traffic depends on what is mapped
// already. All of it goes through functions that libgomp looks up in a plug-in with dlsym, so the
// agent answers those look-ups with wrappers.
#pragma once

#include <stdbool.h>

// Gives what to use in place of a function that dlsym has found. Accepts NULL for that.
void *device_plugins_wrap(void *handle, const char *name, void *function);
// False if libgomp has no plug-in, and with the static agent, which sees no look-ups.
bool device_plugins_are_followed(void);
// Whether any device has been given code of the program's.
bool device_plugins_have_code(void);
