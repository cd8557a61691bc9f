#include "agent/process/lifetime.h"

#include "agent/callers/contexts.h"
#include "agent/callers/python.h"
#include "agent/ledger/lifecycle.h"
#include "agent/modules/copies.h"
#include "agent/modules/modules.h"
#include "agent/modules/notes.h"
#include "agent/modules/registry.h"
#include "agent/process/descriptors.h"
#include "agent/process/kernel.h"
#include "agent/process/libc.h"
#include "agent/process/list.h"
#include "agent/process/session.h"
#include "agent/sampling/sampler.h"
#include "agent/signals/actions.h"
#include "agent/signals/masks.h"
#include "agent/signals/signal_stack.h"
#include "agent/threads/lanes.h"
#include "agent/threads/stack_bounds.h"
#include "agent/threads/usage.h"
#include "protocol/agent_note.h"

#include <limits.h>
#include <pthread.h>
#include <string.h>
#include <sys/resource.h>

// Each thread's record, from before the thread starts until it has ended.

enum stage { UNSTARTED, STARTING, RUNNING, ASIDE };

static _Atomic int stage;

// Set once the thread needs no adopting: it has a record, is getting one, or has had its chance.
static __thread bool settled;
static pthread_key_t ending_key;
static uint64_t first_user_ns;
// What starting the agent in this process has cost, until a thread's record takes it.
static _Atomic uint64_t start_cpu_ns;

static struct thread_slot *reuse_slot(void)
{
    struct arena_thread *thread = agent_record(agent.process->threads);
    for (; thread; thread = agent_record(thread->next)) {
        uint32_t expected = THREAD_FREE;
        if (thread->use == THREAD_FREE &&
            atomic_compare_exchange_strong(&thread->use, &expected, THREAD_STARTING))
            return (struct thread_slot *)thread;
    }
    return NULL;
}

static struct thread_slot *add_slot(void)
{
    struct thread_slot *slot =
        agent_allocate(sizeof *slot + SAMPLE_RING_BYTES + INTERVAL_RING_BYTES);
    if (!slot)
        return NULL;
    struct arena_thread *thread = &slot->thread.shared;
    thread->use = THREAD_STARTING;
    thread->samples.buffer = agent_ref(slot + 1);
    thread->samples.bytes = SAMPLE_RING_BYTES;
    thread->intervals.buffer = thread->samples.buffer + SAMPLE_RING_BYTES;
    thread->intervals.bytes = INTERVAL_RING_BYTES;
    list_push(&agent.process->threads, thread, &thread->next);
    uint32_t number = agent.process->thread_records++;
    if (number < LISTED_THREADS)
        agent.process->listed_threads[number] = agent_ref(thread);
    return slot;
}

// Others may be following `next` and reading `use`, so both keep their values throughout.
static void clear(struct arena_thread *thread)
{
    struct arena_thread fresh = {
        .use = THREAD_STARTING,
        .next = thread->next,
        .samples = {.buffer = thread->samples.buffer, .bytes = SAMPLE_RING_BYTES},
        .intervals = {.buffer = thread->intervals.buffer, .bytes = INTERVAL_RING_BYTES},
    };
    memcpy(thread, &fresh, sizeof fresh);
}

static struct thread_slot *new_slot(void *routine)
{
    struct thread_slot *slot = reuse_slot();
    if (slot)
        clear(&slot->thread.shared);
    else if (!(slot = add_slot()))
        return NULL;
    slot->thread.shared.serial = ++agent.process->thread_serials;
    slot->thread.shared.start_routine = routine ? modules_code_ref(routine) : 0;
    return slot;
}

struct thread_slot *thread_reserve(const struct thread_origin *origin)
{
    struct thread_slot *slot = lane_claim(&origin->role);
    if (!slot)
        slot = new_slot(origin->role.routine);
    // The arena is full, and another role's lane is better than no record.
    if (!slot)
        slot = lane_claim(NULL);
    if (!slot)
        return NULL;
    slot->origin = *origin;
    slot->is_brief = slot->is_lane && origin->created_ns && lane_is_churning(slot);
    return slot;
}

void thread_release(struct thread_slot *slot)
{
    if (slot->is_lane)
        lane_unclaim(slot);
    else
        slot->thread.shared.use = THREAD_FREE;
}

// Set-up that took over a millisecond was preempted or suspended, and its cost is unknown.
static void charge_setup(struct arena_thread *shared, uint64_t from, uint64_t to)
{
    if (to - from < agent.session->ticks_per_second / 1000)
        shared->setup_ticks += to - from;
}

// False if the arena is full.
static bool open_ledger(struct thread_slot *slot, int32_t tid, const struct arena_usage *usage)
{
    struct arena_thread *shared = &slot->thread.shared;
    bool pool_thread = slot->origin.role.ordinal > 0;
    if (slot->is_lane) {
        lane_enter(slot, usage);
        shared->tid = tid;
        ledger_thread_resume(&slot->thread, pool_thread);
        return true;
    }
    shared->tid = tid;
    shared->first_usage = *usage;
    shared->began = agent_now();
    return ledger_thread_begin(&slot->thread, pool_thread);
}

