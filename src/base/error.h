// Errors that carry a message. A function that can fail returns a `struct error *`, which is NULL
// on success, and puts its result in a last parameter. Whoever receives an error owns it, and
// either returns it (see TRY) or destroys it. Only cli/ prints errors.
//
// Errors allocate, so the agent and the unwinder must not use them.
#pragma once

#include "base/macros.h"

struct error {
    int errno_value; // 0 unless a system call failed.
    char *message;   // Names the object, the cause and, where there is one, the way out.
};

struct error *error_format(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));
// Appends ": " and the description of `errno_value`.
struct error *error_from_errno(int errno_value, const char *format, ...) PRINTF_LIKE(2)
    __attribute__((returns_nonnull));
// Puts "context: " before the message. Passes NULL through.
struct error *error_add_context(struct error *error, const char *format, ...) PRINTF_LIKE(2);
void error_destroy(struct error *error); // Accepts NULL.

#define TRY(call)                        \
    do {                                 \
        struct error *failure_ = (call); \
        if (failure_)                    \
            return failure_;             \
    } while (0)
