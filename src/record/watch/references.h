// Sends the modules and teams that samples refer to, ahead of those samples.
#pragma once

#include "host/remote/process.h"
#include "record/watch/watched.h"

void references_report_modules(struct watched_process *process);
void references_report_team(struct watched_process *process, arena_ref team);
// Its context is a watched_process.
remote_numbering references_number_module;
