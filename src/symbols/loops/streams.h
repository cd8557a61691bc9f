// Sorts a loop's memory accesses into streams, and tells the size of each one's elements.
#pragma once

#include "symbols/loops/body.h"

// `positions` are those of the loop's own instructions. Adds to the body's `streams`, without their
// bytes; its vector width must be known by then.
void loop_find_streams(struct machine_code *code, int32_t loop, const flow_list *positions,
                       struct loop_body *body);
