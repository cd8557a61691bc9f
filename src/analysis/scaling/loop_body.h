// Reads the variables that some lines of source use, to tell whether a directive may be changed.
//
// A race can give the right result in every trial, so the result check alone must not decide. This
// reading is textual and says no when in doubt. It does not see pointers that alias, or macros.
#pragma once

#include "symbols/directives.h"

// One use of a name, such as `a[i].x` in `a[i].x += 1`.
struct name_use {
    const char *name;
    const char *suffix; // Its subscripts, arguments and members, without blanks.
    bool is_written;    // It is assigned to, or its address is taken.
    bool is_declared;   // It follows a type, and is no pointer or reference.
    bool is_dereferenced;
};

typedef VECTOR(struct name_use) name_uses;

// Fortran's names are given in lower case.
void name_uses_read(const struct outline *outline, struct line_range lines, struct pool *pool,
                    name_uses *ret);

// Whether each iteration of the `depth` loops from `loop` inwards, which the directive governs,
// writes only to data of its own and calls nothing but mathematical functions.
bool iterations_are_independent(const struct outline *outline, const struct directive *directive,
                                const struct source_loop *loop, int depth);
