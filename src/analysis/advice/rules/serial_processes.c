// Processes without OpenMP that the command waits for, such as a script's steps before its solver.
#include "analysis/advice/advisor.h"
#include "base/text.h"

enum { NAMED_MOST = 3 };
static const double NAMED_LEAST_SHARE = 0.05;

// All helpers that ran one executable. Times are means over the ranks.
struct program {
    const char *name;
    int runs;
    double own_s, computing_s;
};

struct programs {
    VECTOR(struct program) rows; // Longest first.
    double own_s, computing_s;
};

static int longer_first(const void *left, const void *right)
{
    const struct program *a = left, *b = right;
    return ORDER(b->own_s, a->own_s);
}

static void list_programs(struct programs *programs, struct query *query)
{
    const struct profile *profile = query->profile;
    SCOPED(index_deinit) struct index names = {0};
    SCOPED(vector_deinit) group_list groups = {0};
    GROUP_FACTS(query_facts(query), &groups, {DIMENSION_PROCESS, NULL});
    VECTOR_EACH (group, &groups) {
        row_id id = group->keys[0];
        const struct process_role *process = &query->processes.roles[id];
        const char *executable = profile->processes.items[id].executable;
        // A process that keeps several threads of its own busy is not serial.
        if (process->is_main || !query_role(query, id)->is_measured || process->threads > 1 ||
            !(group->account.helper_s > 0))
            continue;
        bool added;
        int32_t at = index_add_string(&names, executable, &added);
        if (added)
            VECTOR_PUSH(&programs->rows, (struct program){.name = path_file_name(executable)});
        struct program *program = &programs->rows.items[at];
        double own_s = group->account.helper_s / query->rank_count;
        double computing_s = fmin(process->running_s / query->rank_count, own_s);
        program->runs++;
        program->own_s += own_s;
        program->computing_s += computing_s;
        programs->own_s += own_s;
        programs->computing_s += computing_s;
    }
    VECTOR_SORT(&programs->rows, longer_first);
}

static bool mostly_waits(const struct program *program)
{
    return program->computing_s < program->own_s / 2;
}

// Such as "prepare (1.7 s in 3 runs), sleep (500 ms, mostly waiting)".
static const char *program_list(const struct programs *programs, struct pool *pool)
{
    const char *list = "";
    for (size_t at = 0; at < LESSER(programs->rows.count, NAMED_MOST); at++) {
        const struct program *program = &programs->rows.items[at];
        if (at > 0 && program->own_s < NAMED_LEAST_SHARE * programs->own_s)
            break;
        list = pool_format(
            pool, "%s%s%s (%s%s%s)", list, at ? ", " : "", program->name,
            SECONDS_TEXT(program->own_s),
            program->runs > 1 ? pool_format(pool, " in %s runs", COUNT_TEXT(program->runs)) : "",
            mostly_waits(program) ? ", mostly waiting" : "");
    }
    return list;
}

// How many CPUs the helpers kept busy while they computed: more than one if they ran side by side.
static double cpus_in_use(struct query *query, const struct programs *programs)
{
    double running_s = 0;
    for (size_t id = 0; id < query->profile->processes.count; id++) {
        const struct process_role *process = &query->processes.roles[id];
        if (query->filter->processes[id] && process->threads <= 1)
            running_s += fmin(process->running_s, process->apart_s) / query->rank_count;
    }
    return fmax(running_s / programs->computing_s, 1);
}

void advise_on_serial_processes(struct advisor *advisor)
{
    const struct costs *costs = &advisor->costs;
    if (!(costs->helpers_s > 0))
        return;
    struct programs programs = {0};
    list_programs(&programs, advisor->query);
    double cpus = fmax(fmin(costs->threads, costs->cpus), 1);
    double waiting_s = programs.own_s - programs.computing_s;
    double gain_s =
        programs.computing_s * fmax(1 - cpus_in_use(advisor->query, &programs) / cpus, 0) +
        waiting_s * (1 - 1.0 / costs->threads);
    // Starting any process takes a few milliseconds, which no remedy would save.
    if (programs.rows.count && programs.rows.items[0].own_s >= FINDING_LEAST_GAIN_S) {
        struct pool *pool = advisor->pool;
        const struct program *longest = programs.rows.items;
        advisor_report(
            advisor, source_location_at(advisor->query->profile, pool, longest->name, NO_ID, 0),
            NULL,
            (struct finding){
                .kind = FINDING_SERIAL,
                .cause = "processes",
                .headline = pool_format(pool, "The command spends %s in processes without OpenMP.",
                                        SECONDS_TEXT(programs.own_s)),
                .evidence = pool_format(pool, "The time is in %s.", program_list(&programs, pool)),
                .remedy =
                    mostly_waits(longest)
                        ? "Shorten or drop the steps that only wait. Those that do not "
                          "depend on each other can wait side by side."
                        : "Start steps that do not depend on each other side by side, or keep "
                          "their results between runs. `ompscope top --region serial` shows "
                          "their functions.",
                .gain_s = gain_s});
    }
    vector_deinit(&programs.rows);
}
