// Numbers and paths as text, without stdio or the locale. Safe in a signal handler.
#pragma once

#include <stdint.h>

// Each writes at `at`, adds a zero byte, and gives that byte's address.
char *text_put(char *at, const char *text);
char *text_put_number(char *at, uint64_t number, unsigned base);

// Reads the next decimal number and moves past it; 0 if there is none.
uint64_t text_take_number(const char **text);
// What follows `prefix`, or NULL if `text` does not start with it.
const char *text_after(const char *text, const char *prefix);
