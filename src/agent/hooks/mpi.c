// Books the time inside MPI calls. Arguments pass as words, so one build serves every MPI library.
#include "agent/hooks/hook.h"
#include "agent/ledger/cells.h"
#include "agent/ledger/transition.h"

enum { ANY_MPI_ERROR = 1 };

static word call_mpi(enum entry_point entry, const char *name, const void *from, WORDS_14)
{
    any_function *real = real_of(entry, from).function;
    // A library can reach a hook for a call that its MPI lacks, and must not take it to be done.
    if (real_is_missing(real))
        return ANY_MPI_ERROR;
    struct agent_thread *self = thread_self();
    // A Fortran binding may call the C one.
    if (!self || self->shared.position.state == STATE_MPI)
        return CALL_WORDS(real, 14);
    struct site_counters *cell =
        cell_of_site(self, SITE_MPI, (struct site){.address = from, .label = name});
    cell->shared.count++;
    struct charge_target before = ledger_enter(self, cell, STATE_MPI);
    word result = CALL_WORDS(real, 14);
    ledger_move(self, before);
    return result;
}

#define MPI_HOOK(name, shown)                                                  \
    HOOK(word, name, WORDS_14)                                                 \
    {                                                                          \
        return call_mpi(ENTRY_##name, "MPI_" #shown, RETURN_ADDRESS, PASS_14); \
    }

MPI_ENTRIES(MPI_HOOK)
