// Gives a fork child an arena, a thread record and triggers of its own.
#pragma once

#include <stdbool.h>

bool fork_watch(void);
