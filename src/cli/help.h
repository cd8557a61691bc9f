// The help texts, made from the commands' descriptions.
#pragma once

#include "cli/command.h"
#include "report/output.h"

#define PRODUCT_PURPOSE "profile an OpenMP program: where the threads' time went, and why"

#define PRODUCT_DESCRIPTION                                                                      \
    "`ompscope record -- ./app` runs an unmodified program, accounts for all of its threads' "   \
    "time, and writes a profile. The other commands read that profile: they name the line that " \
    "caused each wait, and say how far the figures can be trusted."
#define EXIT_STATUS_HELP                                                                           \
    "Wrong usage exits with 2, and a profile that cannot be read with 1. `record` exits with the " \
    "program's own status."
#define ENVIRONMENT_HELP                                                                           \
    "Text is fitted to the terminal's width, or to COLUMNS if that is set. It has colour only on " \
    "a terminal, and none if NO_COLOR is set. Outside a UTF-8 locale it keeps to ASCII signs."

extern const char *const topic_titles[TOPIC_COUNT];

void help_write_overview(const struct output *out);
void help_write_command(const struct output *out, const struct command *command);
