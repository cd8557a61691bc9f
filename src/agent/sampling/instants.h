// When to sample. A team that meets at barriers waits whenever any member is interrupted, so all
// threads aim at the same instants, and the team pays for each instant once.
//
// Time is cut into periods, each with one instant at a random place in its first half. Times are
// nanoseconds of CLOCK_MONOTONIC, so that the ranks on a host find the same instants without a word
// between them. Safe in a signal handler.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// The two samples of a pair are apart by a random time, so that no loop's restarts keep step.
enum { SHORTEST_PAIR_GAP_NS = 120000, LONGEST_PAIR_GAP_NS = 280000 };

// The sequence of instants as it is at some age of the run.
struct instants {
    uint64_t period;
    unsigned doublings; // Of the period, since the run began.
    unsigned pair_odds; // One instant in so many starts a pair.
};

// A long run has more samples than it needs. If it `thins`, the period doubles after 10, 20 and 40
// seconds.
struct instants instants_at_age(uint32_t rate_hz, bool thins, uint64_t age_s);

uint64_t instants_first_after(const struct instants *instants, uint64_t time);
// The instant for a thread that has just been sampled. One that slept or was preempted is sampled
// late, and passes over an instant that would follow too closely.
uint64_t instants_next(const struct instants *instants, uint64_t now);

// Numbers the period that holds `time`. Numbers rise with time, however the period changes.
uint64_t instants_number(const struct instants *instants, uint64_t time);
// The time from the first sample of a pair to the second, or 0 if that period has no pair.
uint32_t instants_pair_gap(const struct instants *instants, uint64_t time);
