// Time in the kernel, by what took the threads there: each kind of system call, memory that is
// touched for the first time, and memory that keeps going back to the kernel.
#include "analysis/advice/sampled_loss.h"
#include "profile/sample_causes.h"

#include <string.h>

// What happens in fewer tenths of the run than this is setting up or writing a result.
enum { RECURRING_TENTHS = 4 };
// Every program touches its memory once, so that is a finding only above this share of the run.
static const double FIRST_TOUCH_SHARE = 0.12;
// Touching a page again costs several times as much as unmapping it did. If faults outweigh the
// unmapping by more than this, most of them are in other memory.
static const double FAULTS_TO_UNMAPPING = 25;
// Where memory goes round, faults and unmapping alternate, so the lag between their mean moments is
// a small part of the time in which they happen.
static const double MOST_UNMAPPING_LAG = 0.35;
// Threads that spend this much of a region of small tasks yielding do so between tasks.
static const double YIELD_STORM_SHARE = 0.25;

static const struct system_call_advice {
    enum kernel_cause cause;
    const char *name, *headline, *remedy; // The headline is followed by the function's name.
} system_calls[] = {
    {KERNEL_IO, "io", "The program keeps asking the kernel for input or output, through",
     "Make fewer and larger calls: buffer the data, and do not flush or reopen a file in a loop. "
     "Copying the data itself stays."},
    {KERNEL_CLOCK, "clock", "The program keeps asking the kernel for the time, through",
     "Read the clock less often, outside the hot loop. Clocks of CPU time always need a system "
     "call; wall time from `omp_get_wtime` usually needs none."},
    {KERNEL_FUTEX, "futex", "Threads keep waking each other through the kernel, in",
     "Signal or wait less often, by handing over work in batches. Each wake-up is a system call."},
    {KERNEL_YIELD, "yield", "This code keeps yielding its CPU, in",
     "Find out whose threads this code waits for. If a library has threads of its own, they "
     "compete "
     "with OpenMP's: time a run with one, as OPENBLAS_NUM_THREADS=1 gives."},
    {KERNEL_SYSTEM_CALL, "system_calls", "The program keeps making system calls, through",
     "Make the call once outside the loop and keep its result, or make fewer and larger calls."},
};

// The wake-ups of a library's lock are that lock's.
static enum kernel_cause cause_in_work(const struct advisor *advisor, const struct weight *weight)
{
    const struct profile *profile = advisor->query->profile;
    if (!weight_is_work(weight) || sample_work_part(profile, weight->sample) != PART_KERNEL)
        return KERNEL_NONE;
    return sample_kernel_cause(profile, weight->sample);
}

static bool has_cause(const struct advisor *advisor, const struct weight *weight, const void *cause)
{
    return cause_in_work(advisor, weight) == *(const enum kernel_cause *)cause;
}

static bool has_openblas(const struct profile *profile)
{
    VECTOR_EACH (module, &profile->modules)
        if (strstr(module->path, "openblas"))
            return true;
    return false;
}

static void advise_on_system_calls(struct advisor *advisor, const struct system_call_advice *advice)
{
    SCOPED(sampled_loss_deinit)
    struct sampled_loss loss = {advisor, MEASURE_CPU, has_cause, .context = &advice->cause};
    if (!sampled_loss_measure(&loss) || sampled_loss_busy_tenths(&loss) < RECURRING_TENTHS)
        return;
    bool pools_compete = advice->cause == KERNEL_YIELD && has_openblas(advisor->query->profile);
    sampled_loss_report(
        &loss, (struct finding){.kind = FINDING_KERNEL_TIME,
                                .cause = advice->name,
                                .headline = pool_format(advisor->pool, "%s %s.", advice->headline,
                                                        sampled_loss_call(&loss, "a library")),
                                .evidence = sampled_loss_describe(&loss, "These system calls"),
                                .remedy = advice->remedy,
                                .setting = pools_compete ? "OPENBLAS_NUM_THREADS=1" : ""});
}

// Moments of a process's life; see weight_moment.
struct life_span {
    double from, to;
};

