// Writes the manual pages, the command reference, the shells' completion and the page of warnings.
// The build makes them from command.h's descriptions and the list of warnings, so they stay
// current.
#pragma once

#include "cli/command.h"

void manual_write_overview_page(FILE *file);
void manual_write_command_page(FILE *file, const struct command *command);
void manual_write_markdown(FILE *file);
void manual_write_warnings(FILE *file);

void completion_write_bash(FILE *file);
void completion_write_zsh(FILE *file);
