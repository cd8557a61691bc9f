// Masks the secrets in a command's arguments and in environment settings, before either is stored.
//
// A value counts as secret by the name that goes with it, or by its place in a URL. So one that is
// passed bare, or after an option of one letter, is not found.
#pragma once

#include "base/memory.h"

// Gives a copy of `word`, which is one argument or a NAME=VALUE setting, with each secret replaced.
// `previous` is the argument before it, or "". The caller frees the result.
char *secrets_mask(const char *previous, const char *word) ALLOCATES;
