// Keeps the sample signal open on each thread while the program sees the mask that it set.
// All of it concerns the calling thread, and is safe in a signal handler.
#pragma once

#include "agent/process/kernel.h"

#include <stdbool.h>

// Its default action is to ignore it, so a program that resets all its handlers survives.
enum { SAMPLE_SIGNAL = SIGURG };
#define SAMPLE_SIGNAL_BIT SIGNAL_BIT(SAMPLE_SIGNAL)

// `inherited`: whether the program had blocked the signal on the thread that created this one.
void masks_begin(bool inherited);
void masks_after_fork(void);
bool masks_program_blocks(void);
// For calls that swap in another mask while they wait. Gives the previous value.
bool masks_swap_program_blocks(bool blocks);

// Stops the thread's triggers and makes the program's mask the real one; and the reverse.
void masks_give_way(void);
void masks_give_way_if_blocked(void);
void masks_take_back(void);
// From the handler: leaves a signal that is the program's own pending, since it blocks it.
void masks_keep_pending(const siginfo_t *info, ucontext_t *context);
