// Transfers and allocations that a device did not need, and kernels too small for their launch.
//
// One `target data` around a loop mends all the constructs in it, so those make one finding. A
// profile sees what crosses to the device and back, but not what a kernel does to its own copy or
// what the host reads. So the remedy says what it takes for granted, and no line is offered.
#include "analysis/advice/advisor.h"
#include "symbols/map_clauses.h"
#include "symbols/source_references.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum { NAMED_MOST = 4, FEWEST_SMALL_KERNELS = 100 };

// A transfer or an allocation of less costs its latency, whatever its size.
static const double SMALL_BYTES = 4096;
// No launch takes longer than this without work of the kernel's in it.
static const double LONGEST_EMPTY_LAUNCH_S = 10e-6;
// Variables with less of the group's waste are not worth a clause.
static const double NOTABLE_SHARE = 0.01;

// One variable, over the constructs of a group.
struct wasted_variable {
    const char *name, *section;
    struct device_account account;
    bool is_always, is_written;
    double gain_s;
};

struct construct_group {
    const struct offload_construct *heaviest;
    const struct source_loop *loop; // NULL if they are in none of their own function.
    double heaviest_s;
    int count;
    bool is_nowait, only_updates;
    VECTOR(struct wasted_variable) variables;
};

// Whether a kernel's own text assigns to the variable. What it calls is not seen.
static bool kernel_writes(struct advisor *advisor, const struct offload_construct *construct,
                          const char *name)
{
    const struct outline *outline = source_outline(&advisor->source, construct->place.file_id);
    const struct directive *directive = advisor_directive(advisor, &construct->place);
    if (construct->kind != SITE_TARGET || !directive)
        return false;
    struct line_range block = directive->block;
    const struct source_loop *loop = outline_loop_after(outline, directive->lines.last);
    if (!block.first && loop)
        block = loop->lines;
    SCOPED(pool_deinit) struct pool pool = {0};
    SCOPED(vector_deinit) source_references references = {0};
    for (int32_t line = block.first; line > 0 && line <= block.last; line++) {
        outline_references(outline, line, &pool, &references);
        VECTOR_EACH (reference, &references)
            if (reference->is_written && strcasecmp(reference->path, name) == 0)
                return true;
    }
    return false;
}

static bool is_mapped_always(struct advisor *advisor, const struct offload_construct *construct,
                             const char *name)
{
    SCOPED(pool_deinit) struct pool pool = {0};
    SCOPED(vector_deinit) clause_items items = {0};
    directive_list_mapped(advisor_directive(advisor, &construct->place), &pool, &items);
    VECTOR_EACH (item, &items)
        if (item->is_always && strcasecmp(item->variable, name) == 0)
            return true;
    return false;
}

static void add_variable(struct advisor *advisor, struct construct_group *group,
                         const struct offload_construct *construct,
                         const struct offload_variable *variable)
{
    struct wasted_variable *joined = NULL;
    VECTOR_EACH (known, &group->variables)
        if (*variable->name && strcmp(known->name, variable->name) == 0)
            joined = known;
    if (!joined) {
        joined = VECTOR_ADD(&group->variables);
        *joined = (struct wasted_variable){.name = variable->name, .section = variable->section};
    }
    device_account_add(&joined->account, &variable->account);
    if (*variable->name && device_repeats_of(&variable->account).count > 0) {
        joined->is_always |= is_mapped_always(advisor, construct, variable->name);
        joined->is_written |= kernel_writes(advisor, construct, variable->name);
    }
}

// Takes back the repeats that are no waste: those that a sample showed where it is known to miss
// changes, and sends that undo what a kernel has written.
static void discount(struct wasted_variable *variable)
{
    struct device_account *account = &variable->account;
    bool misses = account->remarks[REMARK_PARTLY_CHANGED].count > 0;
    for (int remark = REMARK_SENT_AGAIN; remark <= REMARK_FETCHED_UNCHANGED; remark++)
        if (misses && device_repeats_of(account).unproved > 0)
            account->remarks[remark].wall_s = 0;
    if (variable->is_written && !(account->operations[DEVICE_FETCH].count > 0))
        account->remarks[REMARK_SENT_AGAIN].wall_s = 0;
    for (int remark = REMARK_SENT_AGAIN; remark <= REMARK_FETCHED_UNCHANGED; remark++)
        if (!(account->remarks[remark].wall_s > 0))
            account->remarks[remark] = (struct device_amount){0};
    if (!(account->remarks[REMARK_ROUND_TRIP].count > 0))
        account->unread_wall_s = 0;
    variable->gain_s = device_repeats_of(account).wall_s + account->unread_wall_s +
                       account->remarks[REMARK_ALLOCATED_AGAIN].wall_s;
}

