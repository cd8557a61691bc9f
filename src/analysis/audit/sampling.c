// Checks the samples against the kernel's clocks, and for what they lack.
#include "analysis/audit/checks.h"
#include "base/units.h"
#include "protocol/arena.h"
#include "protocol/session.h"
#include "query/origin.h"

#include <math.h>
#include <string.h>

static const double MOST_GAP = 0.05, MOST_LOST = 0.01, MOST_INCOMPLETE = 0.01, MOST_NAMELESS = 0.1;
// A thread's last period is never sampled, and kernel time arrives in ticks of up to this length.
static const double LONGEST_TICK_S = 0.01;

static const double CHANCE_DEVIATIONS = 4;

static bool was_paused(const struct profile *profile, row_id process)
{
    VECTOR_EACH (phase, &profile->phases)
        if (phase->paused && (phase->process == process || process == NO_ID))
            return true;
    return false;
}

// Whether a tick meets a brief thread is chance, so a lane's samples vary as a Poisson count does.
static double chance_gap_s(const struct thread_times *thread)
{
    if (thread->row->earlier_threads == 0)
        return 0;
    double sample_s = thread->tally.samples > 0 ? thread->tally.sampled_s / thread->tally.samples
                                                : LONGEST_TICK_S;
    return CHANCE_DEVIATIONS * sqrt(thread->cpu_s * sample_s);
}

bool thread_is_missampled(const struct query *query, const struct thread_times *thread)
{
    const struct profile *profile = query->profile;
    const struct run_row *run =
        &profile->runs.items[profile->processes.items[thread->row->process].run];
    double gap_s = fabs(thread->tally.sampled_s - thread->cpu_s);
    return gap_s > MOST_GAP * thread->cpu_s &&
           gap_s > 1.0 / run->rate_hz + LONGEST_TICK_S + chance_gap_s(thread) &&
           !query->estimated && !was_paused(profile, thread->row->process);
}

static void check_each_thread(struct auditor *auditor)
{
    struct query *query = auditor->basis.query;
    const struct threads *threads = auditor->basis.threads;
    const struct thread_times *worst = NULL;
    double worst_gap_s = 0;
    int count = 0;
    VECTOR_EACH (thread, &threads->rows) {
        double gap_s = fabs(thread->tally.sampled_s - thread->cpu_s);
        if (!thread_is_missampled(query, thread))
            continue;
        count++;
        if (gap_s > worst_gap_s) {
            worst = thread;
            worst_gap_s = gap_s;
        }
    }
    if (worst)
        auditor_report(auditor, WARNING_UNSAMPLED,
                       "Samples account for %s of the %s that thread %s was on a CPU%s. Functions' "
                       "times are off by the difference%s.",
                       SECONDS_TEXT(worst->tally.sampled_s), SECONDS_TEXT(worst->cpu_s),
                       thread_label(threads, auditor->pool, worst),
                       count > 1 ? pool_format(auditor->pool, ", and miss on %d more", count - 1)
                                 : "",
                       worst->from_outside ? "" : "; regions and states are not");
}

// Gaps that are too small to name on any one thread may still add up.
static void check_short_threads(struct auditor *auditor)
{
    struct query *query = auditor->basis.query;
    double missing_s = 0, cpu_s = auditor->basis.threads->total.cpu_s;
    double by_chance_s = 0;
    VECTOR_EACH (thread, &auditor->basis.threads->rows) {
        if (thread_is_missampled(query, thread))
            continue;
        missing_s += thread->cpu_s - thread->tally.sampled_s;
        by_chance_s = hypot(by_chance_s, chance_gap_s(thread));
    }
    if (missing_s > MOST_GAP * cpu_s && missing_s > fmax(10 * LONGEST_TICK_S, by_chance_s) &&
        !query->estimated)
        auditor_report(auditor, WARNING_SHORT_THREADS,
                       "Samples miss %s of the CPU time, as many threads ran for less than one "
                       "period. A higher --rate sees more of them.",
                       SHARE_TEXT(missing_s / cpu_s));
}

static void check_coverage(struct auditor *auditor)
{
    if (was_paused(auditor->profile, NO_ID)) {
        auditor_report(auditor, WARNING_PAUSED,
                       "Sampling was paused for part of the run; that CPU time is [unsampled].");
        return;
    }
    check_each_thread(auditor);
    check_short_threads(auditor);
}