static bool is_paging_within(const struct advisor *advisor, const struct weight *weight,
                             const void *context)
{
    const struct life_span *span = context;
    enum kernel_cause cause = cause_in_work(advisor, weight);
    double moment = weight_moment(advisor->query->profile, weight);
    return (cause == KERNEL_PAGE_FAULT || cause == KERNEL_MAP || cause == KERNEL_UNMAP) &&
           moment >= span->from && moment <= span->to;
}

static bool is_fault_within(const struct advisor *advisor, const struct weight *weight,
                            const void *span)
{
    return cause_in_work(advisor, weight) == KERNEL_PAGE_FAULT &&
           is_paging_within(advisor, weight, span);
}

static struct life_span span_of(const struct sampled_loss *loss)
{
    struct query *query = loss->advisor->query;
    struct life_span span = {1, 0};
    const struct weights *weights = query_weights_by(query, loss->measure);
    VECTOR_EACH (weight, &weights->rows) {
        if (sampled_loss_part(loss, weight) > 0) {
            span.from = fmin(span.from, weight_moment(query->profile, weight));
            span.to = fmax(span.to, weight_moment(query->profile, weight));
        }
    }
    return span;
}

static double mean_moment(const struct sampled_loss *loss)
{
    struct query *query = loss->advisor->query;
    double sum = 0, total_s = 0;
    const struct weights *weights = query_weights_by(query, loss->measure);
    VECTOR_EACH (weight, &weights->rows) {
        double part_s = sampled_loss_part(loss, weight);
        sum += part_s > 0 ? part_s * weight_moment(query->profile, weight) : 0;
        total_s += part_s;
    }
    return sum / total_s;
}

static const char *how_to_keep_memory(const struct source_location *place)
{
    if (source_is_fortran(place))
        return "`allocate` the arrays once, and avoid array temporaries";
    return source_is_cpp(place) ? "keep the containers alive and reuse them"
                                : "allocate the arrays once and reuse them";
}

// Memory is going round if pages are touched between the calls that give others back. A program
// that frees its data at the end has no such faults.
static void advise_on_returned_memory(struct advisor *advisor)
{
    SCOPED(sampled_loss_deinit)
    struct sampled_loss unmapping = {advisor, MEASURE_CPU, has_cause,
                                     .context = &(enum kernel_cause){KERNEL_UNMAP}};
    sampled_loss_measure(&unmapping);
    struct life_span span = span_of(&unmapping);
    if (!(span.to > span.from))
        return;
    // The samples show only some of the calls, so the true span is a mean gap longer at each end.
    double gap = (span.to - span.from) / fmax(unmapping.hot.samples - 1, 1);
    span = (struct life_span){span.from - gap, span.to + gap};
    SCOPED(sampled_loss_deinit)
    struct sampled_loss loss = {advisor, MEASURE_CPU, is_paging_within, .context = &span};
    if (!sampled_loss_measure(&loss) || loss.hot.total_s < 1.5 * unmapping.hot.total_s ||
        loss.hot.total_s > FAULTS_TO_UNMAPPING * unmapping.hot.total_s)
        return;
    // The line that frees is often a wrapper's, but the one that touches shows which array it is.
    SCOPED(sampled_loss_deinit)
    struct sampled_loss faults = {advisor, MEASURE_CPU, is_fault_within, .context = &span};
    if (sampled_loss_measure(&faults))
        loss.place = faults.place;
    // One early call stretches the span over a program that builds its data and frees it at the
    // end.
    if (mean_moment(&unmapping) - mean_moment(&faults) > MOST_UNMAPPING_LAG * (span.to - span.from))
        return;
    struct pool *pool = advisor->pool;
    sampled_loss_report(
        &loss,
        (struct finding){
            .kind = FINDING_KERNEL_TIME,
            .cause = "page_faults",
            .headline = "Memory keeps going back to the kernel, which then maps it afresh.",
            .evidence = pool_format(pool, "%s The memory is given back in %s.",
                                    sampled_loss_describe(&loss, "Page faults and mapping"),
                                    unmapping.place.name),
            .remedy = pool_format(
                pool,
                "Do not free large arrays in every step: %s. With no rebuild, try the setting "
                "under which the process keeps the memory that it frees. Blocks over 64 MB that "
                "workers allocate also need MALLOC_ARENA_MAX=1, which makes threads queue for "
                "malloc.",
                how_to_keep_memory(&loss.place)),
            .setting = MALLOC_KEEPS_LARGE " " MALLOC_KEEPS_FREED});
}