// The agent's own set-up comes before `began`, so that it is in no state of the ledger.
static void begin(struct thread_slot *slot, struct unwind_range stack)
{
    uint64_t entered = agent_now();
    struct agent_thread *self = &slot->thread;
    struct arena_thread *shared = &self->shared;
    int32_t tid = (int32_t)KERNEL(gettid);
    shared->stack_low = stack.low;
    shared->stack_high = stack.high;
    pthread_setspecific(ending_key, (void *)1);
    if (signal_stack_begin()) {
        sampler_begin(self, tid, slot->is_brief);
    } else {
        sampler_end(self); // A lane has one already.
        agent_count_trouble(TROUBLE_NO_TRIGGER);
    }
    ledger_prepare(self);
    struct arena_usage usage = {0};
    if (slot->is_brief)
        usage = usage_begin_brief(&slot->meter, tid, slot->origin.created_ns);
    else
        usage_read(tid, &usage, shared->name);
    if (!open_ledger(slot, tid, &usage)) {
        sampler_end(self);
        thread_release(slot);
        return;
    }
    charge_setup(shared, entered, shared->began);
    if (start_cpu_ns)
        shared->setup_ticks +=
            atomic_exchange(&start_cpu_ns, 0) * (agent.session->ticks_per_second / 1000) / 1000000;
    shared->use = THREAD_LIVE;
    agent_thread = self;
}

void thread_begin(struct thread_slot *slot)
{
    // One of the program's signal handlers can get to a hook first.
    if (settled) {
        thread_release(slot);
        return;
    }
    settled = true;
    int saved_errno = errno;
    bool blocked = slot->origin.blocks_sample_signal;
    begin(slot, stack_bounds(slot->origin.stack_bytes));
    masks_begin(blocked);
    errno = saved_errno;
}

struct agent_thread *thread_adopt(void)
{
    if (settled || !agent_start() || !agent_runs_here())
        return NULL;
    struct thread_slot *slot = thread_reserve(&(struct thread_origin){0});
    if (slot)
        thread_begin(slot);
    settled = true;
    return agent_thread;
}

struct agent_thread *thread_set_aside(void)
{
    struct agent_thread *record = agent_thread;
    settled = true;
    agent_thread = NULL;
    return record;
}

void thread_take_back(struct agent_thread *record)
{
    agent_thread = record;
}

// In a fork child, with the copy of the record that this thread had in the parent, or NULL.
static void thread_begin_after_fork(struct agent_thread *inherited, bool agent_runs)
{
    struct unwind_range stack = {0};
    if (inherited) {
        stack = (struct unwind_range){inherited->shared.stack_low, inherited->shared.stack_high};
        // A child that goes unrecorded may share its parent's descriptors.
        sampler_drop_inherited(inherited, agent_runs);
        // Its references would now lead into the child's arena.
        inherited->shared.intervals.bytes = 0;
    }
    struct thread_slot *slot = agent_runs ? thread_reserve(&(struct thread_origin){0}) : NULL;
    if (slot)
        begin(slot, stack);
    masks_after_fork();
}

static void end(struct thread_slot *slot)
{
    struct agent_thread *self = &slot->thread;
    struct arena_thread *shared = &self->shared;
    if (slot->is_brief) {
        usage_end_brief(&slot->meter, shared, sampler_kernel_ticks_ns(self));
    } else {
        actions_check_handler();
        usage_read(shared->tid, &shared->last_usage, shared->name);
        shared->ended = agent_now();
    }
    thread_set_aside();
    ledger_thread_end(self);
    bool stays = lane_is_wanted(slot);
    if (stays)
        sampler_vacate(self);
    else
        sampler_end(self);
    signal_stack_end();
    charge_setup(shared, shared->ended, agent_now());
    if (stays)
        lane_vacate(slot);
    else
        shared->use = THREAD_ENDED;
}

// Other keys' destructors are still the program's work, so this one waits for the last round.
static void on_thread_exit(void *round)
{
    if ((uintptr_t)round < PTHREAD_DESTRUCTOR_ITERATIONS) {
        pthread_setspecific(ending_key, (char *)round + 1);
        return;
    }
    if (agent_thread && agent_runs_here())
        end((struct thread_slot *)agent_thread);
    else
        signal_stack_end();
}

// It includes the threads that the agent has not seen, and any program that ran before an exec.
static uint64_t process_user_ns(void)
{
    struct rusage usage = {0};
    KERNEL(getrusage, RUSAGE_SELF, &usage);
    return (uint64_t)usage.ru_utime.tv_sec * 1000000000 + (uint64_t)usage.ru_utime.tv_usec * 1000;
}

// Once, when the agent starts.
static bool threads_prepare(void)
{
    first_user_ns = process_user_ns();
    return pthread_key_create(&ending_key, on_thread_exit) == 0;
}

