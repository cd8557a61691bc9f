// The help texts, made from the commands' descriptions.
#pragma once

#include "cli/command.h"
#include "report/output.h"

#define PRODUCT_PURPOSE "profile an OpenMP program: where the threads' time went, and why"

extern const char *const topic_titles[TOPIC_COUNT];

void help_write_overview(const struct output *out);
void help_write_command(const struct output *out, const struct command *command);
