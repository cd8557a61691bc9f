// Sends a sampled thread's stacks as samples, and its states over time as stretches.
#pragma once

#include "outside/image.h"

void samples_add_running(struct sampled_image *image, struct sampled_thread *thread,
                         const struct sighting *sighting, struct sampled_target target,
                         float waiters);
// For the time from `from` to the image's `until`. Equal looks are sent as one.
void samples_add_look(struct sampled_image *image, struct sampled_thread *thread,
                      const struct sighting *sighting, struct sampled_target target, float waiters,
                      uint64_t from);
void samples_flush(const struct sampled_image *image, struct sampled_thread *thread);
