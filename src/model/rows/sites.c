// Decides which cells are one site, and names it.
//
// The compiler may copy a construct, by inlining, unrolling or for each instance of a template, and
// each copy has its own cells. Copies with the same place in the source are one construct. A region
// then has one site for each of its calling contexts, and each of those has its own sites for the
// constructs inside. The first site of a construct is named from the binary, and the others are
// copies that refer to it by `same_as`.
#include "model/rows/build.h"
#include "model/rows/contexts.h"

#include <string.h>

struct site_table {
    struct build *build;
    KEYED(row_id) by_code;  // Each compiled copy of a construct.
    KEYED(int32_t) on_line; // How many outlined constructs a compiled function has on a line.
    KEYED(row_id) by_source;
    KEYED(row_id) by_context;  // By first site and context, or first site and region.
    struct index used_regions; // The first sites that a context has taken.
    struct context_table contexts;
};

static const struct model_site_counters *region_cell(const struct model *model,
                                                     const struct model_site_counters *cell)
{
    if (cell->region == NO_ID || cell->account.kind == SITE_REGION ||
        cell->account.kind == SITE_SERIAL)
        return NULL;
    const struct model_site_counters *region = &model->cells.items[cell->region];
    return region->account.kind == SITE_REGION ? region : NULL;
}

static const char *symbol_at(const struct profile *profile, row_id location)
{
    if (location == NO_ID)
        return "";
    row_id frame = profile->locations.items[location].frame;
    return profile->functions.items[profile->frames.items[frame].function].symbol;
}

// Numbers the compiled function that a construct was outlined from. The instances of a template
// differ in this, and two constructs that a macro put on one line do not.
static int32_t home_of(struct build *build, const struct site_clues *clues, row_id location)
{
    const char *symbol = symbol_at(build->profile, location);
    size_t length = strcspn(symbol, ".");
    if (length == 0 && clues->caller.module != NO_ID) {
        symbol = symbol_at(build->profile, naming_location(build->naming, clues->caller));
        length = strcspn(symbol, ".");
    }
    return index_add(&build->model->strings, symbol, length, NULL);
}

// Numbers a function's name without the arguments of templates.
static int32_t generic_name(struct index *strings, const char *name)
{
    SCOPED(free_pointer) char *generic = string_copy(name);
    const char *symbolic = strstr(name, "operator");
    size_t length = 0, depth = 0;
    for (const char *at = name; *at; at++) {
        // The angle brackets in an operator's own name enclose nothing.
        bool plain = depth == 0 && symbolic && at >= symbolic;
        depth += *at == '<' && !plain;
        if (depth == 0)
            generic[length++] = *at;
        depth -= *at == '>' && depth > 0;
    }
    return index_add(strings, generic, length, NULL);
}

static row_id add_site(struct site_table *table, struct site_row row,
                       const struct site_clues *clues)
{
    struct build *build = table->build;
    struct site_name name = naming_site(build->naming, clues);
    if (row.kind == SITE_BARRIER)
        row.kind = naming_barrier_kind(build->naming, name);
    if (clues->kind == SITE_LOOP)
        row.kind = naming_loop_kind(build->naming, name);
    if (row.kind == SITE_LOOP && clues->kind == SITE_BARRIER)
        row.schedule = SCHEDULE_STATIC;
    struct index *strings = &build->model->strings;
    int32_t function = generic_name(strings, name.function);
    int32_t label = index_add_string(strings, row.label, NULL);
    // Without a line, every copy is taken for a construct of its own.
    int64_t ordinal = -(int64_t)table->by_code.count;
    if (name.file != NO_ID && name.line > 0 && !clues->outlined) {
        ordinal = 0;
    } else if (name.file != NO_ID && name.line > 0) {
        int32_t home = home_of(build, clues, name.location);
        int32_t instance = index_add_string(strings, name.function, NULL);
        ordinal = (*KEYED_AT(&table->on_line, row.process, row.level, row.region, row.kind,
                             name.file, name.line, home, instance))++;
    }
    size_t known = table->by_source.count;
    row_id *site = KEYED_AT(&table->by_source, row.process, row.level, row.region, row.kind,
                            name.file, name.line, function, label, ordinal);
    if (table->by_source.count > known) {
        *site = (row_id)build->profile->sites.count;
        row.region = row.kind == SITE_REGION ? *site : row.region;
        row.function = name.function;
        row.file = name.file;
        row.line = name.line;
        row.location = name.location;
        row.label = pool_string(&build->profile->pool, row.label);
        VECTOR_PUSH(&build->profile->sites, row);
    } else if (strcmp(build->profile->sites.items[*site].function, name.function) != 0) {
        build->profile->sites.items[*site].function =
            pool_string(&build->profile->pool, strings->keys.items[function].bytes);
    }
    return *site;
}

