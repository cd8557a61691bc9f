// Tells the files of Python's library and packages from the user's own. Safe in a signal handler.
#pragma once

#include <stdbool.h>
#include <stddef.h>

static inline bool path_is_installed(const char *path)
{
    static const char *const marks[] = {"/site-packages/", "/dist-packages/", "/lib/python3.",
                                        "/lib64/python3.", "<frozen "};
    for (; *path; path++) {
        for (size_t mark = 0; mark < sizeof marks / sizeof *marks; mark++) {
            size_t at = 0;
            while (marks[mark][at] && marks[mark][at] == path[at])
                at++;
            if (!marks[mark][at])
                return true;
        }
    }
    return false;
}
