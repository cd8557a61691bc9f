// Evaluates the DWARF expressions in unwind rules (DWARF 5, section 2.5).
#pragma once

#include "unwind/frame.h"

// The expression, led by its length, is at `offset` in the frames of the frame's module.
// `cfa`, if given, starts on its stack.
bool expression_evaluate(struct frame *frame, uint64_t offset, const uint64_t *cfa,
                         uint64_t *result);