static struct site_clues clues_of(const struct build *build, row_id process,
                                  const struct model_site_counters *cell)
{
    const struct model_site_counters *region = region_cell(build->model, cell);
    return (struct site_clues){
        .kind = cell->account.kind,
        .outlined = cell->account.outlined,
        .code = build_address(build, process, cell->account.code),
        .caller = build_address(build, process, cell->account.caller),
        .callee = build_address(build, process, cell->account.callee),
        .region = region && region->account.outlined
                      ? build_address(build, process, region->account.code)
                      : NAMING_NOWHERE,
        .label = cell->label[0] ? cell->label : NULL,
    };
}

// The first site of the cell's construct. `around` is that of its region, or NO_ID for a region.
static row_id first_site_of(struct site_table *table, const struct model_site_counters *cell,
                            row_id around)
{
    struct build *build = table->build;
    const struct arena_site_counters *account = &cell->account;
    row_id process = build->model->threads.items[cell->thread].process;
    struct site_clues clues = clues_of(build, process, cell);
    int32_t level =
        around == NO_ID ? GREATER(account->level, 1) : build->profile->sites.items[around].level;
    // The model's strings are unique, so a label's address stands for it.
    const char *label = account->outlined ? NULL : clues.label;
    bool is_routine = account->kind == SITE_MPI || account->kind == SITE_DEVICE_MEMORY;
    size_t known = table->by_code.count;
    row_id *site =
        KEYED_AT(&table->by_code, process, level, around, account->kind, clues.code.module,
                 clues.code.address, account->callee, (uintptr_t)label);
    if (table->by_code.count > known)
        *site = add_site(table,
                         (struct site_row){.process = process,
                                           .kind = account->kind,
                                           .region = around,
                                           .level = level,
                                           .label = is_routine ? cell->label : "",
                                           .context = NO_ID,
                                           .same_as = NO_ID},
                         &clues);
    return *site;
}

static row_id copy_site(struct profile *profile, row_id first, row_id region)
{
    struct site_row row = profile->sites.items[first];
    row.region = region == NO_ID ? (row_id)profile->sites.count : region;
    row.same_as = first;
    VECTOR_PUSH(&profile->sites, row);
    return (row_id)profile->sites.count - 1;
}

static row_id site_of_region(struct site_table *table, const struct model_site_counters *cell)
{
    struct build *build = table->build;
    row_id first = first_site_of(table, cell, NO_ID);
    int32_t record = KEYED_FIND(&build->model->contexts, build->profile->sites.items[first].process,
                                cell->account.context);
    row_id context =
        contexts_stack(&table->contexts, record == INDEX_ABSENT ? NO_ID : record, first);
    size_t known = table->by_context.count;
    row_id *site = KEYED_AT(&table->by_context, first, context);
    if (table->by_context.count > known) {
        bool is_unused;
        index_add(&table->used_regions, KEY(first), &is_unused);
        *site = is_unused ? first : copy_site(build->profile, first, NO_ID);
        build->profile->sites.items[*site].context = context;
    }
    return *site;
}

static void note_schedule(struct site_row *row, const struct arena_site_counters *account)
{
    if (row->kind == SITE_SECTIONS || account->schedule == SCHEDULE_UNKNOWN ||
        account->schedule >= SCHEDULE_COUNT)
        return;
    row->schedule = account->schedule;
    row->chunk_size = model_count(account->chunk_size);
    row->runtime_schedule = account->runtime_schedule != 0;
}