static void check_losses(struct auditor *auditor)
{
    const struct audit *audit = auditor->audit;
    // After subsampling, far fewer samples are counted than arrived. Their time is all there, so
    // the coverage tells whether the lost ones matter.
    if (audit->lost_samples > MOST_LOST * (audit->samples + audit->lost_samples) &&
        !(audit->coverage > 1 - MOST_LOST))
        auditor_report(auditor, WARNING_LOST_SAMPLES,
                       "%s sample%s lost, beside %s kept, because the recorder did not empty the "
                       "buffers in time. Lower --rate, or leave it a CPU.",
                       COUNT_TEXT(audit->lost_samples),
                       audit->lost_samples == 1 ? " was" : "s were", COUNT_TEXT(audit->samples));
    if (audit->incomplete_stacks > MOST_INCOMPLETE * audit->samples && audit->incomplete_stacks > 2)
        auditor_report(
            auditor, WARNING_INCOMPLETE_STACKS,
            "%s of stacks could not be followed to their end, so callers' totals are too "
            "low; self times hold. `ompscope callers --callees '[partial stack]'` shows "
            "where they break off.",
            SHARE_TEXT(audit->incomplete_stacks / audit->samples));
    double lost_intervals = 0;
    VECTOR_EACH (thread, &auditor->basis.threads->rows)
        lost_intervals += (double)thread->row->lost_intervals;
    if (lost_intervals > 0)
        auditor_report(auditor, WARNING_LOST_INTERVALS,
                       "%s records of what threads did when were lost. Totals hold; the histograms "
                       "and the split of off-CPU time by region are rougher.",
                       COUNT_TEXT(lost_intervals));
}

static void check_trigger(struct auditor *auditor)
{
    size_t count = 0, all = auditor->basis.threads->rows.count;
    // Brief threads are left to the timer by design, and cannot keep step with it.
    VECTOR_EACH (thread, &auditor->basis.threads->rows)
        count += thread->row->trigger == TRIGGER_TIMER && !thread->from_outside &&
                 thread->cpu_s > 2 * LONGEST_TICK_S * ((double)thread->row->earlier_threads + 1);
    if (count)
        auditor_report(
            auditor, WARNING_TIMER_TRIGGER,
            "%s sampled on the kernel's tick, not by perf events. Code that runs in step "
            "with the tick can be missed or overcounted (aliasing), and the rate cannot "
            "pass the tick's. `ompscope doctor` says whether perf events are allowed.",
            count == all ? "Threads were"
                         : pool_format(auditor->pool, "%zu of %zu threads were", count, all));
}

static row_id module_of_leaf(const struct profile *profile, const struct sample_row *sample)
{
    return profile->locations.items[profile->stacks.items[sample->stack].location].module;
}

// Gives the program's own module without lines that matters most, or NULL.
static const struct module_row *module_without_lines(const struct auditor *auditor)
{
    const struct profile *profile = auditor->profile;
    SCOPED(free_pointer) double *time_s = memory_zeroed(profile->modules.count, sizeof *time_s);
    const struct weights *weights = query_cpu_samples(auditor->basis.query);
    VECTOR_EACH (weight, &weights->rows) {
        const struct sample_row *sample = weight->sample;
        if (sample && sample->kind == SAMPLE_USER && sample->state == STATE_WORK &&
            module_of_leaf(profile, sample) != NO_ID)
            time_s[module_of_leaf(profile, sample)] += weight->amount.value;
    }
    double most_s = MOST_NAMELESS * auditor->basis.threads->total.tally.sampled_s;
    VECTOR_EACH (region, &auditor->basis.regions->rows) {
        row_id location = profile->sites.items[region->site].location;
        if (location != NO_ID && profile->locations.items[location].module != NO_ID &&
            !region->place.line)
            time_s[profile->locations.items[location].module] += most_s + region->elapsed_s;
    }
    const struct module_row *found = NULL;
    VECTOR_EACH (module, &profile->modules) {
        double own_s = time_s[module - profile->modules.items];
        if (module_could_have_lines(module) && own_s > most_s) {
            found = module;
            most_s = own_s;
        }
    }
    return found;
}

// Nothing is known of a file that could not be read, and its own warning says so.
static bool was_unreadable(const struct profile *profile, const struct module_row *module)
{
    VECTOR_EACH (warning, &profile->warnings)
        if (warning_has_code(WARNING_MODULE_CHANGED, warning->code) &&
            strstr(warning->message, module->path))
            return true;
    return false;
}

static void check_names(struct auditor *auditor)
{
    const struct module_row *module = module_without_lines(auditor);
    if (module && was_unreadable(auditor->profile, module))
        return;
    if (module && module->has_symbols)
        auditor_report(auditor, WARNING_NO_DEBUG_INFORMATION,
                       "Build %s with -g to see source lines and inlined functions; it runs just "
                       "as fast.",
                       module->name);
    else if (module)
        auditor_report(auditor, WARNING_NO_DEBUG_INFORMATION,
                       "%s is stripped. Build it with -g, or install its debug symbols, to see "
                       "function names and source lines.",
                       module->name);
}

void check_sampling(struct auditor *auditor)
{
    check_coverage(auditor);
    check_losses(auditor);
    check_trigger(auditor);
    check_names(auditor);
}
