// Books what one round of the tracer saw, and the samples between rounds.
#pragma once

#include "outside/image.h"

struct look {
    struct sampled_thread *thread;
    struct sighting *sighting;
    struct sampled_target target;
};

typedef VECTOR(struct look) looks;

// The round stands for the time since the one before it.
void round_account(struct sampled_image *image, looks *round, uint64_t time);
void round_sample(struct sampled_image *image, struct sampled_thread *thread,
                  const struct sighting *sighting);
