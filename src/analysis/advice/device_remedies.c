#include "analysis/advice/device_remedies.h"

#include <ctype.h>

enum { NAMED_MOST = 4 };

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

static const char *describe_variable(struct pool *pool, const struct wasted_variable *variable,
                                     double least_s)
{
    static const struct {
        enum device_remark remark;
        const char *words;
    } kinds[] = {{REMARK_SENT_AGAIN, "was sent again unchanged"},
                 {REMARK_ROUND_TRIP, "came back and was sent again as it came"},
                 {REMARK_FETCHED_UNCHANGED, "came back unchanged"}};
    const char *text = "";
    for (size_t at = 0; at < COUNT_OF(kinds); at++)
        if (variable->account.remarks[kinds[at].remark].wall_s > least_s)
            text = pool_format(pool, "%s%s %s %s", text,
                               *text ? ", and" : shown_name(pool, variable), kinds[at].words,
                               times_text(pool, variable->account.remarks[kinds[at].remark]));
    return *text ? pool_format(pool, "%s.", text) : "";
}

const char *device_waste_evidence(struct advisor *advisor, const struct construct_group *group)
{
    struct pool *pool = advisor->pool;
    const char *text = "";
    size_t described = 0;
    VECTOR_EACH (variable, &group->variables) {
        const char *sentence = describe_variable(pool, variable, group->least_s);
        if (*sentence && described++ < NAMED_MOST)
            text = with_sentence(pool, text, sentence);
    }
    if (described > NAMED_MOST)
        text = pool_format(pool, "%s `ompscope offload` shows %zu more such variables.", text,
                           described - NAMED_MOST);
    struct device_amount allocations = group->account.remarks[REMARK_ALLOCATED_AGAIN];
    if (allocations.wall_s > group->least_s)
        text = with_sentence(pool, text,
                             pool_format(pool, "Memory that had been freed was allocated again %s.",
                                         times_text(pool, allocations)));
    if (group->has_several_lines)
        text = with_sentence(pool, text,
                             "That is over several constructs, of which this one loses most.");
    if (!construct_group_is_proved(group))
        text = with_sentence(
            pool, text,
            "Large transfers were compared by a sample of their bytes, which can miss a change.");
    return text;
}

static bool stays_on_device(const struct wasted_variable *variable)
{
    return variable->account.remarks[REMARK_SENT_AGAIN].count > 0 || variable->makes_round_trips;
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
    return variable->is_result ? MAP_TYPE_TOFROM : MAP_TYPE_TO;
}

// Where libgomp's one block was allocated again, any variable that is moved may be in it.
static bool needs_clause(const struct wasted_variable *variable, bool block_repeats, double least_s)
{
    return *variable->name && ((variable->gain_s > least_s &&
                                (stays_on_device(variable) || is_reallocated(variable))) ||
                               ((block_repeats || variable->makes_round_trips) &&
                                device_transfers_of(&variable->account).time_s > least_s));
}

static const char *conditions_for(struct pool *pool, const struct wasted_variable *variable)
{
    const struct device_account *account = &variable->account;
    const struct device_amount *remarks = account->remarks;
    const char *name = variable->name, *text = "";
    double changed = account->operations[DEVICE_SEND].count - remarks[REMARK_SENT_AGAIN].count -
                     remarks[REMARK_ROUND_TRIP].count - remarks[REMARK_FIRST_SEND].count;
    if (!stays_on_device(variable))
        return device_transfers_of(account).count > 0
                   ? pool_format(pool,
                                 "`%s` must still be copied each time, so add `always` to its own "
                                 "`map` clause.",
                                 name)
                   : "";
    if (variable->is_always)
        text = pool_format(pool, "Take `always` out of the clause for `%s`.", name);
    if (changed >= 1)
        text = with_sentence(pool, text,
                             pool_format(pool,
                                         "The host changes `%s` at times, and must then send it "
                                         "with `target update to(%s)`.",
                                         name, variable->section));
    if (variable->makes_round_trips || account->operations[DEVICE_FETCH].count > 0)
        text = with_sentence(pool, text,
                             pool_format(pool,
                                         "If the host reads or changes `%s` in between, first "
                                         "fetch it there with `target update from(%s)`.",
                                         name, variable->section));
    return text;
}

static const char *where_to_map(struct advisor *advisor, const struct construct_group *group,
                                const char *clauses)
{
    const struct source_location *place = &group->heaviest->place;
    const char *directive = directive_in_language(
        advisor->pool, place, pool_format(advisor->pool, "target data%s", clauses));
    const struct outline *outline = source_outline(&advisor->source, place->file_id);
    if (group->loop)
        return pool_format(advisor->pool, "Put %s around the loop at line %d%s.", directive,
                           group->loop->lines.first,
                           outline_loop_around(outline, place->line) == group->loop
                               ? ""
                               : ", or around the inner one if the outer allocates these arrays or "
                                 "moves their sections");
    return pool_format(advisor->pool, "Put %s around the loop that repeats %s.", directive,
                       group->has_several_lines ? "these constructs" : "this construct");
}

static const char *remedy_by_mapping(struct advisor *advisor, const struct construct_group *group)
{
    double least_s = group->least_s;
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
            conditions = with_sentence(pool, conditions, conditions_for(pool, variable));
            if (variable->has_other_sections)
                conditions = with_sentence(
                    pool, conditions,
                    pool_format(pool, "Widen the section of `%s` to all that the constructs map.",
                                variable->name));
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
    if (group->names_device)
        text = with_sentence(pool, text, "Give it the same `device` clause.");
    if (only_sends)
        text = with_sentence(pool, text, "No kernel may change what is mapped `to`.");
    return text;
}

static const char *remedy_for_fetches(struct pool *pool, const struct construct_group *group)
{
    double least_s = group->least_s;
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
                : pool_format(pool, "Fetch %s only after a kernel or the host has changed it.",
                              name));
    }
    return text;
}

static const char *remedy_for(struct advisor *advisor, const struct construct_group *group)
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
    return with_sentence(advisor->pool, remedy_by_mapping(advisor, group),
                         remedy_for_fetches(advisor->pool, group));
}

const char *device_waste_remedy(struct advisor *advisor, const struct construct_group *group)
{
    const char *remedy = remedy_for(advisor, group);
    if (construct_group_is_proved(group) || !*remedy)
        return remedy;
    return pool_format(advisor->pool,
                       "Once `ompscope record --compare-transfers` confirms this: %c%s",
                       tolower((unsigned char)*remedy), remedy + 1);
}