void threads_note_last_usage(void)
{
    agent.process->user_ns = process_user_ns() - first_user_ns;
    actions_check_handler();
    if (agent_thread && agent.session->kernel_is_unsampled)
        sampler_report_kernel_time(agent_thread);
    if (agent_thread && agent.session->event_count > 0)
        sampler_book_events(agent_thread, &agent_thread->ledger.member.region->shared);
    struct arena_thread *thread = agent_record(agent.process->threads);
    for (; thread; thread = agent_record(thread->next))
        if (thread->use == THREAD_LIVE)
            usage_read(thread->tid, &thread->last_usage, thread->name);
}

// Forking. The arena is shared memory, so a child would go on writing to its parent's records. The
// forking thread therefore turns its hooks off and copies the arena first. The child maps that copy
// in place of the original, and then joins the session as a new process.

static __thread struct {
    struct agent_thread *record;
    struct arena copy;
    bool under_way, was_blocked;
} forking;

// A signal would make a slow fork start over. Hooks are off meanwhile, since other libraries' fork
// handlers may run in the child while it still shares the parent's arena.
static void before_fork(void)
{
    forking.under_way = true;
    forking.was_blocked = kernel_mask(SIG_BLOCK, SAMPLE_SIGNAL_BIT) & SAMPLE_SIGNAL_BIT;
    forking.record = thread_set_aside();
    forking.copy = forking.record ? session_copy_arena() : (struct arena){0};
    descriptors_await_release();
}

static void finish(void)
{
    forking.under_way = false;
    if (!forking.was_blocked)
        kernel_mask(SIG_UNBLOCK, SAMPLE_SIGNAL_BIT);
}

static void in_parent(void)
{
    KERNEL(munmap, forking.copy.base, forking.copy.size);
    thread_take_back(forking.record);
    finish();
}

// In a fork child: moves to an arena of its own. False if the agent steps aside there.
static bool agent_restart_after_fork(bool wanted)
{
    if (!wanted || stage != RUNNING || !session_join(true)) {
        stage = ASIDE;
        return false;
    }
    first_user_ns = 0;
    registry_reset_after_fork();
    lanes_reset_after_fork();
    ledger_reset_after_fork();
    contexts_reset_after_fork();
    python_start();
    return true;
}

static void leave_parent(bool recorded)
{
    int saved_errno = errno;
    uint64_t cpu_before = cpu_clock_read(0, CPU_EXACT);
    finish();
    descriptors_reset_after_fork();
    session_leave_parent(forking.copy);
    bool agent_runs = agent_restart_after_fork(recorded);
    start_cpu_ns = cpu_clock_read(0, CPU_EXACT) - cpu_before;
    thread_begin_after_fork(forking.record, agent_runs);
    errno = saved_errno;
}

static void in_child(void)
{
    leave_parent(true);
}

static bool fork_watch(void)
{
    return pthread_atfork(before_fork, in_parent, in_child) == 0;
}

pid_t fork_without_handlers(pid_t (*make_child)(void *), void *argument, bool recorded)
{
    // In a static program, fork itself calls the wrapper of _Fork.
    if (forking.under_way)
        return make_child(argument);
    before_fork();
    pid_t child = make_child(argument);
    if (child == 0)
        leave_parent(recorded);
    else
        in_parent();
    return child;
}

// An agent that was linked into the program sees calls that a preloaded one cannot, so the
// preloaded one steps aside.
static bool program_has_another_agent(void)
{
    const struct loaded_file *program = finder_program();
    bool is_this_one = (uintptr_t)&stage >= program->start && (uintptr_t)&stage < program->end;
    return !is_this_one && notes_find(program, AGENT_NOTE_OWNER, AGENT_NOTE_TYPE).bytes;
}

static bool start(void)
{
    uint64_t cpu_before = cpu_clock_read(0, CPU_EXACT);
    libc_find_all();
    if (!session_find())
        return false;
    finder_refresh();
    if (program_has_another_agent() || !threads_prepare() || !fork_watch() || !session_join(false))
        return false;
    copies_prepare();
    python_start();
    actions_install_handler();
    start_cpu_ns = cpu_clock_read(0, CPU_EXACT) - cpu_before;
    return true;
}

bool agent_start(void)
{
    // There is no environment yet when a sanitizer's runtime calls a wrapper.
    int expected = UNSTARTED;
    if (stage == UNSTARTED && environ &&
        atomic_compare_exchange_strong(&stage, &expected, STARTING)) {
        int saved_errno = errno;
        stage = start() ? RUNNING : ASIDE;
        errno = saved_errno;
    }
    return stage == RUNNING;
}

// This child was forked where no wrapper saw it, so its hooks have been writing to its parent's
// records.
static void leave_unseen_child(void)
{
    if (thread_set_aside())
        agent_count_trouble(TROUBLE_UNSEEN_CHILD);
}

bool agent_runs_here(void)
{
    if (stage != RUNNING)
        return false;
    if (session_has_this_process())
        return true;
    if (session_is_inherited())
        leave_unseen_child();
    return false;
}

__attribute__((constructor)) static void on_load(void)
{
    thread_self();
}
