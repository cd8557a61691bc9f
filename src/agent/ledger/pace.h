// Calls that come every few microseconds are all counted, but only timed now and then.
//
// A site stops being timed after a long streak of dense calls. The time of its untimed calls first
// lands wherever the thread was; each timed call then moves an estimate of it to the site. Any
// sign that a long call could hide among the untimed ones brings full timing back.
#pragma once

#include "agent/ledger/transition.h"

// Whether this call is to go untimed. If so, samples see `state` until pace_end_untimed.
static ALWAYS_INLINE bool pace_begin_untimed(struct agent_thread *self,
                                             struct timing_throttle *pace, enum thread_state state)
{
    if (pace->skip == 0)
        return false;
    pace->skip--;
    self->shared.position.untimed_state = state + 1;
    return true;
}

void pace_review_caught(struct agent_thread *self, struct timing_throttle *pace,
                        struct charge_target call);

static ALWAYS_INLINE void pace_end_untimed(struct agent_thread *self, struct timing_throttle *pace,
                                           struct charge_target call)
{
    self->shared.position.untimed_state = 0;
    atomic_signal_fence(memory_order_seq_cst);
    if (UNLIKELY(self->ledger.caught_at))
        pace_review_caught(self, pace, call);
}

// After a timed call that was booked to `call` and took `ticks`; `home` is where the untimed calls
// before it were booked. Returns their number.
uint32_t pace_end_timed(struct agent_thread *self, struct timing_throttle *pace,
                        struct charge_target call, struct charge_target home, uint64_t ticks);

// What each untimed call is taken to have lasted, given a timed one.
uint64_t pace_stand_in(struct charge_target call, uint64_t ticks);
// For a call that a signal found untimed, and that went on for `seen` ticks.
void pace_distrust_if_long(struct timing_throttle *pace, uint64_t seen);

// Times the site's next calls, because this one was no brief call.
static ALWAYS_INLINE void pace_interrupt(struct timing_throttle *pace)
{
    pace->granted -= pace->skip;
    pace->skip = pace->streak = 0;
}

// Out of line and with scalar arguments, so that the untimed path stays in registers.
struct charge_target paced_begin_timed(struct agent_thread *self, struct site_counters *cell,
                                       enum thread_state state);
uint32_t paced_end_timed(struct agent_thread *self, struct charge_target call,
                         struct charge_target before);

// Brackets a call into the runtime with its cell's pace.
static ALWAYS_INLINE struct paced_call
paced_begin(struct agent_thread *self, struct site_counters *cell, enum thread_state state)
{
    if (pace_begin_untimed(self, &cell->pace, state))
        return (struct paced_call){.cell = cell};
    struct charge_target before = paced_begin_timed(self, cell, state);
    return (struct paced_call){cell, before.cell, before.state};
}

// Assigning the whole struct would go through the stack, and stall on the stores just made there.
static ALWAYS_INLINE void paced_keep(struct paced_call *kept, struct paced_call call)
{
    kept->cell = call.cell;
    kept->before_cell = call.before_cell;
    kept->before_state = call.before_state;
}

static ALWAYS_INLINE struct charge_target paced_before(struct paced_call call)
{
    return (struct charge_target){call.before_cell, call.before_state};
}

// Returns how many untimed calls a timed one stood for.
static ALWAYS_INLINE uint32_t paced_end(struct agent_thread *self, struct paced_call call,
                                        enum thread_state state)
{
    if (call.before_cell)
        return paced_end_timed(self, (struct charge_target){call.cell, state}, paced_before(call));
    pace_end_untimed(self, &call.cell->pace, (struct charge_target){call.cell, state});
    return 0;
}
