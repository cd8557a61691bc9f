// Fills the profile's rows about contended cache lines, and labels the samples that wait for them.
#pragma once

struct build;

// Call after build_samples(), and before the samples are thinned.
void build_sharing(struct build *build);
