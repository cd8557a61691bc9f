// Divides the time that a thread spent in one state at one site among several sites.
//
// Queries join the ledger, the samples and the snapshots by thread, site and state, so all of them
// must follow a division. Each portion gets counters of its own in the model, and the later steps
// treat those like any that the agent made.
#pragma once

#include "model/state.h"

struct build;

struct portion {
    row_id site;
    double share; // The shares of a division sum to 1.

    // Filled in by the division.
    row_id cell;
    double dealt_samples, dealt_snapshots;
};

struct division {
    VECTOR(struct portion) portions;
};

typedef KEYED(struct division) division_table; // By cell and state.

// Adds to the site's portion, in any unit; division_normalise turns the amounts into shares.
void division_add(struct division *division, row_id site, double amount);
void division_normalise(struct division *division);
// Moves the time now, and with work the time in nested regions. Takes over the portions.
void division_make(struct build *build, row_id cell, enum thread_state state,
                   struct division division);
// The counters that hold the part of `cell` that belongs to the site. Adds them if they are new.
row_id division_part_at(struct build *build, row_id cell, row_id site);

// Nothing tells which portion a snapshot or a waiting sample belongs to, so they are dealt out in
// turn, in proportion to the shares.
void divisions_deal_sample(struct build *build, struct sample_sum *sample);
// For a thread whose state intervals are complete: its snapshots and its time off the CPU.
void divisions_deal_intervals(struct build *build, row_id thread);

void divisions_deinit(division_table *divisions);
