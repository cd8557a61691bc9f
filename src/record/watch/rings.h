// Empties a thread's rings of samples and stretches into the stream.
#pragma once

#include "record/watch/watched.h"

// The share of the fuller one that is in use.
double rings_fill(const struct watched_thread *thread);
void rings_drain(struct watched_image *image, struct watched_thread *thread);
