// Page faults and system calls that go on throughout the run.
#include "analysis/advice/advisor.h"
#include "base/text.h"
#include "protocol/arena.h"

#include <string.h>

enum { SLICES = 10, RECURRING_SLICES = 3, FUNCTIONS_MOST = 16 };

enum kernel_entry { BY_PAGE_FAULT = 1, BY_ALLOCATOR = 2, BY_SYSTEM_CALL = 4, BY_YIELD = 8 };

struct kernel_work {
    struct advisor *advisor;
    unsigned entries;             // enum kernel_entry bits
    const char *const *functions; // Only these, up to a NULL; all if this is NULL.
};

static bool has_any(const char *name, const char *const *parts)
{
    for (; *parts; parts++)
        if (strstr(name, *parts))
            return true;
    return false;
}

static bool is_allocator(const char *call)
{
    return has_any(call,
                   (const char *const[]){"alloc", "free", "operator new", "operator delete", "mmap",
                                         "munmap", "memalign", "brk", "madvise", NULL});
}

// Only the C library makes system calls, in functions that have names.
static enum kernel_entry entry_of(const struct profile *profile, const struct sample_row *sample)
{
    enum kernel_entry entry = BY_PAGE_FAULT;
    for (row_id stack = sample->stack; stack != NO_ID;
         stack = profile->stacks.items[stack].caller) {
        const struct location_row *location =
            &profile->locations.items[profile->stacks.items[stack].location];
        const struct function_row *function =
            &profile->functions.items[profile->frames.items[location->frame].function];
        const struct module_row *module =
            function->module == NO_ID ? NULL : &profile->modules.items[function->module];
        if (!module || module->kind != MODULE_SYSTEM)
            break;
        if (is_allocator(function->name))
            return BY_ALLOCATOR;
        if (strstr(function->name, "sched_yield"))
            return BY_YIELD;
        if (stack == sample->stack && function->kind == FUNCTION_NAMED &&
            text_starts_with(module->name, "libc.") &&
            !has_any(function->name, (const char *const[]){"mem", "str", "bzero", "sort", NULL}))
            entry = BY_SYSTEM_CALL;
    }
    return entry;
}

static bool is_chosen(const struct kernel_work *work, const struct weight *weight)
{
    const char *name = hot_function_of(work->advisor->query, weight);
    for (const char *const *function = work->functions; function && *function; function++)
        if (strcmp(*function, name) == 0)
            return true;
    return !work->functions;
}

// Gives wall time: a region's threads are in the kernel side by side.
static double pick_kernel(const struct weight *weight, const void *context)
{
    const struct kernel_work *work = context;
    struct query *query = work->advisor->query;
    if (weight->sample->kind != SAMPLE_KERNEL || !weight_is_work(weight) ||
        !query->counted[weight->thread])
        return 0;
    const struct site_row *site = &query->profile->sites.items[weight->site];
    if (!query_role(query, site->process)->is_main ||
        !(entry_of(query->profile, weight->sample) & work->entries) || !is_chosen(work, weight))
        return 0;
    const struct region_cost *cost = costs_find(&work->advisor->costs, weight->site);
    return cost ? cost->weight / fmin(cost->threads, cost->cpus) : 1;
}

static double pick_serial_kernel(const struct weight *weight, const void *context)
{
    const struct kernel_work *work = context;
    return weight_is_serial_work(work->advisor->query, weight) ? pick_kernel(weight, work) : 0;
}

// How many tenths of a process's life have a fair part of this kernel time.
static int busy_slices(const struct kernel_work *work)
{
    const struct profile *profile = work->advisor->query->profile;
    double slices_s[SLICES] = {0}, total_s = 0;
    const struct weights *weights = query_weights_by(work->advisor->query, MEASURE_CPU);
    VECTOR_EACH (weight, &weights->rows) {
        if (!weight->sample)
            continue;
        double value_s = pick_kernel(weight, work) * weight->amount.value;
        const struct process_row *process =
            &profile->processes.items[profile->threads.items[weight->thread].process];
        double at_s = (weight->sample->bucket + 0.5) * profile->runs.items[process->run].bucket_s;
        double slice = (at_s - process->began_s) / (process->ended_s - process->began_s) * SLICES;
        slices_s[(int)fmin(fmax(slice, 0), SLICES - 1)] += value_s;
        total_s += value_s;
    }
    int busy = 0;
    for (int slice = 0; slice < SLICES; slice++)
        busy += slices_s[slice] > total_s / SLICES / 3;
    return busy;
}

// Loading input and touching memory for the first time are needed, and no rewrite would save them.
// Page faults are a waste if memory keeps going back to the kernel, or if they never end.
static bool recurs(const struct kernel_work *work)
{
    if (!(work->entries & BY_PAGE_FAULT))
        return busy_slices(work) >= 4;
    return busy_slices(work) >= 8 || busy_slices(&(struct kernel_work){work->advisor, BY_ALLOCATOR,
                                                                       NULL}) >= RECURRING_SLICES;
}

