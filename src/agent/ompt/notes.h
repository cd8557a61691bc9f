// What hooks tell the OMPT callbacks: OMPT gives no outlined function, no source position, and
// only the hook's own address as the place of a call that came through one.
#pragma once

#include "agent/ledger/constructs.h"

static inline void ompt_note_place(struct agent_thread *self, const void *from, const char *label)
{
    self->ledger.ompt.from = from;
    self->ledger.ompt.label = label;
}

static inline void ompt_note_fork(struct agent_thread *self, struct site site)
{
    ompt_note_place(self, site.outlined ? site.caller : site.address, site.label);
    self->ledger.ompt.outlined = site.outlined ? site.address : NULL;
    self->ledger.ompt.context = site.route;
    self->ledger.ompt.forking = true;
}

// Returns the construct to note again when the call has returned.
static inline const struct task_construct *
ompt_note_creating(struct agent_thread *self, const struct task_construct *construct,
                   const void *from)
{
    const struct task_construct *outer = self->ledger.ompt.creating;
    self->ledger.ompt.creating = construct;
    ompt_note_place(self, from, NULL);
    return outer;
}
