// Keeps a program that asks whether it has an OpenMP or MPI function from taking the hook for it.
#pragma once

// From now on, libraries' weak references to the calls that this MPI lacks are null.
void absence_note_mpi_call(void);

typedef void *symbol_finder(void *handle, const char *name);
// What the program's call of dlsym is to go on to.
symbol_finder *absence_choose_finder(const char *name);
