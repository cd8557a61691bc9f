// Turns a command's arguments into the text that a profile stores: quoted as a shell would take
// them, with secrets masked. Every function returns a new string, which the caller frees.
//
// A value counts as a secret by the name that goes with it, or by its place in a URL. A secret that
// is passed bare, or after an option of one letter, is therefore not found.
#pragma once

#include "base/memory.h"

#include <stddef.h>

// Gives a copy of `word`, which is one argument or a NAME=VALUE setting, with each secret replaced.
// `previous` is the argument before it, or "". The caller frees the result.
char *secrets_mask(const char *previous, const char *word) ALLOCATES;

// `words` ends in NULL.
char *command_line_from_words(char *const *words);
// From arguments that each end in a zero byte, as /proc/PID/cmdline has them.
char *command_line_from_bytes(const char *bytes, size_t size);
// Gives the first word of a command line that one of the functions above made.
char *command_line_program(const char *line);
