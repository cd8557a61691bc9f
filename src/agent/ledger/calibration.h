// Measures what the ledger's own code adds to the intervals that it times, by running that code on
// empty tasks. The ledger then takes as much out of each interval. The measurement leaves out the
// way from the program into a hook, and cache misses, so it errs on the low side.
#pragma once

struct agent_thread;

// Fills in `ledger_scale` and the process's `event_cost`. Call it on the process's first thread
// before that thread's ledger begins: it leaves the ledger in need of a reset.
void ledger_calibrate(struct agent_thread *self);