static bool is_first_touch(const struct advisor *advisor, const struct weight *weight,
                           const void *context)
{
    (void)context;
    return cause_in_work(advisor, weight) == KERNEL_PAGE_FAULT &&
           !advisor_has_claimed(advisor, weight);
}

static void advise_on_first_touch(struct advisor *advisor)
{
    SCOPED(sampled_loss_deinit)
    struct sampled_loss loss = {advisor, MEASURE_CPU, .test = is_first_touch};
    if (!sampled_loss_measure(&loss) ||
        loss.hot.total_s < FIRST_TOUCH_SHARE * advisor->costs.elapsed_s ||
        sampled_loss_busy_tenths(&loss) < RECURRING_TENTHS)
        return;
    const struct region_cost *cost = costs_find(&advisor->costs, loss.hot.lines.items[0].site);
    const char *more = "";
    if (!cost && advisor->costs.threads > 1)
        more = " One thread does this now; the threads that will use the data could each touch "
               "their part.";
    else if (cost && cost->region->instances > 1 && sampled_loss_busy_tenths(&loss) >= 8)
        more = " No memory was seen to be given back, but if each step has new arrays, reuse them.";
    sampled_loss_report(
        &loss,
        (struct finding){
            .kind = FINDING_KERNEL_TIME,
            .cause = "first_touch",
            .headline = "The kernel maps and clears each page when this code first touches it.",
            .evidence = sampled_loss_describe(&loss, "Page faults"),
            .remedy = pool_format(
                advisor->pool,
                "Touch less memory, or ask for huge pages with `madvise(MADV_HUGEPAGE)` before the "
                "first touch. For memory from malloc, GLIBC_TUNABLES=glibc.malloc.hugetlb=1 does "
                "so "
                "from glibc 2.35 on. Clearing the pages stays, and a longer run pays it only "
                "once.%s",
                more)});
}

static bool is_runtimes_yield(const struct advisor *advisor, const struct weight *weight,
                              const void *cost)
{
    return (weight->state == STATE_TASK_WAIT || weight->state == STATE_TASKING) &&
           sample_kernel_cause(advisor->query->profile, weight->sample) == KERNEL_YIELD &&
           costs_find(&advisor->costs, weight->site) == cost;
}

// LLVM's runtime also yields when there is nothing to do, which costs nothing. Among small tasks it
// does so while tasks are waiting: KMP_USE_YIELD=0 took 70% off examples/quadrature.cpp. Larger
// tasks save the same time and more, so `fine_tasks` keeps its whole gain. But the setting needs no
// rebuild, so it comes first.
static void advise_on_yielding_runtime(struct advisor *advisor, const struct region_cost *cost)
{
    if (!region_has_fine_tasks(cost))
        return;
    SCOPED(sampled_loss_deinit)
    struct sampled_loss loss = {advisor, MEASURE_CPU, is_runtimes_yield, .context = cost};
    double region_s = (cost->region->elapsed_s - cost->machine_s) * cost->weight;
    if (!sampled_loss_measure(&loss) || loss.hot.total_s < YIELD_STORM_SHARE * region_s)
        return;
    sampled_loss_report(
        &loss,
        (struct finding){
            .kind = FINDING_KERNEL_TIME,
            .cause = "yield",
            .headline = "The OpenMP runtime yields the CPU between one small task and the next.",
            .evidence = sampled_loss_describe(&loss, "Its calls of sched_yield"),
            .remedy = "If each thread has a CPU of its own, tell the runtime not to yield, with "
                      "KMP_USE_YIELD=0. Fewer and larger tasks save this time too.",
            .setting = "KMP_USE_YIELD=0",
            .outranks_s = region_s});
}

void advise_on_kernel_time(struct advisor *advisor)
{
    for (size_t at = 0; at < COUNT_OF(system_calls); at++)
        advise_on_system_calls(advisor, &system_calls[at]);
    advise_on_returned_memory(advisor);
    advise_on_first_touch(advisor);
    VECTOR_EACH (cost, &advisor->costs.rows)
        advise_on_yielding_runtime(advisor, cost);
}