static int more_gain_first(const void *left, const void *right)
{
    const struct wasted_variable *a = left, *b = right;
    return a->gain_s != b->gain_s ? ORDER(b->gain_s, a->gain_s) : strcmp(a->name, b->name);
}

static const char *with_sentence(struct pool *pool, const char *text, const char *sentence)
{
    return pool_format(pool, "%s%s%s", text, *text && *sentence ? " " : "", sentence);
}

static const char *shown_name(struct pool *pool, const struct wasted_variable *variable)
{
    return *variable->name ? pool_format(pool, "`%s`", variable->name) : "An unnamed variable";
}

static const char *times_text(struct pool *pool, struct device_amount amount)
{
    return pool_format(pool, "%s time%s (%s)", COUNT_TEXT(amount.count), PLURAL(amount.count),
                       FIGURE_TEXT(BYTES, amount.bytes));
}

static const char *describe_variable(struct pool *pool, const struct wasted_variable *variable)
{
    static const struct {
        enum device_remark remark;
        const char *words;
    } kinds[] = {{REMARK_SENT_AGAIN, "was sent again unchanged"},
                 {REMARK_ROUND_TRIP, "came back and was sent again as it came"},
                 {REMARK_FETCHED_UNCHANGED, "came back unchanged"}};
    const char *text = "";
    for (size_t at = 0; at < COUNT_OF(kinds); at++)
        if (variable->account.remarks[kinds[at].remark].count > 0)
            text = pool_format(pool, "%s%s %s %s", text,
                               *text ? ", and" : shown_name(pool, variable), kinds[at].words,
                               times_text(pool, variable->account.remarks[kinds[at].remark]));
    return *text ? pool_format(pool, "%s.", text) : "";
}

static const char *describe_group(struct pool *pool, const struct construct_group *group,
                                  const struct device_account *all)
{
    const char *text = "";
    size_t repeated = 0;
    VECTOR_EACH (variable, &group->variables)
        if (device_repeats_of(&variable->account).count > 0 && repeated++ < NAMED_MOST)
            text = with_sentence(pool, text, describe_variable(pool, variable));
    if (repeated > NAMED_MOST)
        text = pool_format(pool, "%s `ompscope offload` shows %zu more such variables.", text,
                           repeated - NAMED_MOST);
    if (all->remarks[REMARK_ALLOCATED_AGAIN].count > 0)
        text = with_sentence(pool, text,
                             pool_format(pool,
                                         "Memory that had just been freed was allocated again %s.",
                                         times_text(pool, all->remarks[REMARK_ALLOCATED_AGAIN])));
    if (group->count > 1)
        text =
            pool_format(pool, "%s That is over the %d constructs of the loop.", text, group->count);
    return text;
}

static bool stays_on_device(const struct wasted_variable *variable)
{
    const struct device_amount *remarks = variable->account.remarks;
    return remarks[REMARK_SENT_AGAIN].count + remarks[REMARK_ROUND_TRIP].count > 0;
}

static bool is_reallocated(const struct wasted_variable *variable)
{
    return variable->account.remarks[REMARK_ALLOCATED_AGAIN].count > 0;
}

// Data that are ever fetched are fetched once more at the end, which is safe whatever a sample has
// missed.
static enum map_type type_for(const struct wasted_variable *variable)
{
    if (!stays_on_device(variable))
        return MAP_TYPE_ALLOC;
    return variable->account.operations[DEVICE_FETCH].count > 0 ? MAP_TYPE_TOFROM : MAP_TYPE_TO;
}

