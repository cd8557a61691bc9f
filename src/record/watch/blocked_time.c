#include "record/watch/blocked_time.h"

#include "host/remote/process.h"
#include "protocol/observe.h"
#include "record/watch/references.h"

#include <math.h>

// The ends of blocks may run ahead of the kernel's total by one part in this many, which later
// reviews take back. Cutting them at every review would favour short blocks.
enum { OVERDRAFT_SHARE = 40 };
// Blocks that no poll has seen call for more polls if they take one part in this many of the time.
enum { NOTEWORTHY_SHARE = 16 };

static int64_t unexplained_ns(const struct watched_process *process,
                              const struct watched_thread *thread)
{
    const struct thread_usage *usage = &thread->usage;
    uint64_t lifetime =
        run_clock_ns(process->context->clock, thread->began + thread->lane.vacant, usage->time);
    return (int64_t)(lifetime - LESSER(usage->cpu_ns + usage->queued_ns, lifetime));
}

static uint64_t ns_since_last_poll(const struct watched_process *process,
                                   const struct watched_thread *thread)
{
    return run_clock_ns(process->context->clock, GREATER(thread->blocked.polled_at, thread->began),
                        thread->usage.time);
}

static void send(struct watched_process *process, struct watched_thread *thread,
                 const struct sighting *sighting, uint64_t weight_ns)
{
    thread->blocked.settled_ns += (int64_t)weight_ns;
    if (weight_ns == 0 || sighting->paused)
        return;
    struct record record = record_about(RECORD_SAMPLE, process, thread);
    record.sample = sighting->sample;
    record.sample.weight = weight_ns;
    record.frames = sighting->frames.items;
    record.frame_count = (uint32_t)sighting->frames.count;
    stream_emit(process->context->stream, &record);
}

// Keeps a copy of the latest sighting until the next review.
static void hold_back(struct blocked_account *account, enum sighting_kind kind, uint64_t weight_ns)
{
    struct sighting *held = VECTOR_ADD(&account->held);
    *held = (struct sighting){
        .sample = account->latest.sample, .paused = account->latest.paused, .kind = kind};
    held->sample.weight = weight_ns;
    VECTOR_EACH (frame, &account->latest.frames)
        VECTOR_PUSH(&held->frames, *frame);
}

// The block that was last seen, if any, has ended within the last `gap_ns`.
static void end_block(struct blocked_account *account, uint64_t gap_ns)
{
    if (account->polls_in_block == 1)
        hold_back(account, SIGHTING_OF_SHORT_BLOCK, (account->gap_before_block_ns + gap_ns) / 2);
    else if (account->polls_in_block > 1)
        hold_back(account, SIGHTING_OF_END, gap_ns / 2);
    account->polls_in_block = 0;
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
    struct sighting *latest = &thread->blocked.latest;
    latest->frames.count = 0;
    for (uint32_t at = 0; outcome == REMOTE_TAKEN && at < stack.count; at++)
        VECTOR_PUSH(&latest->frames, stack.frames[at]);
    latest->sample.complete = outcome == REMOTE_TAKEN && stack.complete;
    return true;
}

static void observe(struct watched_process *process, struct watched_thread *thread)
{
    struct sighting *latest = &thread->blocked.latest;
    latest->paused = process->context->paused;
    latest->sample.kind = SAMPLE_BLOCKED;
    latest->sample.time = thread->usage.time;
    observe_thread(&process->arena, thread->shared, &latest->sample);
    references_report_team(process, latest->sample.instance.team);
    thread->blocked.polls_in_block++;
}

static void note_block(struct watched_process *process, const struct watched_thread *thread,
                       enum thread_state state)
{
    bool matters = untrusted_flag(&thread->shared->in_team) || thread->serial == 1;
    process->context->new_blocks += matters && state == STATE_WORK;
}

static void begin_block(struct watched_process *process, struct watched_thread *thread,
                        uint64_t gap_ns)
{
    struct blocked_account *account = &thread->blocked;
    account->slices = thread->times.slices;
    account->gap_before_block_ns = gap_ns;
    observe(process, thread);
    note_block(process, thread, account->latest.sample.state);
}

