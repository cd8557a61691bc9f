// Samples one thread: its triggers, the weights of its samples and their stacks.
// Each function is called on the thread itself.
#pragma once

#include "protocol/arena.h"

#include <signal.h>

struct agent_thread;

// With the thread's stack filled in. Without memory, the thread gets no samples. A thread that is
// expected to be brief is sampled by the timer alone.
void sampler_begin(struct agent_thread *self, int32_t tid, bool is_brief);
void sampler_end(struct agent_thread *self);
// Instead of sampler_end: keeps the sampler for the next thread of a lane.
void sampler_vacate(struct agent_thread *self);
// The thread is about to start one that is expected to be brief.
void sampler_note_brief_thread(struct agent_thread *self);
// The length of the ticks that are known to have found the thread in the kernel.
uint64_t sampler_kernel_ticks_ns(const struct agent_thread *self);
// Both are safe in a signal handler.
void sampler_stop(struct agent_thread *self);
void sampler_resume(struct agent_thread *self);
// In a fork child: frees the sampler of the parent's thread.
void sampler_drop_inherited(struct agent_thread *inherited, bool close_files);

// For a signal that one of the triggers sent.
void sampler_on_signal(struct agent_thread *self, const siginfo_t *info, const ucontext_t *context);

// Writes a SAMPLE_INSTANCE or SAMPLE_OPENER record with the caller's stack. The caller fills in
// kind, time, weight, instance, outer and cell. Not for signal handlers.
void sampler_report_opener(struct agent_thread *self, const struct arena_sample *record);
// These two are for a kernel that is unsampled. The first tells, with no system call, whether one
// of its ticks may have come. The second puts that tick's time down to the thread's cell and state.
bool sampler_expects_tick(const struct agent_thread *self, uint64_t now);
void sampler_report_kernel_time(struct agent_thread *self);
// Changes whenever the thread has been off its CPU; 0 if that is unknown. Makes no system call.
uint64_t sampler_switch_mark(const struct agent_thread *self);
// Adds the events counted since the last call to a region or serial cell.
void sampler_book_events(struct agent_thread *self, struct arena_site_counters *cell);
