// Reads the small text files of /proc and /sys.
#pragma once

#include "base/macros.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

// Reads from the start and ends the text with a zero byte. Gives its length, or 0 on failure.
size_t system_file_reread(int descriptor, char *text, size_t capacity);
size_t system_file_read(char *text, size_t capacity, const char *path_format, ...) PRINTF_LIKE(3);
// The number on the line that starts with `key`, after any blanks and a colon; -1 if there is none.
int64_t system_file_field(const char *text, const char *key);
// The parent of a process, or 0 if it cannot be told.
pid_t system_parent_of(pid_t pid);
// Whether `path` still names the open file.
bool system_path_names_file(const char *path, int descriptor);
