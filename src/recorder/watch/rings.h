// Empties a thread's rings of samples and stretches into the stream.
#pragma once

#include "recorder/watch/watched.h"

void rings_drain(struct watched_image *image, struct watched_thread *thread);
