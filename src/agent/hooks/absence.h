// Keeps a program that asks whether it has an OpenMP or MPI function from taking the hook for it.
#pragma once

typedef void *symbol_finder(void *handle, const char *name);
// What the program's call of dlsym is to go on to.
symbol_finder *absence_choose_finder(const char *name);
