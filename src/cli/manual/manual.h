// The manual pages, the command reference and the shells' completion, from the commands' table.
#pragma once

#include "cli/command.h"

void manual_write_overview_page(FILE *file);
void manual_write_command_page(FILE *file, const struct command *command);
void manual_write_markdown(FILE *file);

void completion_write_bash(FILE *file);
void completion_write_zsh(FILE *file);