static void explain_memory(struct advisor *advisor, const struct source_location *place,
                           struct finding *finding)
{
    struct pool *pool = advisor->pool;
    finding->cause = "page_faults";
    finding->headline = "The kernel keeps mapping fresh memory for this code.";
    SCOPED(hot_code_deinit) struct hot_code allocating;
    hot_code_init(&allocating, advisor->query, MEASURE_CPU, pick_kernel,
                  &(struct kernel_work){advisor, BY_ALLOCATOR, NULL});
    if (allocating.lines.count)
        finding->evidence = pool_format(
            pool, "%s The allocator is called from %s.", finding->evidence,
            source_location_of_node(advisor->query, allocating.lines.items[0].node).name);
    const char *suffix = place->file ? strrchr(place->file, '.') : NULL;
    const char *how =
        source_is_fortran(place) ? "`allocate` the arrays once, and avoid array temporaries"
        : suffix && strcmp(suffix, ".c") != 0 ? "keep the containers alive and reuse them"
                                              : "allocate the arrays once and reuse them";
    finding->remedy = pool_format(
        pool,
        "If large arrays are allocated and freed in every step, %s. With "
        "no rebuild, try " MALLOC_KEEPS_LARGE " " MALLOC_KEEPS_FREED
        ", under which the process keeps the memory that it frees. Blocks over 64 MB that workers "
        "allocate also need MALLOC_ARENA_MAX=1, which makes threads queue for malloc.",
        how);
}

// Leaves out the functions that are in the kernel only once, such as those that set up tables.
static struct kernel_work recurring_work(struct advisor *advisor, unsigned entries)
{
    SCOPED(hot_code_deinit) struct hot_code hot;
    hot_code_init(&hot, advisor->query, MEASURE_CPU, pick_kernel,
                  &(struct kernel_work){advisor, entries, NULL});
    const char **functions = pool_zeroed(advisor->pool, FUNCTIONS_MOST + 1, sizeof *functions),
               **next = functions;
    size_t count =
        advisor_would_show(advisor, hot.total_s) ? LESSER(hot.functions.count, FUNCTIONS_MOST) : 0;
    for (size_t at = 0; at < count; at++) {
        const char *alone[] = {hot.functions.items[at].function, NULL};
        if (busy_slices(&(struct kernel_work){advisor, entries, alone}) >= RECURRING_SLICES)
            *next++ = alone[0];
    }
    return (struct kernel_work){advisor, entries, functions};
}

static void advise_on_work(struct advisor *advisor, unsigned entries)
{
    const struct kernel_work chosen = recurring_work(advisor, entries), *work = &chosen;
    if (!work->functions[0])
        return;
    SCOPED(hot_code_deinit) struct hot_code hot;
    hot_code_init(&hot, advisor->query, MEASURE_CPU, pick_kernel, work);
    if (!hot.lines.count || !advisor_would_show(advisor, hot.total_s) || !recurs(work))
        return;
    const struct hot_spot *top = &hot.lines.items[0];
    struct source_location place = source_location_of_node(advisor->query, top->node);
    struct finding finding = {
        .kind = FINDING_KERNEL_TIME,
        .cause = "system_calls",
        .headline =
            pool_format(advisor->pool, "The program spends its time in the kernel, under %s.",
                        top->library_call),
        .evidence = pool_format(advisor->pool, "%s took %s of the run, in %s.",
                                work->entries & BY_PAGE_FAULT
                                    ? "Page faults and the allocator's system calls"
                                    : "System calls",
                                SECONDS_TEXT(hot.total_s), hot_code_list(&hot, advisor->pool)),
        .remedy =
            "Make fewer and larger calls. If they are input or output, buffer them, and do not "
            "reopen a file in a loop. Copying the data itself stays.",
        .gain_s = hot.total_s};
    if (work->entries & BY_PAGE_FAULT)
        explain_memory(advisor, &place, &finding);
    if (work->entries == BY_YIELD)
        finding.remedy = "Find out whose threads this code waits for: it keeps yielding its CPU. "
                         "If a library has threads of its own, time a run with one, as "
                         "OPENBLAS_NUM_THREADS=1 gives.";
    advisor_report(advisor, place, NULL, finding);

    SCOPED(hot_code_deinit) struct hot_code serial;
    hot_code_init(&serial, advisor->query, MEASURE_CPU, pick_serial_kernel, work);
    advisor->serial_kernel_s += serial.total_s;
}

void advise_on_kernel_time(struct advisor *advisor)
{
    advise_on_work(advisor, BY_PAGE_FAULT | BY_ALLOCATOR);
    advise_on_work(advisor, BY_SYSTEM_CALL);
    advise_on_work(advisor, BY_YIELD);
}
