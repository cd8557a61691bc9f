// Runs the commands that read profiles, in this process, with random options and operands.
// It goes by the table of commands, so a new command, export format, flag or choice is covered.
#pragma once

#include "cli/command.h"

#include <stdint.h>

// The files that the commands are given. The caller writes them.
#define VIEWED_FOLDER "job"
#define VIEWED_PROFILE VIEWED_FOLDER "/one.ompscope"
#define OTHER_PROFILE VIEWED_FOLDER "/other.ompscope"

// Moves into a new temporary folder that has VIEWED_FOLDER, and is removed at a normal exit.
void random_view_enter_folder(void);

bool command_is_view(const struct command *command);

// Tells whether the command succeeded. Its command line is left in the file "command", for whoever
// looks into a crash.
bool random_view_run(const struct command *command, uint64_t seed);
