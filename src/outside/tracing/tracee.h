// One traced thread: how it is made to stop for a sample, and how it is resumed so that the program
// notices nothing. A tracee owns its perf event and its files in /proc.
#pragma once

#include "outside/tracing/tracer.h"
#include "unwind/registers.h"

#include <stdbool.h>
#include <sys/types.h>
#include <sys/user.h>

struct tracee {
    uint32_t number;
    struct task_files files;
    struct task_times times;
    bool was_sampled; // Since the last round.
    bool yields;
    struct {
        uint64_t cpu_ns, voluntary_switches, forced_switches;
    } last_status;

    bool stack_is_current; // The recorder has the stack at which it is blocked.

    // A perf event stops it in user mode, where no system call can notice. Where that is refused,
    // or the thread blocks the signal, it is interrupted whenever a round finds it runnable.
    int event, last_event; // Descriptors; a signal may come after its event was closed.
    uint64_t period_ns;    // Of the event, until its next signal.
    bool perf_refused;
    uint64_t signal_open_cpu_ns; // Its CPU time when it was last seen to accept the signal.
    bool interrupted;            // It has been interrupted, and has yet to stop.
    uint64_t sampled_cpu_ns;
};

enum stop_cause { STOP_FOR_SAMPLE, STOP_FOR_SIGNAL, STOP_FOR_JOB_CONTROL, STOP_OTHER };

// Gives 0 or an errno value.
int tracee_seize(pid_t tid);
// Finds out whether it yields, and chooses the trigger that suits its present signal mask.
void tracee_read_status(struct tracee *tracee, const struct trace *trace);
// A constant period could stay in step with a loop of the program. Call it at each of its stops.
void tracee_vary_period(struct tracee *tracee, const struct trace *trace, uint64_t seed);
void tracee_close_event(struct tracee *tracee);
// TRIGGER_TIMER stands for interruption.
enum trigger tracee_trigger(const struct tracee *tracee, const struct trace *trace);
void tracee_interrupt(struct tracee *tracee);
uint16_t tracee_cpu(const struct tracee *tracee); // Where it last ran.
uint64_t tracee_period_ns(const struct trace *trace);

// These take the status of a stop, as waitpid gives it.
enum stop_cause tracee_stop_cause(struct tracee *tracee, int status);
bool tracee_registers(const struct tracee *tracee, struct unwind_registers *registers,
                      bool *in_system_call);
void tracee_resume(const struct tracee *tracee, enum stop_cause cause, int status);
// It has stopped, and its status has not been collected.
bool tracee_awaits_tracer(const struct tracee *tracee);
