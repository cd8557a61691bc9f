// Keeps a sampled thread's time by region and construct, and sends it as the cells of a ledger.
#pragma once

#include "outside/process.h"

void accounts_open(struct sampled_thread *thread);
// These give a cell's position, for the thread's present place in its team.
int32_t accounts_region_cell(struct sampled_thread *thread, int32_t region);
int32_t accounts_cell(struct sampled_thread *thread, int32_t region,
                      const struct stack_reading *reading);

void accounts_add_time(struct sampled_thread *thread, struct sampled_target target, uint64_t ticks);
void accounts_add_presence(struct sampled_thread *thread, int32_t region, uint64_t ticks,
                           uint64_t share);
// Sends the cells that have changed, or all. They sum to the thread's life so far.
void accounts_report(const struct sampled_process *process, struct sampled_thread *thread,
                     bool all);
