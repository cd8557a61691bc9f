// Writes the manual pages, the command reference and the shells' completion. All are made from the
// commands' own descriptions (command.h) when ompscope is built, so they cannot go out of date.
#pragma once

#include "cli/command.h"

void manual_write_overview_page(FILE *file);
void manual_write_command_page(FILE *file, const struct command *command);
void manual_write_markdown(FILE *file);

void completion_write_bash(FILE *file);
void completion_write_zsh(FILE *file);
