#include "simulation.h"

#include "agent/ledger/lifecycle.h"
#include "agent/sampling/sampler.h"
#include "protocol/ring.h"

#include <string.h>
#include <sys/resource.h>

enum { ARENA_BYTES = 4 << 20, SECOND = 1000 * MILLISECOND };

struct agent agent;
__thread struct agent_thread *agent_thread;
_Atomic uint32_t modules_generation;

static CACHE_ALIGNED char arena[ARENA_BYTES];
static struct session session;
static struct simulated_process {
    size_t used;
    bool takes_samples;
    uint64_t now, clock_read, slept, sleeps, to_signal;
} simulated;

// The linker sends the ledger's calls of libc to these two.
int __wrap_clock_gettime(clockid_t clock, struct timespec *ret);
int __wrap_getrusage(int who, struct rusage *ret);

int __wrap_clock_gettime(clockid_t clock, struct timespec *ret)
{
    uint64_t time = simulated.now - (clock == CLOCK_THREAD_CPUTIME_ID ? simulated.slept : 0);
    *ret = (struct timespec){(time_t)(time / SECOND), (long)(time % SECOND)};
    if (clock == CLOCK_MONOTONIC)
        simulated.now += simulated.clock_read;
    return 0;
}

int __wrap_getrusage(int who, struct rusage *ret)
{
    assert_int_equal(who, RUSAGE_THREAD);
    *ret = (struct rusage){.ru_nvcsw = (long)simulated.sleeps};
    return 0;
}

void *agent_allocate(size_t size)
{
    size = (size + 63) & ~(size_t)63;
    assert_true(simulated.used + size <= ARENA_BYTES);
    simulated.used += size;
    return memset(arena + simulated.used - size, 0, size);
}

// The simulation has no labels, troubles, modules, rings or sampler.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)
arena_ref agent_copy_string(const char *text)
{
    return 0;
}

void agent_count_trouble(enum agent_trouble trouble)
{
    fail();
}

code_ref modules_code_ref(const void *address)
{
    return (uintptr_t)address;
}

bool ring_write(const struct arena *owner, struct arena_ring *ring, const void *head,
                size_t head_size, const void *tail, size_t tail_size)
{
    return true;
}

uint64_t sampler_switch_mark(const struct agent_thread *self)
{
    return 0;
}

void sampler_report_opener(struct agent_thread *self, const struct arena_sample *record)
{
}

bool sampler_expects_tick(const struct agent_thread *self, uint64_t now)
{
    return false;
}

void sampler_report_kernel_time(struct agent_thread *self)
{
}

void sampler_book_events(struct agent_thread *self, struct arena_site_counters *cell)
{
}
// NOLINTEND(misc-unused-parameters)
#pragma GCC diagnostic pop

void simulation_begin(uint64_t clock_read)
{
    simulated = (struct simulated_process){
        .now = SECOND, .clock_read = clock_read, .to_signal = SIGNAL_PERIOD};
    memset(&session, 0, sizeof session);
    session.ticks_per_second = SECOND;
    session.stopwatch.step = UINT64_MAX;
    session.snapshots = (struct snapshot_grid){SECOND, 250 * MICROSECOND};
    agent = (struct agent){.session = &session,
                           .arena = {.base = arena, .size = ARENA_BYTES},
                           .process = agent_allocate(sizeof *agent.process),
                           .tick_source = TICKS_MONOTONIC};
    ledger_reset_after_fork();
}

void simulation_take_samples(void)
{
    simulated.takes_samples = true;
}

struct agent_thread *simulation_add_thread(bool pool_thread)
{
    struct agent_thread *thread = agent_allocate(sizeof *thread);
    thread->shared.began = simulated.now;
    ledger_prepare(thread);
    assert_true(ledger_thread_begin(thread, pool_thread));
    thread->shared.use = THREAD_LIVE;
    thread->shared.next = agent.process->threads;
    agent.process->threads = agent_ref(thread);
    return thread;
}

uint64_t simulation_time_in(const struct agent_thread *thread, enum thread_state state)
{
    uint64_t ticks = 0;
    const struct arena_site_counters *cell = agent_record(thread->shared.cells);
    for (; cell; cell = agent_record(cell->next)) {
        assert_true(cell->time[state] <= simulated.now - thread->shared.began);
        ticks += cell->time[state];
    }
    return ticks;
}

void simulation_end_thread(struct agent_thread *thread)
{
    thread->shared.ended = simulated.now;
    ledger_thread_end(thread);
    uint64_t booked = 0;
    for (int state = 0; state < STATE_COUNT; state++)
        booked += simulation_time_in(thread, state);
    assert_int_equal(booked, thread->shared.ended - thread->shared.began);
}

uint64_t simulation_now(void)
{
    return simulated.now;
}

void simulation_compute(struct agent_thread *thread, uint64_t ticks)
{
    simulation_compute_in(thread, CODE_PROGRAM, ticks);
}

void simulation_compute_in(struct agent_thread *thread, enum code_owner owner, uint64_t ticks)
{
    while (ticks >= simulated.to_signal) {
        simulated.now += simulated.to_signal;
        ticks -= simulated.to_signal;
        simulated.to_signal = SIGNAL_PERIOD;
        if (thread && simulated.takes_samples)
            ledger_on_sample(thread, owner, SIGNAL_PERIOD, simulated.now);
        if (thread)
            ledger_on_signal(thread);
    }
    simulated.now += ticks;
    simulated.to_signal -= ticks;
}

void simulation_sleep(uint64_t ticks)
{
    simulated.now += ticks;
    simulated.slept += ticks;
    simulated.sleeps++;
}

struct site_counters *simulation_site(struct agent_thread *thread, enum site_kind kind, int number)
{
    static const char code[256];
    return cell_of_call(thread, kind, &code[number + 1]);
}
