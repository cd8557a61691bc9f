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
    bool is_set;        // It is given a value that does not depend on its old one.
    bool is_declared;   // It follows a type, and is no pointer or reference.
    bool is_dereferenced;
    bool is_argument; // It is a whole argument, which the callee may change.
};

typedef VECTOR(struct name_use) name_uses;

// Fortran's names are given in lower case.
void name_uses_read(const struct outline *outline, struct line_range lines, struct pool *pool,
                    name_uses *ret);

// Whether the lines only read this variable, and the text up to their end shows it to be a scalar.
bool name_is_constant_in(const struct outline *outline, struct line_range lines, const char *name);
// The name's last declaration up to line `before`, if that is of a `double` or `float`; else "".
const char *real_declaration_of(const struct outline *outline, const char *name, int32_t before);

// Whether each iteration of the `depth` loops from `loop` inwards, which the directive governs,
// writes only to data of its own and calls nothing but mathematical functions.
bool iterations_are_independent(const struct outline *outline, const struct directive *directive,
                                const struct source_loop *loop, int depth);
