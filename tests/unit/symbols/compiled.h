// Compiles source text into a temporary folder, and opens the result.
#pragma once

#include "symbols/frames.h"

// For cmocka: they make the folder, enter it, and remove it.
int enter_scratch_folder(void **state);
int leave_scratch_folder(void **state);

void write_file(const char *path, const char *text);
// Fails the test if the command does.
void shell(const char *format, ...) PRINTF_LIKE(1);
struct binary *open_binary(const char *path);
struct extent extent_of(struct binary *binary, const char *symbol);
// Whether some instruction of the symbol has these frames, written as "outer:12 inner:3".
bool has_frames(struct binary *binary, const char *symbol, const char *wanted);
// The first instruction of the symbol whose text contains `part`.
struct instruction instruction_with(struct binary *binary, const char *symbol, const char *part);
