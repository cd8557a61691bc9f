// What runs were made with, and what else may make them unfit to compare.
#include "analysis/diff/parts.h"
#include "base/text.h"
#include "base/units.h"

#include <string.h>

// From this share of thread time on, waiting for a CPU distorts a comparison.
static const double MUCH_PREEMPTED = 0.05;
static const char PROGRAMS[] = "programs";

static const char *const side_names[DIFF_SIDES] = {"old", "new"};

static const struct setup_part *find_part(const struct diff_run *run, const char *subject)
{
    VECTOR_EACH (part, &run->setup)
        if (strcmp(part->subject, subject) == 0)
            return part;
    return NULL;
}

static struct setup_part *add_part(struct diff_run *run, enum setup_kind kind, const char *subject,
                                   const char *value)
{
    struct setup_part *part = VECTOR_ADD(&run->setup);
    value = pool_string(&run->pool, *value ? value : "none");
    *part = (struct setup_part){subject, value, value, kind, false};
    return part;
}

static const char *build_text(struct diff_run *run, const struct module_row *module)
{
    return pool_format(&run->pool, "%s (build id %.8s)", path_file_name(module->path),
                       module->build_id);
}

// Whether the module is the executable of a process that ran OpenMP, or of the lead process.
static bool is_program(const struct profile *profile, const struct module_row *module)
{
    VECTOR_EACH (process, &profile->processes) {
        bool leads =
            profile->runs.items[process->run].lead_process == process - profile->processes.items;
        if ((leads || *process->runtime) && strcmp(process->executable, module->path) == 0)
            return true;
    }
    return false;
}

static int by_build_id(const void *left, const void *right)
{
    const struct module_row *a = left, *b = right;
    return strcmp(a->build_id, b->build_id);
}

// A profile lists only the modules in which something was seen, so each library is a part of its
// own, which is compared where both runs have it.
static void add_builds(struct diff_run *run, const struct profile *profile)
{
    SCOPED(vector_deinit) VECTOR(struct module_row) modules = {0};
    VECTOR_EACH (module, &profile->modules)
        if (*module->build_id && module->kind != MODULE_AGENT)
            VECTOR_PUSH(&modules, *module);
    VECTOR_SORT(&modules, by_build_id);
    const char *ids = "", *text = "";
    VECTOR_EACH (module, &modules) {
        if (is_program(profile, module)) {
            ids = pool_format(&run->pool, "%s %s", ids, module->build_id);
            text = pool_format(&run->pool, "%s%s%s", text, *text ? " and " : "",
                               build_text(run, module));
            continue;
        }
        const char *subject = pool_format(&run->pool, "builds of %s", module->name);
        if ((module->kind == MODULE_USER || module->kind == MODULE_MPI) && !find_part(run, subject))
            add_part(run, SETUP_BUILD, subject, module->build_id)->text =
                pool_format(&run->pool, "%.8s", module->build_id);
    }
    if (*ids)
        add_part(run, SETUP_BUILD, PROGRAMS, ids)->text = text;
}

static void add_facts(struct diff_run *run, const struct profile *profile)
{
    VECTOR_EACH (fact, &profile->facts) {
        if (fact->run != 0)
            continue;
        // An environment can set a variable twice. The first counts, as it does for `getenv`; with
        // both, the run would differ from itself.
        if (fact->kind == FACT_MACHINE && strcmp(fact->name, "processor") == 0 &&
            !find_part(run, "processors"))
            add_part(run, SETUP_MACHINE, "processors", fact->value);
        if (fact->kind == FACT_ENVIRONMENT && strstr(fact->name, "MP_") &&
            strcmp(fact->name, "OMP_NUM_THREADS") != 0 && !find_part(run, fact->name))
            add_part(run, SETUP_INPUT, pool_string(&run->pool, fact->name), fact->value)
                ->is_setting = true;
    }
}

void diff_describe_setup(struct diff_run *run, struct query *query, const struct regions *regions,
                         const struct timing *timing)
{
    const struct profile *profile = query->profile;
    const struct run_row *first = &profile->runs.items[0];
    add_builds(run, profile);
    add_part(run, SETUP_INPUT, "commands", first->command);
    // The number of threads alive at once varies from run to run where teams are nested.
    double threads = NAN;
    VECTOR_EACH (region, &regions->rows)
        if (region->level == 1)
            threads = fmax(threads, region->team_size);
    if (!(threads > 0))
        threads = timing->most.threads;
    if (!isnan(threads))
        add_part(run, SETUP_SIZE, "thread counts", COUNT_TEXT(threads));
    add_part(run, SETUP_SIZE, "rank counts", COUNT_TEXT(query->rank_count));
    add_part(run, SETUP_MACHINE, "machines", first->host);
    add_part(run, SETUP_MACHINE, "numbers of CPUs", COUNT_TEXT(first->allowed_cpus));
    if (first->lead_process != NO_ID)
        add_part(run, SETUP_MACHINE, "OpenMP runtimes",
                 profile->processes.items[first->lead_process].runtime);
    add_facts(run, profile);
}

