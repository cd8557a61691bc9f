#include "cli/random_profile.h"

#include "profile/schema/schema.h"
#include "protocol/arena.h"
#include "protocol/sites.h"
#include "support/unit.h"

#include <math.h>
#include <string.h>

#define SOURCE                                                                               \
    "void relax(int n)\n{\n#pragma omp parallel for schedule(static)\n"                      \
    "    for (int i = 0; i < n; i++) {\n#pragma omp critical\n        sum += f(i);\n    }\n" \
    "#pragma omp task\n    do\n!$omp parallel do &\n#pragma omp for \\"

// By "table.column", or by the column's name in any table. Other texts are names of functions.
static const struct {
    const char *column, *words;
} vocabulary[] = {
    {"files.text", SOURCE "|" SOURCE "|\n|"},
    {"files.path", "/no/heat.c|/no/heat.c|/no/grid.f90|/usr/include/c++/12/vector|"},
    {"modules.name", "heat|libc.so.6|libm.so.6|libgomp.so.1|libomp.so.5|libmpi.so.40|"},
    {"instructions.text", "addsd xmm0, xmm1|call 0x8|jne 0x4|ret|"},
    {"events.name", "cycles|instructions|page-faults|"},
    {"facts.name", "OMP_NUM_THREADS|OMP_PROC_BIND|OMP_WAIT_POLICY|processor|"},
    {"facts.value", "2|true|passive|0,x|"},
    {"phases.name", "setup|step|"},
    {"path", "/no/heat|/no/libc.so.6|"},
    {"command", "./heat 2000|./heat 2000|sh job.sh|"},
    {"runtime", "libgomp|libomp|libgomp+libomp|"},
    {"affinity", "0|1|0-3,8|"},
    {"code", "program_killed|spool_damaged|folder_missing_ranks|"},
};

struct generator {
    uint64_t seed;
    struct profile *profile;
    size_t counts[STORED_TABLE_COUNT];
};

const char *random_word(uint64_t *seed, struct pool *pool, const char *words)
{
    size_t count = 1;
    for (const char *at = words; *at; at++)
        count += *at == '|';
    for (size_t skipped = random_below(seed, count); skipped > 0; skipped--)
        words += strcspn(words, "|") + 1;
    return pool_copy(pool, words, strcspn(words, "|"));
}

static int64_t below(struct generator *generator, uint64_t bound)
{
    return (int64_t)random_below(&generator->seed, bound);
}

static bool one_in(struct generator *generator, uint64_t cases)
{
    return below(generator, cases) == 0;
}

static size_t draw_count(struct generator *generator, enum stored_table_id id)
{
    const struct stored_table *table = stored_tables[id];
    for (int at = 0; at < table->column_count; at++) {
        const struct stored_column *column = &table->columns[at];
        if (column->target < id && column->least != NO_ID && !generator->counts[column->target])
            return 0;
    }
    if (id == STORED_runs)
        return one_in(generator, 2) ? 1 : 1 + below(generator, 3);
    // An empty table empties all that need it, so this is rare for each.
    if (one_in(generator, 24))
        return 0;
    // With few of these, the other rows meet in the same thread often enough to add up to findings.
    bool few = id == STORED_processes || id == STORED_threads;
    return 1 + below(generator, few ? 4 : one_in(generator, 6) ? 3 : 100);
}

static const char *draw_text(struct generator *generator, const struct stored_table *table,
                             const struct stored_column *column)
{
    if (column->type == STORED_BYTES && one_in(generator, 4))
        return NULL;
    struct pool *pool = &generator->profile->pool;
    const char *full_name = pool_format(pool, "%s.%s", table->name, column->name);
    for (size_t at = 0; at < COUNT_OF(vocabulary); at++)
        if (strcmp(vocabulary[at].column, full_name) == 0 ||
            strcmp(vocabulary[at].column, column->name) == 0)
            return random_word(&generator->seed, pool, vocabulary[at].words);
    return random_word(&generator->seed, pool, RANDOM_FUNCTIONS);
}

static double draw_real(struct generator *generator, const struct stored_column *column)
{
    if (strstr(column->meaning, "NULL") && one_in(generator, 2))
        return NAN;
    if (one_in(generator, 4))
        return 0;
    return (double)below(generator, 2000) / (one_in(generator, 4) ? 1e6 : 1e3);
}

