// Decides which calls of a site are timed, and estimates the others. All calls are counted.
//
// Once a site's calls are dense, a *run* of them goes untimed, then one is timed, and so on. The
// time of an untimed call is first booked wherever the thread was, its *home*. The timed call
// *stands in* for the run before it: as much as it took, for each call of the run, is moved from
// home to the site. Runs have random lengths, so no pattern of calls can hide. Timing changes the
// briefest calls, so the sampler's signals then correct the sum of these estimates (split.h).
//
// A stand-in would be far too noisy for rare long calls, such as a task that sleeps among tiny
// ones. But a run is brief, so one that holds a long call shows as a *gap*, whose length is known.
// What is not known is whether the gap lay inside a call or between two. Full timing and the
// sampler's signals do see that, and the other gaps are divided in the same proportion. A long
// call, or a gap that may be one, brings full timing back for a multiple of its length.
//
// Estimates only move time between a thread's own cells, so its states always sum to its lifetime.
// A throttle belongs to one thread; only the throttle_on_ functions run in the signal handler.
#pragma once

#include "agent/hooks/code_owner.h"
#include "agent/ledger/transition.h"

// Whether this call is to go untimed. If so, samples see `state` until throttle_end_untimed.
static ALWAYS_INLINE bool throttle_begin_untimed(struct agent_thread *self,
                                                 struct timing_throttle *throttle,
                                                 enum thread_state state)
{
    if (throttle->skip == 0)
        return false;
    throttle->skip--;
    self->shared.position.untimed_state = state + 1;
    return true;
}

// Notes whether the signal has interrupted an untimed call.
void throttle_on_signal(struct agent_thread *self, uint64_t now);
// Notes a sample for the split of the runs that are under way. False if there are none.
bool throttle_on_sample(struct agent_thread *self, enum code_owner owner, uint64_t weight,
                        uint64_t now);
// Takes over what those two have noted, and books the call to `call` if it went on for long.
void throttle_end_sampled(struct agent_thread *self, struct timing_throttle *throttle,
                          struct charge_target call);

static ALWAYS_INLINE void throttle_end_untimed(struct agent_thread *self,
                                               struct timing_throttle *throttle,
                                               struct charge_target call)
{
    self->shared.position.untimed_state = 0;
    atomic_signal_fence(memory_order_seq_cst);
    if (UNLIKELY(self->ledger.sampled_call.pending))
        throttle_end_sampled(self, throttle, call);
}

struct timed_call {
    struct charge_target target; // Where long calls belong.
    struct charge_target home;   // Where the untimed calls before this one were booked.
    enum thread_state booked_as; // The state of this call, which a free lock makes overhead.
    bool may_be_long;            // It runs the program's code, or waits for other threads.
    uint64_t ticks;              // Without the agent's own cost.
};

// Follows the transition that ended a timed call. Returns the number of untimed calls before it.
uint32_t throttle_end_timed(struct agent_thread *self, struct timing_throttle *throttle,
                            const struct timed_call *call);

// Whether a call that took `ticks` is too long to stand in for others.
bool throttle_is_long(uint64_t ticks);
// Brings back full timing after such a call.
void throttle_note_long_call(struct timing_throttle *throttle, uint64_t ticks, uint64_t now);

// Times the site's next calls, because the present one is unlike those that may go untimed.
static ALWAYS_INLINE void throttle_interrupt(struct timing_throttle *throttle)
{
    throttle->granted -= throttle->skip;
    throttle->skip = 0;
    throttle->credit = 0;
    throttle->interrupted = true;
}

// Out of line and with scalar arguments, so that the untimed path stays in registers.
struct charge_target throttled_begin_timed(struct agent_thread *self, struct site_counters *cell,
                                           enum thread_state state);
uint32_t throttled_end_timed(struct agent_thread *self, struct charge_target target,
                             struct charge_target before);

// Brackets a call into the runtime with its cell's throttle.
static ALWAYS_INLINE struct throttled_call
throttled_begin(struct agent_thread *self, struct site_counters *cell, enum thread_state state)
{
    if (throttle_begin_untimed(self, &cell->throttle, state))
        return (struct throttled_call){.cell = cell};
    struct charge_target before = throttled_begin_timed(self, cell, state);
    return (struct throttled_call){cell, before.cell, before.state};
}

// Assigning the whole struct would go through the stack, and stall on the stores just made there.
static ALWAYS_INLINE void throttled_keep(struct throttled_call *kept, struct throttled_call call)
{
    kept->cell = call.cell;
    kept->before_cell = call.before_cell;
    kept->before_state = call.before_state;
}

static ALWAYS_INLINE struct charge_target throttled_before(struct throttled_call call)
{
    return (struct charge_target){call.before_cell, call.before_state};
}

// Returns how many untimed calls a timed one stood for.
static ALWAYS_INLINE uint32_t throttled_end(struct agent_thread *self, struct throttled_call call,
                                            enum thread_state state)
{
    if (call.before_cell)
        return throttled_end_timed(self, (struct charge_target){call.cell, state},
                                   throttled_before(call));
    throttle_end_untimed(self, &call.cell->throttle, (struct charge_target){call.cell, state});
    return 0;
}
