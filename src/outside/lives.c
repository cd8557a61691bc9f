#include "outside/lives.h"

#include "outside/accounts.h"
#include "outside/samples.h"

bool lives_in_team(const struct sampled_process *process, const struct sampled_thread *thread)
{
    if (thread->opens || thread_is_worker(process, thread))
        return true;
    if (process->first_opener != NO_THREAD)
        return false;
    // No region has been seen, but there may be a pool, and the first thread usually owns it.
    return thread->in_runtime || (thread->tid == process->record.pid && process->has_pool);
}

static int64_t growth(int64_t first, int64_t now)
{
    return first < 0 || now < first ? -1 : now - first;
}

static struct thread_usage usage_of(const struct sampled_thread *thread)
{
    const struct task_times *first = &thread->first_times, *now = &thread->times;
    const struct task_details *before = &thread->first_details, *after = &thread->details;
    return (struct thread_usage){
        .time = thread->until,
        .cpu_ns = now->cpu_ns - first->cpu_ns,
        .kernel_ns = now->kernel_ns - first->kernel_ns,
        .queued_ns = now->queued_ns - first->queued_ns,
        .voluntary_switches = growth(before->voluntary_switches, after->voluntary_switches),
        .forced_switches = growth(before->forced_switches, after->forced_switches),
        .migrations = growth(before->migrations, after->migrations)};
}

static void send_thread(const struct sampled_process *process, const struct sampled_thread *thread)
{
    struct record record = thread_record_of(RECORD_THREAD, process, thread);
    record.strings[0] = thread->times.name;
    record.strings[1] = thread->details.affinity;
    record.thread_info = (struct thread_record){.position = {.since = thread->until,
                                                             .cell = ref_at(SERIAL_CELL),
                                                             .serial_cell = ref_at(SERIAL_CELL),
                                                             .state = STATE_OTHER},
                                                .usage = usage_of(thread),
                                                .began = thread->began,
                                                .ended = thread->until,
                                                .tid = thread->tid,
                                                .trigger = thread->trigger,
                                                .in_team = lives_in_team(process, thread)};
    stream_emit(process->log->stream, &record);
}

static void send_sched_interval(const struct sampled_process *process,
                                struct sampled_thread *thread)
{
    struct thread_usage usage = usage_of(thread);
    struct sched_interval_record *sent = &thread->reported;
    if (usage.time <= sent->to)
        return;
    struct record record = thread_record_of(RECORD_SCHED_INTERVAL, process, thread);
    record.sched = (struct sched_interval_record){sent->to, usage.time, usage.cpu_ns - sent->cpu_ns,
                                                  usage.queued_ns - sent->queued_ns};
    stream_emit(process->log->stream, &record);
    *sent =
        (struct sched_interval_record){thread->began, usage.time, usage.cpu_ns, usage.queued_ns};
}

static void read_details(const struct sampled_process *process, struct sampled_thread *thread)
{
    struct task_files files;
    task_files_init(&files, process->record.pid, thread->tid);
    task_read_details(&files, &thread->details);
    task_files_deinit(&files);
}

void lives_meet(const struct sampled_process *process, struct sampled_thread *thread,
                const struct trace_event *event)
{
    thread->tid = event->tid;
    thread->details = TASK_DETAILS_UNKNOWN;
    read_details(process, thread);
    // A thread that was there before the run has a past that is no part of it.
    if (process->attached && !process->had_round) {
        thread->first_times = event->times;
        thread->first_details = thread->details;
    }
    thread->times = thread->first_times;
    thread->last_cpu_ns = event->times.cpu_ns;
    accounts_open(thread);
}

void lives_extend(struct sampled_process *process, struct sampled_thread *thread,
                  const struct trace_event *event, uint64_t from)
{

    thread->trigger = event->trigger;
    if (!thread->announced) {
        thread->began = thread->until = thread->reported.to = from;
        send_thread(process, thread);
    }
    if (!thread->announced || thread->ended)
        VECTOR_PUSH(&process->live, POSITION_IN(&process->threads, thread));
    thread->announced = true;
    thread->ended = false;
    thread->until = process->until;
}

static void report(struct sampled_process *process, struct sampled_thread *thread, bool all)
{
    samples_flush(process, thread);
    send_sched_interval(process, thread);
    accounts_report(process, thread, all);
    send_thread(process, thread);
}

void lives_end_missing(struct sampled_process *process)
{
    size_t kept = 0;
    VECTOR_EACH (live, &process->live) {
        struct sampled_thread *thread = &process->threads.items[*live];
        if (thread->until == process->until) {
            process->live.items[kept++] = *live;
            continue;
        }
        thread->ended = true;
        thread->region = NO_REGION;
        report(process, thread, false);
        vector_deinit(&thread->blocked_frames);
    }
    process->live.count = kept;
}

void lives_report(struct sampled_process *process, bool final)
{
    VECTOR_EACH (thread, &process->threads) {
        if (thread->tid && !thread->ended)
            read_details(process, thread);
        if (thread->announced && (final || !thread->ended))
            report(process, thread, final);
    }
}
