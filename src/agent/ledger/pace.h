// Calls that come millions of times a second are all counted, but only timed now and then.
//
// A site stops being timed after a long streak of dense calls. The time of its untimed calls first
// lands wherever the thread was; each timed call then moves an estimate of it to the site. Any
// sign that a long call could hide among the untimed ones brings full timing back.
#pragma once

#include "agent/ledger/transition.h"

// Whether this call is to go untimed. If so, samples see `state` until pace_end_untimed.
static inline bool pace_begin_untimed(struct agent_thread *self, struct pace *pace,
                                      struct cell *cell, enum thread_state state)
{
    if (pace->skip == 0)
        return false;
    pace->skip--;
    pace->unbooked++;
    cell->shared.untimed++;
    self->shared.position.untimed_state = state + 1;
    return true;
}

void pace_review_caught(struct agent_thread *self, struct pace *pace, struct place call);

static inline void pace_end_untimed(struct agent_thread *self, struct pace *pace, struct place call)
{
    self->shared.position.untimed_state = 0;
    atomic_signal_fence(memory_order_seq_cst);
    if (UNLIKELY(self->ledger.caught_at))
        pace_review_caught(self, pace, call);
}

// After a timed call that was booked to `call` and took `ticks`; `home` is where the untimed calls
// before it were booked. Returns their number.
uint32_t pace_end_timed(struct agent_thread *self, struct pace *pace, struct place call,
                        struct place home, uint64_t ticks);

// Times the site's next calls, because this one was no brief call.
static inline void pace_interrupt(struct pace *pace)
{
    pace->skip = pace->streak = 0;
}

// Brackets a call into the runtime with its cell's pace.
static inline struct paced_call paced_begin(struct agent_thread *self, struct cell *cell,
                                            enum thread_state state)
{
    if (pace_begin_untimed(self, &cell->pace, cell, state))
        return (struct paced_call){.cell = cell};
    struct place before = ledger_enter(self, cell, state);
    return (struct paced_call){cell, before, self->shared.position.since};
}

// Returns how many untimed calls a timed one stood for.
static inline uint32_t paced_end(struct agent_thread *self, struct paced_call call,
                                 enum thread_state state)
{
    struct place place = {call.cell, state};
    if (!call.began) {
        pace_end_untimed(self, &call.cell->pace, place);
        return 0;
    }
    // Only the call's last stretch counts: task bodies may have run inside it.
    uint64_t since = self->shared.position.since;
    ledger_move(self, call.before);
    return pace_end_timed(self, &call.cell->pace, place, call.before,
                          self->shared.position.since - since);
}