static int64_t draw_integer(struct generator *generator, const struct stored_column *column)
{
    // The first value of a list of kinds is the usual one, such as work among the states.
    if (column->least == 0 && column->most > 1 && one_in(generator, 4))
        return 0;
    int64_t least = GREATER(column->least, -1);
    int64_t most = column->most <= UINT8_MAX ? column->most : one_in(generator, 8) ? 5000 : 8;
    return least + below(generator, LESSER(most, column->most) - least + 1);
}

// A reference to a row's own table leads to an earlier row.
static int64_t draw_reference(struct generator *generator, const struct stored_column *column,
                              enum stored_table_id id, size_t row)
{
    size_t count = column->target == id ? row : generator->counts[column->target];
    if (count == 0)
        return column->least;
    return column->least == NO_ID && one_in(generator, 3) ? NO_ID : below(generator, count);
}

static void add_row(struct generator *generator, enum stored_table_id id, size_t number)
{
    const struct stored_table *table = stored_tables[id];
    void *row = stored_rows_add(generator->profile, table);
    for (int at = 0; at < table->column_count; at++) {
        const struct stored_column *column = &table->columns[at];
        if (stored_is_string(column))
            *(const char **)stored_field(column, row) = draw_text(generator, table, column);
        else if (column->type == STORED_REAL)
            *(double *)stored_field(column, row) = draw_real(generator, column);
        else if (column->target == STORED_NOTHING)
            stored_set_integer(column, row, draw_integer(generator, column));
        else
            stored_set_integer(column, row, draw_reference(generator, column, id, number));
    }
}

// The functions from here on meet the rules of `profile_check` that the schema does not state.

static void choose_lead_processes(struct profile *profile)
{
    VECTOR_EACH (run, &profile->runs)
        run->lead_process = NO_ID;
    VECTOR_EACH (process, &profile->processes)
        profile->runs.items[process->run].lead_process =
            (row_id)(process - profile->processes.items);
}

static void nest_sites(struct generator *generator)
{
    struct profile *profile = generator->profile;
    struct site_row *sites = profile->sites.items;
    for (row_id id = 0; id < (row_id)profile->sites.count; id++) {
        if (id == 0 || one_in(generator, 4))
            sites[id].kind = one_in(generator, id == 0 ? 2 : 8) ? SITE_SERIAL : SITE_REGION;
        bool encloses = sites[id].kind == SITE_SERIAL || sites[id].kind == SITE_REGION;
        sites[id].region = encloses ? id : sites[sites[id].region].region;
        if (sites[id].same_as != NO_ID && (id == 0 || sites[sites[id].same_as].same_as != NO_ID))
            sites[id].same_as = NO_ID;
        sites[id].level =
            sites[sites[id].region].kind == SITE_SERIAL ? 0 : 1 + one_in(generator, 4);
    }
    size_t kept = 0;
    VECTOR_EACH (stats, &profile->region_stats) {
        stats->site = sites[stats->site].region;
        stats->outer = sites[stats->outer].region;
        if (sites[stats->site].kind == SITE_REGION)
            profile->region_stats.items[kept++] = *stats;
    }
    profile->region_stats.count = kept;
}

static int compare_threads(const void *left, const void *right)
{
    return ORDER(((const struct snapshot_row *)left)->thread,
                 ((const struct snapshot_row *)right)->thread);
}

static void order_observations(struct generator *generator)
{
    struct profile *profile = generator->profile;
    VECTOR_EACH (sample, &profile->samples)
        if (sample->kind == SAMPLE_EVENT && sample->event == NO_ID)
            sample->kind = SAMPLE_USER;
    VECTOR_SORT(&profile->snapshots, compare_threads);
    struct snapshot_row last = {0};
    VECTOR_EACH (snapshot, &profile->snapshots) {
        snapshot->first =
            (snapshot->thread == last.thread ? last.first + last.count : 0) + one_in(generator, 4);
        snapshot->count = LESSER(snapshot->count, 100);
        snapshot->preempted = LESSER(snapshot->preempted, SNAPSHOT_WHOLE - snapshot->on_cpu);
        last = *snapshot;
    }
}

struct profile *random_profile(uint64_t seed)
{
    struct generator generator = {.seed = hash_mix(seed), .profile = profile_create()};
    for (enum stored_table_id id = 0; id < STORED_TABLE_COUNT; id++)
        generator.counts[id] = draw_count(&generator, id);
    for (enum stored_table_id id = 0; id < STORED_TABLE_COUNT; id++)
        for (size_t row = 0; row < generator.counts[id]; row++)
            add_row(&generator, id, row);
    choose_lead_processes(generator.profile);
    nest_sites(&generator);
    order_observations(&generator);
    return generator.profile;
}
