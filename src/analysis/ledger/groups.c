#include "analysis/ledger/groups.h"

#include "analysis/code/weights.h"

#include <string.h>

const char *const grouping_names[GROUPING_COUNT] = {"region",   "duration", "thread",
                                                    "function", "rank",     "state"};

// Some time in one state, and what is known about it.
struct fact {
    row_id thread, site; // The site may be NO_ID.
    enum thread_state state;
    double instance_s;
    const char *function;
    double time_s, preempted_s, blocked_s, machine_wait_s;
};

struct node {
    int32_t parent; // NO_ID at the top.
    const char *label;
    int32_t place; // Siblings are in this order, and then by time.
    struct group group;
};

struct builder {
    struct ledger *ledger;
    struct group_order order;
    enum call_family family;
    struct regions regions;
    struct index names, index;
    VECTOR(struct node) nodes;
};

static void builder_deinit(struct builder *builder)
{
    regions_deinit(&builder->regions);
    index_deinit(&builder->names);
    index_deinit(&builder->index);
    vector_deinit(&builder->nodes);
}

static bool has_level(struct group_order order, enum grouping grouping)
{
    for (int level = 0; level < order.count; level++)
        if (order.levels[level] == grouping)
            return true;
    return false;
}

struct error *group_order_parse(const char *list, struct group_order *ret)
{
    *ret = (struct group_order){0};
    SCOPED(free_pointer) char *copy = string_copy(list);
    for (char *rest = copy; rest;) {
        const char *name = strsep(&rest, ",");
        int grouping = 0;
        while (grouping < GROUPING_COUNT && strcmp(name, grouping_names[grouping]) != 0)
            grouping++;
        if (grouping == GROUPING_COUNT)
            return error_format("--group takes a list of region, duration, thread, function, rank "
                                "and state, not '%s'",
                                name);
        if (has_level(*ret, grouping))
            return error_format("--group names %s twice", name);
        ret->levels[ret->count++] = grouping;
    }
    return NULL;
}

static const struct region *region_of(const struct builder *builder, const struct fact *fact)
{
    return fact->site == NO_ID ? NULL
                               : regions_find(&builder->regions, builder->ledger, fact->site);
}

static int32_t duration_of(const struct builder *builder, const struct fact *fact)
{
    const struct region *region = region_of(builder, fact);
    if (!region)
        return DURATION_CLASS_COUNT + (fact->site == NO_ID);
    const struct duration_bucket *bucket = durations_find(&region->durations, fact->instance_s);
    return bucket && !isnan(fact->instance_s) ? duration_class_of(region->limits, bucket)
                                              : DURATION_CLASS_COUNT + 1;
}

// Equal values are one group. Negative regions stand for serial and unknown time.
static int32_t value_of(struct builder *builder, const struct fact *fact, enum grouping grouping)
{
    const struct ledger *ledger = builder->ledger;
    const struct region *region;
    switch (grouping) {
    case BY_REGION:
        region = region_of(builder, fact);
        return region ? (int32_t)(region - builder->regions.rows.items)
                      : -1 - (fact->site == NO_ID);
    case BY_DURATION:
        return duration_of(builder, fact);
    case BY_THREAD:
        return ledger->filter->thread_numbers[fact->thread];
    case BY_FUNCTION:
        return index_add_string(&builder->names, fact->function, NULL);
    case BY_RANK:
        return ledger_rank_of(ledger, ledger->profile->threads.items[fact->thread].process);
    default:
        return fact->state;
    }
}

static const char *region_label(struct builder *builder, int32_t value)
{
    if (value < 0)
        return value == -1 ? "[serial]" : "[unknown]";
    return builder->regions.rows.items[value].title;
}

static const char *label_of(struct builder *builder, const struct fact *fact,
                            enum grouping grouping, int32_t value)
{
    switch (grouping) {
    case BY_REGION:
        return region_label(builder, value);
    case BY_DURATION:
        return value < DURATION_CLASS_COUNT
                   ? duration_class_names[value]
                   : region_label(builder, DURATION_CLASS_COUNT - 1 - value);
    case BY_FUNCTION:
        return fact->function;
    case BY_STATE:
        return thread_states[value].name;
    default:
        return value < 0
                   ? "[no rank]"
                   : pool_format(&builder->ledger->pool, "%s %d", grouping_names[grouping], value);
    }
}

static void add_fact(struct builder *builder, const struct fact *fact)
{
    const struct site_row *sites = builder->ledger->profile->sites.items;
    if (!call_family_has(builder->family,
                         fact->site == NO_ID ? SITE_SERIAL : sites[fact->site].kind, fact->state))
        return;
    int32_t parent = NO_ID;
    for (int level = 0; level < builder->order.count && fact->time_s > 0; level++) {
        enum grouping grouping = builder->order.levels[level];
        int32_t key[] = {parent, value_of(builder, fact, grouping)};
        bool added;
        int32_t id = index_add(&builder->index, key, sizeof key, &added);
        bool has_order = grouping == BY_THREAD || grouping == BY_RANK || grouping == BY_DURATION;
        if (added)
            VECTOR_PUSH(&builder->nodes,
                        (struct node){.parent = parent,
                                      .label = label_of(builder, fact, grouping, key[1]),
                                      .place = has_order ? key[1] : 0,
                                      .group = {.depth = level,
                                                .account = pool_zeroed(&builder->ledger->pool, 1,
                                                                       sizeof(struct account))}});
        struct group *group = &builder->nodes.items[id].group;
        group->time_s += fact->time_s;
        group->account->time_s[fact->state] += fact->time_s;
        group->account->preempted_s[fact->state] += fact->preempted_s;
        group->account->blocked_s[fact->state] += fact->blocked_s;
        group->account->machine_wait_s[fact->state] += fact->machine_wait_s;
        parent = id;
    }
}

