// Says in words how a program scales, and why more threads are slower if they are.
#include "analysis/scaling/parts.h"
#include "base/text.h"
#include "base/units.h"

#include <math.h>
#include <string.h>

static const double NOTABLE_SHARE = 0.03, GOOD_EFFICIENCY = 0.9, WIDE_SPREAD = 1.15;

#define AS_TITLE(id, key, title, meaning) [CAUSE_##id] = title,
static const char *const cause_titles[CAUSE_COUNT] = {SCALING_CAUSES(AS_TITLE)};

// Such as "work inflation (1.2 s) and serial code (310 ms)", largest first.
static const char *list_losses(struct pool *pool, const struct scaling_run *run,
                               const struct scaling_run *base, enum scaling_cause *largest)
{
    double lost_s[CAUSE_COUNT];
    for (int cause = 0; cause < CAUSE_COUNT; cause++)
        lost_s[cause] =
            lost_against(&run->times, &base->times, (double)run->threads / base->threads, cause);
    const char *list = "", *last = NULL;
    for (;;) {
        int next = 0;
        for (int cause = 0; cause < CAUSE_COUNT; cause++)
            next = lost_s[cause] > lost_s[next] ? cause : next;
        if (!(lost_s[next] > NOTABLE_SHARE * run->times.elapsed_s))
            break;
        if (last)
            list = pool_format(pool, "%s%s%s", list, *list ? ", " : "", last);
        else
            *largest = (enum scaling_cause)next;
        last = pool_format(pool, "%s (%s)", cause_titles[next], SECONDS_TEXT(lost_s[next]));
        lost_s[next] = 0;
    }
    if (!last)
        return "several small causes";
    return *list ? pool_format(pool, "%s and %s", list, last) : last;
}

static void explain_hardware(struct scaling *scaling, const struct scaling_run *best,
                             const struct scaling_run *widest, enum scaling_cause largest)
{
    struct pool *pool = &scaling->pool;
    if (widest->cpus > 0 && widest->threads > widest->cpus)
        VECTOR_PUSH(&scaling->verdict,
                    pool_format(pool, "%d threads have to take turns on %d CPU%s.", widest->threads,
                                widest->cpus, PLURAL(widest->cpus)));
    else if (widest->cores > 0 && widest->threads > widest->cores && best->threads <= widest->cores)
        VECTOR_PUSH(&scaling->verdict,
                    pool_format(pool,
                                "%d threads share %d core%s (SMT), so the added threads bring no "
                                "cache or arithmetic units of their own, and those that spin take "
                                "time from those that work.",
                                widest->threads, widest->cores, PLURAL(widest->cores)));
    if (largest == CAUSE_INFLATION && scaling->functions.count)
        VECTOR_PUSH(&scaling->verdict, pool_format(pool, "The work that inflates most is in %s.",
                                                   scaling->functions.items[0].place.name));
}

static void write_verdict(struct scaling *scaling, const struct run_groups *groups)
{
    struct pool *pool = &scaling->pool;
    const struct scaling_run *base = median_run(groups->rows.items), *best = base;
    const struct scaling_run *widest = median_run(&groups->rows.items[groups->rows.count - 1]);
    VECTOR_EACH (group, &groups->rows)
        if (group->runs->threads == scaling->program.best_threads)
            best = median_run(group);
    enum scaling_cause largest = CAUSE_COUNT;
    double speed_up = base->times.elapsed_s / best->times.elapsed_s;
    VECTOR_PUSH(&scaling->verdict,
                best == base ? pool_format(pool, "The best count is %d: more threads do not help.",
                                           best->threads)
                             : pool_format(pool, "The best count is %d, at %s× the speed of %d.",
                                           best->threads, NUMBER_TEXT(speed_up), base->threads));
    if (speed_up * base->threads / best->threads < GOOD_EFFICIENCY)
        VECTOR_PUSH(&scaling->verdict, pool_format(pool, "The rest of the speed-up is lost to %s.",
                                                   list_losses(pool, best, base, &largest)));
    if (best != widest)
        VECTOR_PUSH(
            &scaling->verdict,
            pool_format(
                pool,
                "%d threads take %s× as long as %d. What they should have gained is lost to %s.",
                widest->threads, NUMBER_TEXT(widest->times.elapsed_s / best->times.elapsed_s),
                best->threads, list_losses(pool, widest, best, &largest)));
    explain_hardware(scaling, best, widest, largest);
}

// Whether the commands are the same, or differ only where each names its own thread count.
static bool same_but_for_counts(const struct scaling_run *left, const struct scaling_run *right)
{
    struct figure left_count = figure_of(UNIT_ID, left->threads),
                  right_count = figure_of(UNIT_ID, right->threads);
    const char *a = left->command, *b = right->command;
    while (*a && *b) {
        bool counts = text_starts_with(a, left_count.text) && text_starts_with(b, right_count.text);
        if (!counts && *a != *b)
            return false;
        a += counts ? strlen(left_count.text) : 1;
        b += counts ? strlen(right_count.text) : 1;
    }
    return *a == *b;
}

static void write_cautions(struct scaling *scaling, const struct run_groups *groups)
{
    struct pool *pool = &scaling->pool;
    const struct scaling_run *first = groups->rows.items[0].runs;
    const char *command = NULL, *processor = NULL, *spread = NULL, *cut = NULL;
    VECTOR_EACH (group, &groups->rows) {
        for (const struct scaling_run *run = group->runs; run < group->runs + group->count; run++) {
            if (!same_but_for_counts(run, first))
                command =
                    pool_format(pool, "The commands differ, so the work may too: `%s` and `%s`.",
                                first->command, run->command);
            if (strcmp(run->processor, first->processor) != 0)
                processor = pool_format(pool, "The processors differ: %s and %s.", first->processor,
                                        run->processor);
            if (!run->complete)
                cut = "A run was cut short, so its time is too low.";
            if (run->times.elapsed_s > WIDE_SPREAD * group->runs->times.elapsed_s)
                spread = pool_format(
                    pool,
                    "Runs on %d thread%s took from %s to %s; use a quieter machine "
                    "or more runs.",
                    run->threads, PLURAL(run->threads), SECONDS_TEXT(group->runs->times.elapsed_s),
                    SECONDS_TEXT(run->times.elapsed_s));
        }
    }
    const char *cautions[] = {command, processor, cut, spread};
    for (size_t at = 0; at < COUNT_OF(cautions); at++)
        if (cautions[at])
            VECTOR_PUSH(&scaling->cautions, cautions[at]);
}

void scaling_explain(struct scaling *scaling, const struct run_groups *groups)
{
    int threads = groups->rows.items[0].runs->threads;
    if (groups->rows.count > 1)
        write_verdict(scaling, groups);
    else
        VECTOR_PUSH(
            &scaling->verdict,
            pool_format(&scaling->pool,
                        "Every run had %d thread%s, so there is nothing to compare. A program "
                        "that sets its own count ignores OMP_NUM_THREADS: put {threads} in "
                        "its arguments.",
                        threads, PLURAL(threads)));
    write_cautions(scaling, groups);
}
