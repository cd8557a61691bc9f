// Books what one round of the tracer saw, and the samples between rounds.
#pragma once

#include "outside/process.h"

struct observation {
    struct sampled_thread *thread;
    struct sighting *sighting;
    struct sampled_target target;
};

typedef VECTOR(struct observation) observations;

// The round stands for the time since the one before it.
void round_account(struct sampled_process *process, observations *round, uint64_t time);
void round_sample(struct sampled_process *process, struct sampled_thread *thread,
                  const struct sighting *sighting);