static bool differs_in(const struct diff_run *run, const struct setup_part *part)
{
    const struct setup_part *own = find_part(run, part->subject);
    return own ? strcmp(own->value, part->value) != 0 : part->is_setting;
}

const struct setup_part *diff_run_difference(const struct diff_run *a, const struct diff_run *b)
{
    const struct setup_part *gravest = NULL;
    const struct diff_run *pair[] = {a, b};
    for (int at = 0; at < 2; at++)
        VECTOR_EACH (part, &pair[at]->setup)
            if (differs_in(pair[1 - at], part) && (!gravest || part->kind > gravest->kind))
                gravest = part;
    return gravest;
}

bool diff_run_repeats(const struct diff_run *a, const struct diff_run *b)
{
    const struct setup_part *difference = diff_run_difference(a, b);
    return !difference || difference->kind == SETUP_MACHINE;
}

#define ADD_CAUTION(diff, ...) \
    VECTOR_PUSH(&(diff)->cautions, pool_format(&(diff)->pool, __VA_ARGS__))

static void compare_setups(struct diff *diff)
{
    const struct diff_run *old = diff->sides[DIFF_OLD].items[0];
    const struct diff_run *new = diff->sides[DIFF_NEW].items[0];
    bool same_build = find_part(old, PROGRAMS) && find_part(new, PROGRAMS);
    VECTOR_EACH (part, &old->setup)
        same_build &= part->kind != SETUP_BUILD || !differs_in(new, part);
    if (same_build)
        ADD_CAUTION(diff, "Both sides ran the same binary%s: %s.",
                    diff_run_repeats(old, new) ? ", command and OpenMP settings" : "",
                    find_part(new, PROGRAMS)->text);
    VECTOR_EACH (part, &old->setup) {
        const struct setup_part *now = find_part(new, part->subject);
        if (differs_in(new, part))
            ADD_CAUTION(diff, "Different %s: %s before, %s now.", part->subject, part->text,
                        now ? now->text : "none");
    }
    VECTOR_EACH (part, &new->setup)
        if (part->is_setting && !find_part(old, part->subject))
            ADD_CAUTION(diff, "Different %s: none before, %s now.", part->subject, part->text);
}

static void check_overlap(struct diff *diff)
{
    size_t shared = 0;
    VECTOR_EACH (old, &diff->sides[DIFF_OLD])
        VECTOR_EACH (new, &diff->sides[DIFF_NEW])
            shared += strcmp((*old)->identity, (*new)->identity) == 0;
    if (shared > 0)
        ADD_CAUTION(diff, "%zu run%s on both sides.", shared, shared == 1 ? " is" : "s are");
}

static void check_side(struct diff *diff, enum diff_side side)
{
    const struct diff_runs *runs = &diff->sides[side];
    const struct setup_part *difference = NULL;
    bool complete = true;
    int status = 0;
    double preempted = 0;
    VECTOR_EACH (run, runs) {
        difference = difference ? difference : diff_run_difference(runs->items[0], *run);
        complete &= (*run)->complete;
        status = GREATER(status, (*run)->exit_status);
        preempted = fmax(preempted, (*run)->preempted_s / (*run)->thread_time_s);
    }
    const char *name = side_names[side], *article = runs->count > 1 ? "One" : "The";
    if (difference)
        ADD_CAUTION(diff, "The %s runs have different %s among themselves.", name,
                    difference->subject);
    if (!complete)
        ADD_CAUTION(diff, "%s %s run was cut short.", article, name);
    else if (status != 0)
        ADD_CAUTION(diff, "%s %s run ended with exit status %d.", article, name, status);
    if (preempted > MUCH_PREEMPTED)
        ADD_CAUTION(diff, "%s %s run's threads waited for a CPU %s of the time.", article, name,
                    SHARE_TEXT(preempted));
}

void diff_find_cautions(struct diff *diff)
{
    compare_setups(diff);
    check_overlap(diff);
    check_side(diff, DIFF_OLD);
    check_side(diff, DIFF_NEW);
}
