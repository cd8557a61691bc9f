// Moves the time that samples found in unhooked calls (unhooked_calls.h) out of the program's work.
//
// The ledger has such time as `work`, or as a wait for a mutex that the library took. Each of those
// entries is divided as its samples are. A call into MPI gets a site of its own, which has no
// count. An entry point of an OpenMP runtime stays at its construct, and only changes the state.
// Queries join the ledger, the samples and the snapshots, so all three follow.
#pragma once

#include "base/keyed.h"
#include "profile/profile.h"

struct build;

typedef KEYED(struct divided_entry) unhooked_time; // By cell and state.

// Moves the ledger's time and the samples. It adds sites and cells.
void build_unhooked_time(struct build *build);
// For a thread whose state intervals are complete: its snapshots and its time off the CPU.
void unhooked_time_deal_intervals(struct build *build, row_id thread);
void unhooked_time_deinit(unhooked_time *entries);