static void add_bookings(struct builder *builder)
{
    VECTOR_EACH (booking, &builder->ledger->bookings) {
        const struct account *account = &booking->account;
        for (int state = 0; state < STATE_COUNT; state++)
            add_fact(builder, &(struct fact){.thread = booking->row->thread,
                                             .site = booking->row->site,
                                             .state = state,
                                             .time_s = account->time_s[state],
                                             .preempted_s = account->preempted_s[state],
                                             .blocked_s = account->blocked_s[state],
                                             .machine_wait_s = account->machine_wait_s[state]});
    }
}

static void add_samples(struct builder *builder)
{
    struct ledger *ledger = builder->ledger;
    struct call_tree *tree = ledger_tree(ledger);
    SCOPED(weights_deinit) struct weights weights;
    weights_init(&weights, tree, ledger->filter, (struct measure){.kind = MEASURE_WALL});
    VECTOR_EACH (weight, &weights.rows) {
        const struct sample_row *sample = weight->sample;
        struct fact fact = {.thread = weight->thread,
                            .site = sample ? sample->site : NO_ID,
                            .state = sample ? sample->state : STATE_OTHER,
                            .instance_s = sample ? sample->instance_s : NAN,
                            .function = sample ? sampled_function_name(tree, sample)
                                               : call_tree_function_at(tree, weight->node)->name,
                            .time_s = weight->amount.value,
                            .preempted_s = NAN,
                            .blocked_s = NAN,
                            .machine_wait_s = NAN};
        add_fact(builder, &fact);
    }
}

static int sibling_order(const void *left, const void *right, void *nodes)
{
    const struct node *a = (struct node *)nodes + *(const int32_t *)left;
    const struct node *b = (struct node *)nodes + *(const int32_t *)right;
    int order = ORDER(a->parent, b->parent);
    order = order ? order : ORDER(a->place, b->place);
    order = order ? order : ORDER(b->group.time_s, a->group.time_s);
    return order ? order : ORDER(a, b);
}

// `sorted` has each node's children together, from `starts[parent + 1]`.
static void emit(struct groups *groups, const struct builder *builder, const int32_t *sorted,
                 const size_t *starts, int32_t parent, struct group above)
{
    for (size_t at = starts[parent + 1]; at < builder->nodes.count; at++) {
        const struct node *node = &builder->nodes.items[sorted[at]];
        if (node->parent != parent)
            return;
        struct group group = node->group;
        memcpy(group.labels, above.labels, sizeof group.labels);
        group.labels[group.depth] = node->label;
        VECTOR_PUSH(&groups->rows, group);
        emit(groups, builder, sorted, starts, sorted[at], group);
    }
}

static void flatten(struct groups *groups, const struct builder *builder)
{
    size_t count = builder->nodes.count;
    SCOPED(free_pointer) int32_t *sorted = memory_zeroed(count, sizeof *sorted);
    SCOPED(free_pointer) size_t *starts = memory_zeroed(count + 1, sizeof *starts);
    for (size_t id = 0; id < count; id++)
        sorted[id] = (int32_t)id;
    qsort_r(sorted, count, sizeof *sorted, sibling_order, builder->nodes.items);
    for (size_t at = count; at-- > 0;)
        starts[builder->nodes.items[sorted[at]].parent + 1] = at;
    emit(groups, builder, sorted, starts, NO_ID, (struct group){0});

    double whole_s = 0;
    VECTOR_EACH (group, &groups->rows)
        whole_s += group->depth == 0 ? group->time_s : 0;
    VECTOR_EACH (group, &groups->rows) {
        group->share = group->time_s / whole_s;
        group->top_share = group->depth == 0 ? group->share : group[-1].top_share;
    }
}

void groups_init(struct groups *groups, struct ledger *ledger, struct group_order order,
                 struct duration_limits limits, enum call_family family)
{
    bool sampled = has_level(order, BY_FUNCTION) || has_level(order, BY_DURATION);
    *groups = (struct groups){.order = order, .estimated = sampled || ledger->estimated};
    SCOPED(builder_deinit)
    struct builder builder = {.ledger = ledger, .order = order, .family = family};
    regions_init(&builder.regions, ledger, REGIONS_ACROSS_RANKS);
    if (has_level(order, BY_DURATION))
        regions_add_details(&builder.regions, ledger, limits);
    if (sampled)
        add_samples(&builder);
    else
        add_bookings(&builder);
    flatten(groups, &builder);
}

void groups_deinit(struct groups *groups)
{
    vector_deinit(&groups->rows);
}
