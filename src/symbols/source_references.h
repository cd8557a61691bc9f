// Finds the data that one line of C, C++ or Fortran names, and whether it reads or writes them.
//
// This reads words and brackets, and knows no declarations. So in Fortran a call of the program's
// own function looks like an array.
#pragma once

#include "symbols/directives.h"

// A name with its subscripts and members, such as `tally[t].sum`.
struct source_reference {
    const char *root; // "tally"
    const char *path; // "tally[].sum". Subscripts at the end are left out.
    int start, end;   // Its columns, from 0; `end` is the one after it.
    bool is_read, is_written;
    bool is_indirect; // It has a subscript or a member, or follows a pointer.
    bool is_call;     // Then it is a function, and not data.
};

typedef VECTOR(struct source_reference) source_references;

// Replaces `ret` with those of the line, from left to right. The ones in a subscript follow the one
// that has the subscript. Strings are in `pool`.
void outline_references(const struct outline *outline, int32_t line, struct pool *pool,
                        source_references *ret);

// The statement of an atomic instruction that has this line. GCC gives it the line of its `atomic`
// directive, and sometimes that of the loop around it.
int32_t outline_atomic_statement(const struct outline *outline, int32_t line);
