// What the functions of the C, C++ and Fortran libraries, of allocators and of Python do, by name.
#pragma once

#include "profile/sample_causes.h"

// Zeroed for a name that is not known.
struct library_function {
    enum library_service service;
    enum kernel_cause cause; // Of a system call that it makes.
    bool waits_for_lock;     // Or wakes a thread that does.
};

struct library_function library_function_named(const char *name);
