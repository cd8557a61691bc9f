// Follows one process image from the moment that its window goes live.
#pragma once

#include "record/watch/watched.h"

// `arena` stays the caller's. `parent` is the image that forked or was replaced by this one, or 0.
struct watched_image *image_create(struct watch_context *context, struct arena arena,
                                   uint32_t parent);
// Takes whatever may be lost if it waits: marks, filling rings, and threads that have ended.
void image_drain(struct watched_image *image);
// Sends the counters, so that the spool holds the image as it is now.
void image_report(struct watched_image *image);
// Whether an exec has put a program without an agent in the image's place.
bool image_was_replaced(const struct watched_image *image);

#define KEEP_IN_FOREGROUND "to record all of it, keep it in the foreground or wait for it"

enum image_fate {
    IMAGE_GONE,     // Its process ended, or ran another program, at the given time.
    IMAGE_MISSED,   // The same, but at some time before the recorder first saw it.
    IMAGE_OUTLIVES, // It is still running as the recording ends.
};

// Sends its last records and destroys it. True if it ended by exit, and so has no successor.
bool image_finish(struct watched_image *image, enum image_fate fate, uint64_t time);
