// What the hooks on LLVM's own interface share.
#pragma once

#include "agent/hooks/hook.h"
#include "agent/ompt/callbacks.h"
#include "agent/ompt/notes.h"

// The first argument of every call, which lies in the calling module.
struct ident {
    int32_t reserved, flags, more_reserved[2];
    const char *source; // ";file;function;line;column;;"
};

struct kmpc_call {
    any_function *real;
    struct agent_thread *self; // NULL if the call is only to be passed on.
    const char *label;
};

// Without OMPT these hooks would see loops and tasks but no regions, so they then do nothing.
static ALWAYS_INLINE struct kmpc_call kmpc_call(enum entry_point entry, word ident,
                                                const void *from)
{
    const struct ident *place = (const struct ident *)ident;
    struct kmpc_call call = {real_of(entry, from).function, thread_self(),
                             place ? place->source : NULL};
    if (!call.self || UNLIKELY(!ompt_is_active))
        call.self = NULL;
    else if (ompt_is_program_code(place))
        ompt_note_place(call.self, from, call.label);
    return call;
}
