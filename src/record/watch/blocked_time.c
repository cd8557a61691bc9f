#include "record/watch/blocked_time.h"

#include "protocol/observe.h"
#include "record/watch/references.h"

// The scheduler's figures lag for a thread that is running or queued, which makes too much time
// look blocked. The least of a few polls is close.
enum { POLLS_AFTER_BLOCK = 3 };

enum {
    POLLS_IN_LONG_BLOCK = 5, // Such a block is never missed, so it stands for itself alone.
    POLLS_AFTER_SERIES = 32,
    MISS_SCORE = 32, // A block that follows no miss takes 1 off.
    FREQUENT_MISSES = 2 * MISS_SCORE,
    MOST_MISSES = 4 * MISS_SCORE,
    // A stand-in makes up this part of the difference from the kernel's total,
    CORRECTION = 16,
    // and may run ahead of that total by this part of it.
    OVERDRAFT = 40,
};

static int64_t unexplained_ns(const struct watched_process *process,
                              const struct watched_thread *thread)
{
    const struct thread_usage *usage = &thread->usage;
    uint64_t lifetime =
        run_clock_ns(process->context->clock, thread->began + thread->lane.vacant, usage->time);
    return (int64_t)(lifetime - LESSER(usage->cpu_ns + usage->queued_ns, lifetime));
}

static void settle(struct watched_process *process, struct watched_thread *thread, int64_t up_to_ns)
{
    struct blocked_account *account = &thread->blocked;
    if (up_to_ns <= account->settled_ns)
        return;
    struct record record = record_about(RECORD_SAMPLE, process, thread);
    record.sample = account->sample;
    record.sample.weight = (uint64_t)(up_to_ns - account->settled_ns);
    record.frames = account->frames.items;
    record.frame_count = (uint32_t)account->frames.count;
    account->settled_ns = up_to_ns;
    if (!process->context->paused)
        stream_emit(process->context->stream, &record);
}

void blocked_time_end_block(struct watched_process *process, struct watched_thread *thread)
{
    struct blocked_account *account = &thread->blocked;
    if (account->polls_left > 0)
        settle(process, thread, LESSER(account->block_end_ns, unexplained_ns(process, thread)));
    account->polls_left = 0;
}

// Scores a miss if the thread has been on a CPU more than once since the last block that was seen.
static void begin_block(struct watched_process *process, struct watched_thread *thread)
{
    struct blocked_account *account = &thread->blocked;
    bool stands_in = account->misses >= FREQUENT_MISSES;
    // If the last poll found another block, the two share the time in between.
    if (account->polls_in_block > 0)
        account->block_end_ns = account->settled_ns / 2 + unexplained_ns(process, thread) / 2;
    if (!(stands_in && account->stands_in))
        blocked_time_end_block(process, thread);
    account->misses += thread->times.slices > account->slices + 1 ? MISS_SCORE : -1;
    account->misses = LESSER(GREATER(account->misses, 0), MOST_MISSES);
    account->stands_in = stands_in;
    account->slices = thread->times.slices;
    account->polls_in_block = 0;
}

// How much of the thread's blocked time is accounted for, with the sighting just made.
static int64_t due_ns(const struct watched_process *process, const struct watched_thread *thread)
{
    const struct blocked_account *account = &thread->blocked;
    int64_t total = unexplained_ns(process, thread);
    if (!account->stands_in)
        return total;
    int64_t gap =
        (int64_t)run_clock_ns(process->context->clock, account->polled_at, thread->usage.time);
    int64_t due = account->settled_ns + gap;
    return LESSER(due + (total - due) / CORRECTION, total + total / OVERDRAFT);
}

// False if the thread has woken.
static bool take_stack(struct watched_process *process, struct watched_thread *thread)
{
    struct remote_stack stack;
    enum remote_outcome outcome = REMOTE_FORBIDDEN;
    if (!process->stacks_forbidden)
        outcome = remote_blocked_stack(process->remote, thread->files.tid, &stack);
    if (outcome == REMOTE_NOT_BLOCKED)
        return false;
    if (outcome == REMOTE_FORBIDDEN && !process->stacks_forbidden) {
        process->stacks_forbidden = true;
        stream_warn(process->context->stream, process->number, WARNING_BLOCKED_STACKS_FORBIDDEN,
                    "the kernel does not let ompscope look into the process, so blocked time has "
                    "no stacks; kernel.yama.ptrace_scope should be 0 or 1");
    }
    struct blocked_account *account = &thread->blocked;
    begin_block(process, thread);
    account->frames.count = 0;
    for (uint32_t at = 0; outcome == REMOTE_TAKEN && at < stack.count; at++)
        VECTOR_PUSH(&account->frames, stack.frames[at]);
    account->sample.complete = outcome == REMOTE_TAKEN && stack.complete;
    return true;
}

static bool sight(struct watched_process *process, struct watched_thread *thread)
{
    struct blocked_account *account = &thread->blocked;
    bool same_block = account->polls_in_block > 0 && account->slices != 0 &&
                      account->slices == thread->times.slices;
    if (!same_block && !take_stack(process, thread))
        return false;
    account->sample.kind = SAMPLE_BLOCKED;
    account->sample.time = thread->usage.time;
    observe_thread(&process->arena, thread->shared, &account->sample);
    references_report_team(process, account->sample.instance.team);
    account->polls_in_block = LESSER(account->polls_in_block + 1, POLLS_IN_LONG_BLOCK);
    account->stands_in &= account->polls_in_block < POLLS_IN_LONG_BLOCK;
    settle(process, thread, due_ns(process, thread));
    account->polls_left = account->stands_in ? POLLS_AFTER_SERIES : POLLS_AFTER_BLOCK;
    account->polls_since_block = 0;
    account->block_end_ns = INT64_MAX;
    account->reviewed_switches = -1;
    bool matters = untrusted_flag(&thread->shared->in_team) || thread->serial == 1;
    bool at_work = matters && account->sample.state == STATE_WORK;
    process->context->work_asleep |= at_work;
    process->context->work_blocked |= at_work && !same_block;
    return true;
}

static void find_awake(struct watched_process *process, struct watched_thread *thread)
{
    struct blocked_account *account = &thread->blocked;
    account->polls_in_block = 0;
    if (account->misses > 0 && ++account->polls_since_block >= POLLS_AFTER_SERIES)
        account->misses = 0;
    if (account->polls_left == 0)
        return;
    account->block_end_ns = LESSER(account->block_end_ns, unexplained_ns(process, thread));
    if (account->polls_left == 1)
        blocked_time_end_block(process, thread);
    else
        account->polls_left--;
}

void blocked_time_poll(struct watched_process *process, struct watched_thread *thread)
{
    if (!thread->times.blocked || !sight(process, thread))
        find_awake(process, thread);
    thread->blocked.polled_at = thread->usage.time;
}

void blocked_time_review(struct watched_process *process, struct watched_thread *thread)
{
    struct blocked_account *account = &thread->blocked;
    int64_t unexplained = unexplained_ns(process, thread);
    int64_t switches = thread->details.voluntary_switches;
    if (switches >= 0 && switches == account->reviewed_switches && account->polls_left == 0)
        account->settled_ns += unexplained - account->reviewed_ns;
    account->reviewed_ns = unexplained;
    account->reviewed_switches = thread->times.blocked ? -1 : switches;
}
