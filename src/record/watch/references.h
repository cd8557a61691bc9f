// Sends the modules, teams and lines of Python that samples refer to, ahead of those samples.
#pragma once

#include "host/remote/process.h"
#include "record/watch/watched.h"

void references_report_modules(struct watched_process *process);
void references_report_team(struct watched_process *process, arena_ref team);
void references_report_python(struct watched_process *process);
// Its context is a watched_process.
remote_numbering references_number_module;