void blocked_time_poll(struct watched_process *process, struct watched_thread *thread)
{
    struct blocked_account *account = &thread->blocked;
    uint64_t gap_ns = ns_since_last_poll(process, thread);
    account->polled_at = thread->usage.time;
    bool has_not_run = thread->times.slices != 0 && thread->times.slices == account->slices;
    if (thread->times.blocked && account->polls_in_block > 0 && has_not_run) {
        if (account->polls_in_block == 1)
            hold_back(account, SIGHTING_OF_END, account->gap_before_block_ns / 2);
        observe(process, thread);
        send(process, thread, &account->latest, gap_ns);
        return;
    }
    end_block(account, gap_ns);
    if (thread->times.blocked && take_stack(process, thread))
        begin_block(process, thread, gap_ns);
}

// `blocks` is how often the thread has blocked since the last review.
static void share_out(struct watched_process *process, struct watched_thread *thread,
                      double rest_ns, int64_t blocks)
{
    struct blocked_account *account = &thread->blocked;
    double ends_ns = 0, short_ns = 0;
    VECTOR_EACH (held, &account->held)
        *(held->kind == SIGHTING_OF_END ? &ends_ns : &short_ns) += (double)held->sample.weight;
    // If no block has passed unseen, the ends are all that is left, and each may fill its gap.
    bool only_ends = short_ns == 0 && blocks <= (int64_t)account->held.count;
    double overdraft_ns = (double)account->settled_ns / OVERDRAFT_SHARE;
    double for_ends_ns =
        fmax(only_ends ? fmin(2 * ends_ns, rest_ns) : fmin(ends_ns, rest_ns + overdraft_ns), 0);
    double for_short_ns = fmax(rest_ns - for_ends_ns, 0);
    VECTOR_EACH (held, &account->held) {
        double scale = held->kind == SIGHTING_OF_END ? for_ends_ns / GREATER(ends_ns, 1)
                                                     : for_short_ns / GREATER(short_ns, 1);
        send(process, thread, held, (uint64_t)((double)held->sample.weight * scale));
        vector_deinit(&held->frames);
    }
    account->held.count = 0;
}

void blocked_time_review(struct watched_process *process, struct watched_thread *thread)
{
    struct blocked_account *account = &thread->blocked;
    int64_t total_ns = unexplained_ns(process, thread);
    int64_t switches = thread->usage.voluntary_switches;
    int64_t blocks = switches - account->reviewed_switches;
    // What the scheduler cannot explain of a thread that never blocked, a hypervisor took.
    if (switches >= 0 && blocks == 0 && account->was_awake)
        account->settled_ns += total_ns - account->reviewed_ns;
    // Rare polls can miss short blocks for a long time, and would then misjudge the first long one.
    const struct arena_position *position = &thread->shared->position;
    uint64_t passed_ns =
        run_clock_ns(process->context->clock, account->reviewed_at, thread->usage.time);
    if (blocks > 0 && position->since < account->reviewed_at &&
        total_ns - account->reviewed_ns > (int64_t)(passed_ns / NOTEWORTHY_SHARE))
        note_block(process, thread, observe_state(position));
    // A block that has only just been found gets its share at the next review. So does any time
    // that no sighting takes now.
    int64_t reserved_ns =
        account->polls_in_block == 1 ? (int64_t)account->gap_before_block_ns / 2 : 0;
    share_out(process, thread, (double)(total_ns - account->settled_ns - reserved_ns), blocks);
    account->reviewed_at = thread->usage.time;
    account->reviewed_ns = total_ns;
    account->reviewed_switches = switches;
    account->was_awake = !thread->times.blocked;
}

void blocked_time_close(struct watched_process *process, struct watched_thread *thread)
{
    struct blocked_account *account = &thread->blocked;
    end_block(account, ns_since_last_poll(process, thread));
    account->was_awake = false;
    blocked_time_review(process, thread);
    vector_deinit(&account->held);
    vector_deinit(&account->latest.frames);
}
