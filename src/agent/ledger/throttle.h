// Calls that come every few microseconds are all counted, but only timed now and then.
//
// A site stops being timed after a long streak of dense calls. The time of its untimed calls first
// lands wherever the thread was; each timed call then moves an estimate of it to the site. Any
// sign that a long call could hide among the untimed ones brings full timing back.
#pragma once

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

void throttle_review_caught(struct agent_thread *self, struct timing_throttle *throttle,
                            struct charge_target call);

static ALWAYS_INLINE void throttle_end_untimed(struct agent_thread *self,
                                               struct timing_throttle *throttle,
                                               struct charge_target call)
{
    self->shared.position.untimed_state = 0;
    atomic_signal_fence(memory_order_seq_cst);
    if (UNLIKELY(self->ledger.caught_at))
        throttle_review_caught(self, throttle, call);
}

// After a timed call that was booked to `call` and took `ticks`; `home` is where the untimed calls
// before it were booked. Returns their number.
uint32_t throttle_end_timed(struct agent_thread *self, struct timing_throttle *throttle,
                            struct charge_target call, struct charge_target home, uint64_t ticks);

// What each untimed call is taken to have lasted, given a timed one.
uint64_t throttle_stand_in(struct charge_target call, uint64_t ticks);
// For a call that a signal found untimed, and that went on for `seen` ticks.
void throttle_disable_if_long(struct timing_throttle *throttle, uint64_t seen);

// Times the site's next calls, because this one was no brief call.
static ALWAYS_INLINE void throttle_interrupt(struct timing_throttle *throttle)
{
    throttle->granted -= throttle->skip;
    throttle->skip = throttle->streak = 0;
}

// Out of line and with scalar arguments, so that the untimed path stays in registers.
struct charge_target throttled_begin_timed(struct agent_thread *self, struct site_counters *cell,
                                           enum thread_state state);
uint32_t throttled_end_timed(struct agent_thread *self, struct charge_target call,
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