// `around` is the site of the cell's region, or the serial site.
static row_id site_of_construct(struct site_table *table, const struct model_site_counters *cell,
                                row_id around)
{
    struct build *build = table->build;
    row_id first_around = build->profile->sites.items[around].same_as;
    row_id first = first_site_of(table, cell, first_around == NO_ID ? around : first_around);
    size_t known = table->by_context.count;
    row_id *site = KEYED_AT(&table->by_context, first, around);
    if (table->by_context.count > known)
        *site = first_around == NO_ID ? first : copy_site(build->profile, first, around);
    note_schedule(&build->profile->sites.items[*site], &cell->account);
    if (build->profile->sites.items[first].schedule == SCHEDULE_UNKNOWN)
        note_schedule(&build->profile->sites.items[first], &cell->account);
    if (cell->account.kind == SITE_TASK)
        *UPSERT(&build->task_index, &build->task_sites, KEY(around, cell->account.code)) = *site;
    return *site;
}

static void add_serial_sites(struct build *build)
{
    for (row_id process = 0; process < (row_id)build->profile->processes.count; process++) {
        row_id id = (row_id)build->profile->sites.count;
        VECTOR_PUSH(&build->serial_sites, id);
        *VECTOR_ADD(&build->profile->sites) = (struct site_row){.process = process,
                                                                .kind = SITE_SERIAL,
                                                                .region = id,
                                                                .function = "",
                                                                .file = NO_ID,
                                                                .location = NO_ID,
                                                                .label = "",
                                                                .context = NO_ID,
                                                                .same_as = NO_ID};
    }
}

// Outlined code is named first, as naming asks; a cell that was never used takes the site around
// it.
enum pass { PASS_REGIONS, PASS_OUTLINED, PASS_REST, PASS_COUNT };

static enum pass pass_of(const struct arena_site_counters *account)
{
    if (account->kind == SITE_REGION)
        return PASS_REGIONS;
    return account->outlined ? PASS_OUTLINED : PASS_REST;
}

static bool is_runtimes_own(const struct build *build, const struct model_site_counters *cell)
{
    if (!site_is_in_libc(cell->account.kind))
        return false;
    row_id process = build->model->threads.items[cell->thread].process;
    row_id module = build_address(build, process, cell->account.code).module;
    return module != NO_ID && build->profile->modules.items[module].kind == MODULE_RUNTIME;
}

static void place_cell(struct site_table *table, struct model_site_counters *cell)
{
    struct build *build = table->build;
    const struct model *model = build->model;
    const struct model_site_counters *region = region_cell(model, cell);
    row_id site = region ? build->cell_sites[POSITION_IN(&model->cells, region)]
                         : build->serial_sites.items[model->threads.items[cell->thread].process];
    cell->runtimes_own = is_runtimes_own(build, cell);
    if (cell->runtimes_own)
        cell->account.count = cell->account.untimed = cell->account.held = 0;
    else if (cell->account.kind != SITE_SERIAL && model_cell_is_used(cell))
        site = cell->account.kind == SITE_REGION ? site_of_region(table, cell)
                                                 : site_of_construct(table, cell, site);
    build->cell_sites[POSITION_IN(&model->cells, cell)] = site;
}

void build_sites(struct build *build)
{
    struct site_table table = {.build = build, .contexts.build = build};
    add_serial_sites(build);
    build->cell_sites = build_no_ids(build->model->cells.count);
    for (enum pass pass = 0; pass < PASS_COUNT; pass++)
        VECTOR_EACH (cell, &build->model->cells)
            if (pass_of(&cell->account) == pass)
                place_cell(&table, cell);
    // A later instance of a template may have made the first site's name more general.
    VECTOR_EACH (site, &build->profile->sites)
        if (site->same_as != NO_ID)
            site->function = build->profile->sites.items[site->same_as].function;
    context_table_deinit(&table.contexts);
    index_deinit(&table.used_regions);
    KEYED_DEINIT(&table.by_context);
    KEYED_DEINIT(&table.by_code);
    KEYED_DEINIT(&table.on_line);
    KEYED_DEINIT(&table.by_source);
}
