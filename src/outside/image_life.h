// Starts, reports on and finishes the sampling of one process image.
#pragma once

#include "outside/image.h"

struct image_plan {
    pid_t pid;
    uint32_t parent; // An image, or 0.
    bool before_exec;
};

struct error *sampled_image_create(struct run_log *log, const struct record_options *options,
                                   struct image_plan plan, struct sampled_image **ret);
void sampled_image_report(struct sampled_image *image);
// Leaves the process running, and destroys `image`.
enum trace_end sampled_image_finish(struct sampled_image *image);
