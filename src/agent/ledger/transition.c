#include "agent/ledger/transition.h"

#include "agent/sampling/sampler.h"
#include "protocol/ring.h"

#include <sys/resource.h>

struct ledger_scale ledger_scale;

// Less than this is the two clocks' jitter, or an interrupt.
enum { LEAST_OFF_CPU_NS = 10000 };

struct absence {
    uint64_t ticks;
    uint8_t switches;
};

static uint8_t switches_since_last_asked(struct thread_ledger *ledger)
{
    struct rusage usage;
    if (getrusage(RUSAGE_THREAD, &usage) != 0)
        return 0;
    uint8_t switches =
        ((uint64_t)usage.ru_nvcsw != ledger->voluntary_switches ? SWITCHED_VOLUNTARILY : 0) |
        ((uint64_t)usage.ru_nivcsw != ledger->forced_switches ? SWITCHED_BY_FORCE : 0);
    ledger->voluntary_switches = (uint64_t)usage.ru_nvcsw;
    ledger->forced_switches = (uint64_t)usage.ru_nivcsw;
    return switches;
}

// Returns the nanoseconds spent off the CPU since the last reading.
static uint64_t read_clocks(struct agent_thread *self, uint64_t now)
{
    struct arena_position *position = &self->shared.position;
    // In this order, since reading the CPU clock is a system call that may end in a preemption.
    uint64_t wall = clock_nanoseconds(CLOCK_MONOTONIC_RAW);
    uint64_t cpu = clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    uint64_t passed = wall - self->ledger.wall_checked_ns, ran = cpu - position->cpu_checked_ns;
    self->ledger.wall_checked_ns = wall;
    self->ledger.suspended_checked = agent.session->stopwatch.suspended;
    position->cpu_checked_ns = cpu;
    position->cpu_checked_at = now;
    return passed > ran ? passed - ran : 0;
}

// How long the thread was off its CPU between the last transition and `now`.
static struct absence measure_absence(struct agent_thread *self, uint64_t now)
{
    // The clock costs a system call, and is only worth it if the kernel has switched threads.
    uint64_t mark = sampler_switch_mark(self);
    if (mark && mark == self->ledger.switch_mark)
        return (struct absence){0};
    self->ledger.switch_mark = mark;
    uint64_t ticks_passed = now - self->shared.position.cpu_checked_at;
    uint64_t wall_before = self->ledger.wall_checked_ns;
    uint64_t suspended_before = self->ledger.suspended_checked;
    uint64_t off_ns = read_clocks(self, now);
    if (off_ns < LEAST_OFF_CPU_NS)
        return (struct absence){0};
    // The kernel's wall clock goes on during a suspension, which is no absence.
    uint64_t suspended = self->ledger.suspended_checked - suspended_before;
    uint64_t ticks_per_65536_ns = ((ticks_passed + suspended) << 6) /
                                  GREATER((self->ledger.wall_checked_ns - wall_before) >> 10, 1);
    struct absence absence = {(off_ns >> 6) * ticks_per_65536_ns >> 10,
                              switches_since_last_asked(&self->ledger)};
    absence.ticks -= LESSER(absence.ticks, suspended);
    if (!(absence.switches & SWITCHED_VOLUNTARILY)) {
        self->ledger.preempted_at = now;
        return absence;
    }
    // The short waits since the last reading explain a sleep better than this interval does.
    absence.ticks -= LESSER(absence.ticks, self->ledger.not_work);
    if (absence.ticks > 0)
        self->ledger.slept_at = now;
    return absence;
}

static void find_next_snapshot(struct thread_ledger *ledger, uint64_t now)
{
    const struct snapshot_grid *grid = &agent.session->snapshots;
    unsigned level = snapshot_level(grid, now);
    ledger->next_snapshot = snapshot_time(grid, level, snapshot_first_from(grid, level, now));
}

static void book_and_report(struct agent_thread *self, const struct late_interval *late,
                            struct absence absence)
{
    ledger_relabel(self, late->place);
    bool in_snapshots = late->until > self->ledger.next_snapshot;
    if (in_snapshots || absence.ticks > 0) {
        struct arena_state_interval interval = {.from = self->shared.position.since,
                                                .to = late->until,
                                                .off_cpu = absence.ticks,
                                                .cell = late->place.cell->ref,
                                                .team = late->team,
                                                .state = late->place.state,
                                                .switches = absence.ticks ? absence.switches : 0};
        ring_write(&agent.arena, &self->shared.intervals, &interval, sizeof interval, NULL, 0);
        if (interval.state == STATE_WORK)
            self->ledger.member.segment.is_observed = true;
    }
    if (in_snapshots)
        find_next_snapshot(&self->ledger, late->until);
    ledger_book(self, late->until);
}

// Which of the intervals a tick fell into is not known, so the likeliest takes it.
static void follow_tick(struct agent_thread *self, const struct late_interval *intervals, int count)
{
    uint64_t from = self->shared.position.since, longest = 0;
    for (int at = 0; at < count; from = intervals[at++].until) {
        if (intervals[at].until - from < longest)
            continue;
        longest = intervals[at].until - from;
        ledger_relabel(self, intervals[at].place);
    }
    sampler_report_kernel_time(self);
}

uint64_t ledger_book_late(struct agent_thread *self, struct late_interval *intervals, int count)
{
    // Times read on other CPUs may be slightly out of order.
    uint64_t since = self->shared.position.since, now = since;
    for (int at = 0; at < count; at++)
        now = intervals[at].until = GREATER(intervals[at].until, now);

    if (UNLIKELY(ledger_scale.follows_ticks) && sampler_expects_tick(self, now))
        follow_tick(self, intervals, count);

    bool is_long = now - since >= ledger_scale.long_interval;
    struct absence absence = is_long ? measure_absence(self, now) : (struct absence){0};
    // A waiting thread spins first and sleeps afterwards, so its absence is placed last.
    uint64_t left_at = now - LESSER(absence.ticks, now - since);
    for (int at = 0; at < count; at++) {
        uint64_t from = GREATER(self->shared.position.since, left_at);
        absence.ticks = intervals[at].until > from ? intervals[at].until - from : 0;
        book_and_report(self, &intervals[at], absence);
    }
    if (is_long)
        self->ledger.not_work = 0;
    self->ledger.reported_at = now;
    return absence.switches & SWITCHED_VOLUNTARILY ? 0 : now - left_at;
}

void ledger_book_noteworthy(struct agent_thread *self, uint64_t until)
{
    struct late_interval interval = {ledger_target(self), until,
                                     self->shared.position.instance.team};
    ledger_book_late(self, &interval, 1);
}

void ledger_start_clocks(struct agent_thread *self)
{
    read_clocks(self, agent_now());
    switches_since_last_asked(&self->ledger);
    find_next_snapshot(&self->ledger, self->shared.position.since);
}

void ledger_start_clocks_from(struct agent_thread *self, const struct arena_usage *usage)
{
    struct thread_ledger *ledger = &self->ledger;
    struct arena_position *position = &self->shared.position;
    ledger->wall_checked_ns = clock_nanoseconds(CLOCK_MONOTONIC_RAW);
    ledger->suspended_checked = agent.session->stopwatch.suspended;
    ledger->voluntary_switches = usage->voluntary_switches;
    ledger->forced_switches = usage->forced_switches;
    position->cpu_checked_ns = usage->cpu_ns;
    position->cpu_checked_at = position->since;
    find_next_snapshot(ledger, position->since);
}
