// Moves a walk from one frame to its caller by applying a rule to the frame's registers. A step
// succeeds only if the stack pointer moves up, or if it leaves a signal stack for the thread's own.
#pragma once

#include "unwind/frame.h"
#include "unwind/rule.h"

// Makes the registers the current, interrupted frame. False if they are on no known stack.
bool step_onto_stack(struct frame *frame);
// False, with the reason in `end`, if there is no caller to go to.
bool step_to_caller(struct frame *frame, const struct rule *rule, enum unwind_end *end);
// For code without a rule: takes it to have saved its caller's frame pointer and its return address
// where the frame pointer leads. That is a guess, for the rest of the walk to bear out.
bool step_by_frame_pointer(struct frame *frame);
