// Keeps the sample signal open on each thread while the program sees the mask that it set.
//
// When the program blocks the signal, the wrappers leave it open and report it as blocked: the
// *pretence*. Where that could lose or misdeliver a signal of the program's own, the thread *gives
// way*: its triggers stop and the real mask becomes the program's, until the signal is opened
// again. All functions concern the calling thread, and are safe in a signal handler.
#pragma once

#include "agent/process/kernel.h"

#include <stdbool.h>
#include <string.h>

// Its default action is to ignore it, so a program that resets all its handlers survives.
enum { SAMPLE_SIGNAL = SIGURG };
#define SAMPLE_SIGNAL_BIT SIGNAL_BIT(SAMPLE_SIGNAL)

static inline uint64_t signal_bits(const sigset_t *set)
{
    uint64_t bits;
    memcpy(&bits, set, sizeof bits);
    return bits;
}

// Whether the program has a handler of its own for the signal. Set by signals/actions.c.
extern _Atomic bool masks_program_handles_signal;

// `inherited`: whether the thread that created this one was pretending to block the signal.
void masks_begin(bool inherited);
void masks_after_fork(void);
// Whether the program has blocked the signal, although the thread's real mask leaves it open.
bool masks_pretend(uint64_t real_mask);
bool masks_is_pretending(void); // The same for the mask that the thread has now.
// For calls that swap in another mask while they wait: the second takes what the first gave.
uint64_t masks_suspend_pretence(void);
void masks_resume_pretence(uint64_t pretence);

// Stops the thread's triggers and makes the program's mask the real one; and the reverse.
void masks_give_way(void);
void masks_give_way_if_pretending(void);
void masks_take_back(void);
// From the handler: leaves a signal that is the program's own pending, since it blocks it.
void masks_keep_pending(const siginfo_t *info, ucontext_t *context);