// Where libgomp's one block was allocated again, any variable that is moved may be in it.
static bool needs_clause(const struct wasted_variable *variable, bool block_repeats, double least_s)
{
    return *variable->name &&
           ((variable->gain_s > least_s &&
             (stays_on_device(variable) || is_reallocated(variable))) ||
            (block_repeats && device_transfers_of(&variable->account).time_s > least_s));
}

static const char *conditions_for(struct pool *pool, const struct wasted_variable *variable,
                                  const struct advisor *advisor)
{
    const struct device_account *account = &variable->account;
    const struct device_amount *remarks = account->remarks;
    const char *name = variable->name, *text = "";
    double changed = account->operations[DEVICE_SEND].count - remarks[REMARK_SENT_AGAIN].count -
                     remarks[REMARK_ROUND_TRIP].count;
    if (!stays_on_device(variable))
        return device_transfers_of(account).count > 0
                   ? pool_format(pool,
                                 "`%s` must still be copied each time, so add `always` to its own "
                                 "`map` clause.",
                                 name)
                   : "";
    if (variable->is_always)
        text = pool_format(pool, "Take `always` out of the clause for `%s`.", name);
    if (changed > advisor->query->rank_count)
        text = with_sentence(pool, text,
                             pool_format(pool,
                                         "The host changes `%s` at times, and must then send it "
                                         "with `target update to(%s)`.",
                                         name, variable->section));
    if (remarks[REMARK_ROUND_TRIP].count > 0)
        text = with_sentence(
            pool, text,
            pool_format(
                pool,
                "If the host reads `%s` in between, fetch it there with `target update from(%s)`.",
                name, variable->section));
    return text;
}

static const char *where_to_map(struct advisor *advisor, const struct construct_group *group,
                                const char *clauses)
{
    const struct source_location *place = &group->heaviest->place;
    const char *directive = directive_in_language(
        advisor->pool, place, pool_format(advisor->pool, "target data%s", clauses));
    if (group->loop)
        return pool_format(advisor->pool, "Put %s around the loop at line %d.", directive,
                           group->loop->lines.first);
    return pool_format(advisor->pool, "Put %s around the loop that repeats this construct.",
                       directive);
}

static const char *remedy_by_mapping(struct advisor *advisor, const struct construct_group *group,
                                     double least_s)
{
    static const char *const words[] = {"alloc", "to", "from", "tofrom"};
    static const enum map_type order[] = {MAP_TYPE_TO, MAP_TYPE_TOFROM, MAP_TYPE_ALLOC};
    struct pool *pool = advisor->pool;
    bool block_repeats = false, has_unnamed = false, only_sends = false;
    VECTOR_EACH (variable, &group->variables) {
        block_repeats |= !*variable->name && is_reallocated(variable) && variable->gain_s > least_s;
        has_unnamed |= !*variable->name && stays_on_device(variable) && variable->gain_s > least_s;
    }
    const char *clauses = "", *conditions = "";
    for (size_t at = 0; at < COUNT_OF(order); at++) {
        const char *list = "";
        VECTOR_EACH (variable, &group->variables) {
            if (type_for(variable) != order[at] || !needs_clause(variable, block_repeats, least_s))
                continue;
            list = pool_format(pool, "%s%s%s", list, *list ? ", " : "", variable->section);
            conditions = with_sentence(pool, conditions, conditions_for(pool, variable, advisor));
            only_sends |= order[at] == MAP_TYPE_TO;
        }
        if (*list)
            clauses = pool_format(pool, "%s map(%s: %s)", clauses, words[order[at]], list);
    }
    if (!*clauses && !has_unnamed && !block_repeats)
        return "";
    const char *text = with_sentence(
        pool, where_to_map(advisor, group, *clauses ? clauses : " map(…)"), conditions);
    if (has_unnamed || !*clauses)
        text = with_sentence(pool, text,
                             "List there the arrays that the host leaves alone in between; the "
                             "profile lacks some of their names, which a build with -g may give.");
    if (only_sends)
        text = with_sentence(pool, text, "No kernel may change what is mapped `to`.");
    return text;
}

