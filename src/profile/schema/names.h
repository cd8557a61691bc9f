// The words for the numbers that stand for kinds in a profile's rows.
#pragma once

#include "profile/profile.h"

// Calls `visit` for each number of each list.
struct error *stored_names_each(struct error *(*visit)(void *context, const char *list, int number,
                                                       const char *name),
                                void *context);
