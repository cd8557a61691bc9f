// Keeps a sampled thread's time by region and construct, and sends it in the form of the agent's
// ledger. The thread owns its counters. Whenever they are sent, they are fitted so that a region's
// counters sum to the time for which it was open, and all of them to the thread's life so far.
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
// The most threads that a region's team is taken to have.
unsigned accounts_team_size_limit(const struct sampled_region *region);

// Sends the cells that have changed, or all. They sum to the thread's life so far.
void accounts_report(const struct sampled_process *process, struct sampled_thread *thread,
                     bool all);