static const char *remedy_for_fetches(struct pool *pool, const struct construct_group *group,
                                      double least_s)
{
    const char *text = "";
    VECTOR_EACH (variable, &group->variables) {
        if (stays_on_device(variable) ||
            !(variable->account.remarks[REMARK_FETCHED_UNCHANGED].wall_s > least_s))
            continue;
        const char *name = *variable->name ? shown_name(pool, variable) : "that variable";
        text = with_sentence(
            pool, text,
            variable->account.operations[DEVICE_SEND].count > 0
                ? pool_format(pool,
                              "If no kernel changes %s, for any input, map it with `map(to: %s)`.",
                              name, *variable->section ? variable->section : "…")
                : pool_format(pool, "Fetch %s only after a kernel has changed it.", name));
    }
    return text;
}

static const char *remedy_for(struct advisor *advisor, const struct construct_group *group,
                              double least_s)
{
    const struct wasted_variable *first = group->variables.items;
    if (group->heaviest->kind == SITE_DEVICE_MEMORY)
        return "Allocate the device's memory once, before the loop, and reuse it.";
    if (group->only_updates)
        return pool_format(
            advisor->pool,
            "Update %s only where the other side has changed it; the data are on the "
            "device already.",
            *first->name ? shown_name(advisor->pool, first) : "the variable");
    return with_sentence(advisor->pool, remedy_by_mapping(advisor, group, least_s),
                         remedy_for_fetches(advisor->pool, group, least_s));
}

static void name_cause(struct finding *finding, const struct device_account *all)
{
    const struct {
        double gain_s;
        const char *cause, *headline;
    } causes[] = {
        {all->remarks[REMARK_SENT_AGAIN].wall_s, "sent_again",
         "Data go to the device again and again, unchanged."},
        {all->remarks[REMARK_ROUND_TRIP].wall_s + all->unread_wall_s, "round_trip",
         "Data come back from the device only to be sent to it again."},
        {all->remarks[REMARK_FETCHED_UNCHANGED].wall_s, "fetched_unchanged",
         "Data come back from the device unchanged."},
        {all->remarks[REMARK_ALLOCATED_AGAIN].wall_s, "repeated_allocation",
         "The device's memory is allocated and freed over and over."},
    };
    size_t largest = 0;
    for (size_t at = 0; at < COUNT_OF(causes); at++) {
        finding->gain_s += causes[at].gain_s;
        largest = causes[at].gain_s > causes[largest].gain_s ? at : largest;
    }
    finding->cause = causes[largest].cause;
    finding->headline = causes[largest].headline;
}

static void advise_on_group(struct advisor *advisor, struct construct_group *group)
{
    struct device_account all = {0};
    VECTOR_EACH (variable, &group->variables) {
        discount(variable);
        device_account_add(&all, &variable->account);
    }
    struct finding finding = {.kind = FINDING_DEVICE_TRANSFERS};
    name_cause(&finding, &all);
    if (!advisor_could_show(advisor, NULL, finding.gain_s))
        return;
    VECTOR_SORT(&group->variables, more_gain_first);
    bool is_proved = !(device_repeats_of(&all).unproved > 0);
    VECTOR_EACH (variable, &group->variables)
        if (!finding.variable && *variable->name)
            finding.variable = variable->name;
    finding.evidence = describe_group(advisor->pool, group, &all);
    finding.remedy = remedy_for(advisor, group, NOTABLE_SHARE * finding.gain_s);
    // The summary shows only the remedy's first sentence, so the condition is part of that.
    if (!is_proved && *finding.remedy) {
        finding.evidence = with_sentence(
            advisor->pool, finding.evidence,
            "Large transfers were compared by a sample of their bytes, which can miss a change.");
        finding.remedy = pool_format(
            advisor->pool, "Once `ompscope record --compare-transfers` confirms this: %c%s",
            tolower((unsigned char)*finding.remedy), finding.remedy + 1);
    }
    // The host may have had other work to do beside a deferred construct.
    finding.basis = is_proved && !group->is_nowait ? BASIS_ESTIMATE : BASIS_BOUND;
    advisor_report(advisor, group->heaviest->place, NULL, finding);
}

static const struct source_loop *outermost_loop(struct advisor *advisor,
                                                const struct source_location *place)
{
    const struct outline *outline = source_outline(&advisor->source, place->file_id);
    const struct source_loop *loop = outline_loop_around(outline, place->line);
    while (loop && outline_outer_loop(outline, loop))
        loop = outline_outer_loop(outline, loop);
    return loop;
}

