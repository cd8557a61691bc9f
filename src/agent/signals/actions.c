#include "agent/signals/actions.h"

#include "agent/modules/notes.h"
#include "agent/process/libc.h"
#include "agent/process/session.h"
#include "agent/sampling/sampler.h"
#include "agent/sampling/triggers.h"
#include "agent/signals/masks.h"
#include "agent/thread.h"

#include <string.h>

enum { ACTION_VERSIONS = 8 };

// libc's other name for it, which sanitizers leave alone: theirs would deliver samples late.
int __sigaction(int number, const struct sigaction *wanted, struct sigaction *previous);

static _Atomic bool installed;
// Each new action goes into the next slot, so that a handler never reads one half written.
static struct sigaction versions[ACTION_VERSIONS];
static _Atomic unsigned versions_used;
static const struct sigaction *_Atomic program_action = versions;
// The signals whose handlers hold the sample signal only because the agent added it.
static _Atomic uint64_t masks_extended;

static void on_signal(int number, siginfo_t *info, void *context);

static bool is_function(const struct sigaction *action)
{
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

// Samples never interrupt a call, so it is for the program's handler to say whether calls restart.
__attribute__((noinline)) static void set_program_action(const struct sigaction *action)
{
    struct sigaction *slot = &versions[++versions_used % ACTION_VERSIONS];
    *slot = *action;
    program_action = slot;
    masks_program_handles_signal = is_function(slot);
    struct sigaction ours = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    ours.sa_flags |= is_function(slot) ? slot->sa_flags & SA_RESTART : SA_RESTART;
    // Unlike sigfillset, this holds off cancellation too.
    memset(&ours.sa_mask, 0xff, sizeof ours.sa_mask);
    __sigaction(SAMPLE_SIGNAL, &ours, NULL);
}

__attribute__((noinline)) static void pass_to_program(siginfo_t *info, ucontext_t *context)
{
    struct sigaction action = *program_action;
    if (masks_pretend(signal_bits(&context->uc_sigmask))) {
        masks_keep_pending(info, context);
        return;
    }
    if (!is_function(&action))
        return;
    if (action.sa_flags & SA_RESETHAND)
        set_program_action(&(struct sigaction){.sa_handler = SIG_DFL});
    uint64_t itself = action.sa_flags & SA_NODEFER ? 0 : SAMPLE_SIGNAL_BIT;
    uint64_t before = signal_bits(&context->uc_sigmask) & ~SAMPLE_SIGNAL_BIT;
    kernel_mask(SIG_SETMASK, before | signal_bits(&action.sa_mask) | itself);
    action.sa_sigaction(SAMPLE_SIGNAL, info, context);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)number;
    if (!triggers_sent(info)) {
        pass_to_program(info, context);
    } else if (agent_thread) {
        // The interrupted code may be between a failed call and its check of errno.
        int saved_errno = errno;
        sampler_on_signal(agent_thread, info, context);
        errno = saved_errno;
    }
}

void actions_install_handler(void)
{
    struct sigaction found = {0};
    __sigaction(SAMPLE_SIGNAL, NULL, &found);
    set_program_action(&found);
    installed = true;
}

void actions_before_exec(void)
{
    if (installed && session_has_this_process() && program_action->sa_handler == SIG_IGN)
        __sigaction(SAMPLE_SIGNAL, program_action, NULL);
}

void actions_after_failed_exec(void)
{
    if (installed && session_has_this_process() && program_action->sa_handler == SIG_IGN)
        set_program_action(program_action);
}

void actions_check_handler(void)
{
    struct sigaction found = {0};
    __sigaction(SAMPLE_SIGNAL, NULL, &found);
    if (found.sa_sigaction != on_signal)
        agent_count_trouble(TROUBLE_SIGNAL_TAKEN);
}

// Two signals of one number merge while they are pending. Go's runtime sends this one to each
// thread just once, and waits for ever if a sample has taken its place.
static bool is_gos_handler(const struct sigaction *action)
{
    enum { GO_BUILD_ID = 4 };
    struct loaded_file file;
    return is_function(action) && finder_find((uintptr_t)action->sa_handler, &file) &&
           notes_find(&file, "Go", GO_BUILD_ID).bytes;
}

static int change_sample_action(const struct sigaction *wanted, struct sigaction *previous)
{
    struct sigaction old = *program_action;
    if (!session_has_this_process()) {
        struct sigaction real = {0};
        __sigaction(SAMPLE_SIGNAL, wanted, &real);
        old = real.sa_sigaction == on_signal ? old : real;
    } else if (wanted) {
        if (is_gos_handler(wanted))
            triggers_forbid();
        set_program_action(wanted);
    }
    if (previous)
        *previous = old;
    return 0;
}

// A signal stack may have no room for a sample on top of the program's handler.
static int change_other_action(int number, const struct sigaction *wanted,
                               struct sigaction *previous)
{
    uint64_t bit = SIGNAL_BIT(number);
    bool was_extended = masks_extended & bit;
    bool extend = wanted && wanted->sa_flags & SA_ONSTACK &&
                  !sigismember(&wanted->sa_mask, SAMPLE_SIGNAL) && session_has_this_process();
    struct sigaction extended;
    if (extend) {
        extended = *wanted;
        sigaddset(&extended.sa_mask, SAMPLE_SIGNAL);
    }
    if (REAL(sigaction)(number, extend ? &extended : wanted, previous) != 0)
        return -1;
    if (previous && was_extended)
        sigdelset(&previous->sa_mask, SAMPLE_SIGNAL);
    if (wanted && extend != was_extended && session_has_this_process())
        masks_extended ^= bit;
    return 0;
}

EXPORTED int WRAPPER(sigaction)(int number, const struct sigaction *wanted,
                                struct sigaction *previous)
{
    if (!installed || number < 1 || number > 64)
        return REAL(sigaction)(number, wanted, previous);
    return number == SAMPLE_SIGNAL ? change_sample_action(wanted, previous)
                                   : change_other_action(number, wanted, previous);
}

static sighandler_t change_handler(__typeof__(&signal) real, int number, sighandler_t handler,
                                   int flags)
{
    if (!installed || number != SAMPLE_SIGNAL || handler == SIG_ERR)
        return real(number, handler);
    struct sigaction previous;
    change_sample_action(&(struct sigaction){.sa_handler = handler, .sa_flags = flags}, &previous);
    return previous.sa_handler;
}

EXPORTED sighandler_t WRAPPER(signal)(int number, sighandler_t handler)
{
    return change_handler(REAL(signal), number, handler, SA_RESTART);
}

// What `signal` means to a program compiled as strict ISO C.
EXPORTED sighandler_t WRAPPER(__sysv_signal)(int number, sighandler_t handler)
{
    return change_handler(REAL(__sysv_signal), number, handler, (int)(SA_RESETHAND | SA_NODEFER));
}
