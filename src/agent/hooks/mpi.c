// Books the time inside MPI calls. Arguments pass as words, so one build serves every MPI library.
#include "agent/hooks/hook.h"
#include "agent/ledger/cells.h"
#include "agent/ledger/transition.h"

#include <unwind.h>

enum { ANY_MPI_ERROR = 1 };

// The personality routine of `call_timed`, which ends the call when an error handler throws an
// exception through it. A cleanup attribute would do the same, but would need libgcc.
__attribute__((used)) static _Unwind_Reason_Code end_on_unwind(int version, _Unwind_Action actions)
{
    (void)version;
    if (actions & _UA_CLEANUP_PHASE && agent_thread)
        ledger_move(agent_thread, agent_thread->ledger.before_mpi);
    return _URC_CONTINUE_UNWIND;
}

__attribute__((noinline)) static word
call_timed(struct agent_thread *self, struct site_counters *cell, any_function *real, WORDS_14)
{
    // The address is encoded as DW_EH_PE_pcrel | DW_EH_PE_sdata4.
    __asm__(".cfi_personality 0x1b, end_on_unwind");
    struct charge_target before = self->ledger.before_mpi = ledger_enter(self, cell, STATE_MPI);
    word result = CALL_WORDS(real, 14);
    ledger_move(self, before);
    return result;
}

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
    return call_timed(self, cell, real, PASS_14);
}

#define MPI_HOOK(name, shown)                                                  \
    HOOK(word, name, WORDS_14)                                                 \
    {                                                                          \
        return call_mpi(ENTRY_##name, "MPI_" #shown, RETURN_ADDRESS, PASS_14); \
    }

MPI_ENTRIES(MPI_HOOK)