static void advise_on_waste(struct advisor *advisor)
{
    KEYED(struct construct_group) groups = {0};
    VECTOR_EACH (construct, &advisor->offload.constructs) {
        double waste_s = device_repeats_of(&construct->account).wall_s +
                         construct->account.remarks[REMARK_ALLOCATED_AGAIN].wall_s;
        const struct source_loop *loop = construct->kind == SITE_DEVICE_MEMORY
                                             ? NULL
                                             : outermost_loop(advisor, &construct->place);
        struct construct_group *group = KEYED_AT(
            &groups, (uintptr_t)loop, loop ? 0 : query_places(advisor->query)[construct->site]);
        group->only_updates = (group->only_updates || !group->heaviest) &&
                              (construct->kind == SITE_TARGET_UPDATE || !(waste_s > 0));
        if (!group->heaviest || waste_s > group->heaviest_s) {
            group->heaviest = construct;
            group->heaviest_s = waste_s;
        }
        group->loop = loop;
        group->count += waste_s > 0;
        group->is_nowait |= construct->is_nowait && waste_s > 0;
        VECTOR_EACH (variable, &construct->variables)
            add_variable(advisor, group, construct, variable);
    }
    VECTOR_EACH (group, &groups) {
        advise_on_group(advisor, group);
        vector_deinit(&group->variables);
    }
    KEYED_DEINIT(&groups);
}

// The wall time of the small operations that each launch brings with it, unless they are waste.
static double small_operations_s(const struct offload_construct *construct)
{
    double sum_s = 0;
    VECTOR_EACH (variable, &construct->variables) {
        const struct device_account *account = &variable->account;
        struct device_amount all = device_transfers_of(account);
        device_amount_add(&all, account->operations[DEVICE_ALLOCATE]);
        device_amount_add(&all, account->operations[DEVICE_FREE]);
        if (all.bytes < SMALL_BYTES * all.count)
            sum_s += all.wall_s - device_repeats_of(account).wall_s -
                     account->remarks[REMARK_ALLOCATED_AGAIN].wall_s;
    }
    return sum_s;
}

static void advise_on_small_kernel(struct advisor *advisor,
                                   const struct offload_construct *construct)
{
    struct device_amount launches = construct->account.operations[DEVICE_LAUNCH];
    // The host does not wait for a deferred kernel, and so may not know how long that is.
    if (construct->is_nowait ||
        launches.count < FEWEST_SMALL_KERNELS * advisor->query->rank_count ||
        !(launches.time_s > 0))
        return;
    double kernel_s = launches.time_s / launches.count;
    double empty_s = fmin(advisor->offload.account.shortest_launch_s, LONGEST_EMPTY_LAUNCH_S);
    double launching_s = launches.wall_s * fmin(empty_s / kernel_s, 1);
    double gain_s = launching_s + construct->account.operations[DEVICE_RUNTIME].wall_s +
                    small_operations_s(construct);
    if (gain_s < launches.wall_s - launching_s)
        return;
    double cost_s = gain_s / launches.wall_s * kernel_s;
    advisor_report(
        advisor, construct->place, NULL,
        (struct finding){
            .kind = FINDING_DEVICE_TRANSFERS,
            .cause = "small_kernels",
            .headline = "The kernel is too small for what launching it costs.",
            .evidence = pool_format(
                advisor->pool,
                "The host waited %s for each of its %s launches. Launching, with "
                "the arguments, took about %s each time.",
                SECONDS_TEXT(kernel_s), COUNT_TEXT(launches.count), SECONDS_TEXT(cost_s)),
            .remedy = "Give each launch more to do: move the loop around it into the `target` "
                      "region, with `collapse` if its iterations are independent, or join it with "
                      "the kernels next to it.",
            .gain_s = gain_s});
}

void advise_on_device_transfers(struct advisor *advisor)
{
    advise_on_waste(advisor);
    VECTOR_EACH (construct, &advisor->offload.constructs)
        advise_on_small_kernel(advisor, construct);
}
