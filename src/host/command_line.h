// Writes arguments as a shell would take them, with their secrets masked. The caller frees the
// result.
#pragma once

#include <stddef.h>

// `words` ends in NULL.
char *command_line_from_words(char *const *words);
// From arguments that each end in a zero byte, as /proc/PID/cmdline has them.
char *command_line_from_bytes(const char *bytes, size_t size);
// One of those lines without the arguments.
char *command_line_program(const char *line);
