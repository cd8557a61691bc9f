// Describes the machine and the settings in force.
#pragma once

#include "stream/stream.h"

void facts_report_machine(struct stream *stream);
// Only OpenMP, scheduler and launcher variables: the rest may hold secrets.
void facts_report_environment(struct stream *stream, char *const *entries);
