#include "analysis/ledger/groups.h"

#include "analysis/ledger/sampled_times.h"

#include <math.h>
#include <string.h>

const char *const grouping_names[GROUPING_COUNT] = {"region",   "duration", "thread",
                                                    "function", "rank",     "state"};

// Some time in one state, and what is known about it.
struct grouped_time {
    row_id thread, site; // The site may be NO_ID.
    enum thread_state state;
    double instance_s;
    const char *function;
    double time_s, preempted_s, blocked_s, machine_wait_s;
};

// A group before it is known to be wanted; there may be very many.
struct node {
    int32_t parent; // NO_ID at the top.
    int32_t place;  // Siblings are in this order, and then by time.
    int32_t value;
    int32_t row; // NO_ID unless it is wanted.
    double time_s;
};

// A fact's times, and the innermost node that they are in.
struct leaf {
    int32_t node;
    enum thread_state state;
    double time_s, preempted_s, blocked_s, machine_wait_s;
};

// What stands for a region where there is none.
enum { IN_SERIAL = -1, IN_UNKNOWN = -2, IN_OTHER_THREADS = -3 };

struct groups_builder {
    struct ledger *ledger;
    struct group_request request;
    struct regions regions;
    struct index names, index;
    VECTOR(struct node) nodes;
    VECTOR(struct leaf) leaves;
    double whole_s;
    int32_t *sorted; // Each node's children are together, from `starts[parent + 1]`.
    size_t *starts;
};

static void builder_deinit(struct groups_builder *builder)
{
    regions_deinit(&builder->regions);
    index_deinit(&builder->names);
    index_deinit(&builder->index);
    vector_deinit(&builder->nodes);
    vector_deinit(&builder->leaves);
    free(builder->sorted);
    free(builder->starts);
}

static bool has_level(struct group_order order, enum ledger_grouping grouping)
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

static const struct region *region_of(const struct groups_builder *builder,
                                      const struct grouped_time *fact)
{
    return fact->site == NO_ID ? NULL
                               : regions_find(&builder->regions, builder->ledger, fact->site);
}

// A library's helper thread "works" as long as it lives, which would swamp the serial code.
static int32_t outside_regions(const struct groups_builder *builder,
                               const struct grouped_time *fact)
{
    if (fact->site == NO_ID)
        return IN_UNKNOWN;
    return builder->ledger->counted[fact->thread] ? IN_SERIAL : IN_OTHER_THREADS;
}

static int32_t duration_of(const struct groups_builder *builder, const struct grouped_time *fact)
{
    const struct region *region = region_of(builder, fact);
    if (!region)
        return DURATION_CLASS_COUNT - 1 - outside_regions(builder, fact);
    const struct duration_bucket *bucket = durations_find(&region->durations, fact->instance_s);
    return bucket && !isnan(fact->instance_s) ? duration_class_of(region->limits, bucket)
                                              : DURATION_CLASS_COUNT + 1;
}

// Equal values are one group.
static int32_t value_of(struct groups_builder *builder, const struct grouped_time *fact,
                        enum ledger_grouping grouping)
{
    const struct ledger *ledger = builder->ledger;
    const struct region *region;
    switch (grouping) {
    case BY_REGION:
        region = region_of(builder, fact);
        return region ? (int32_t)(region - builder->regions.rows.items)
                      : outside_regions(builder, fact);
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

static const char *region_label(struct groups_builder *builder, int32_t value)
{
    if (value == IN_OTHER_THREADS)
        return "[other threads]";
    if (value < 0)
        return value == IN_SERIAL ? "[serial]" : "[unknown]";
    return builder->regions.rows.items[value].title;
}

static const char *label_of(struct groups_builder *builder, enum ledger_grouping grouping,
                            int32_t value)
{
    switch (grouping) {
    case BY_REGION:
        return region_label(builder, value);
    case BY_DURATION:
        return value < DURATION_CLASS_COUNT
                   ? duration_class_names[value]
                   : region_label(builder, DURATION_CLASS_COUNT - 1 - value);
    case BY_FUNCTION:
        return pool_string(&builder->ledger->pool, builder->names.keys.items[value].bytes);
    case BY_STATE:
        return thread_states[value].name;
    default:
        return value < 0
                   ? "[no rank]"
                   : pool_format(&builder->ledger->pool, "%s %d", grouping_names[grouping], value);
    }
}

static void add_fact(struct groups_builder *builder, const struct grouped_time *fact)
{
    const struct site_row *sites = builder->ledger->profile->sites.items;
    enum site_kind kind = fact->site == NO_ID ? SITE_SERIAL : sites[fact->site].kind;
    if (!(fact->time_s > 0) || !call_family_has(builder->request.family, kind, fact->state))
        return;
    int32_t id = NO_ID;
    for (int level = 0; level < builder->request.order.count; level++) {
        enum ledger_grouping grouping = builder->request.order.levels[level];
        int32_t key[] = {id, value_of(builder, fact, grouping)};
        bool added;
        id = index_add(&builder->index, key, sizeof key, &added);
        bool has_order = grouping == BY_THREAD || grouping == BY_RANK || grouping == BY_DURATION;
        bool is_last = grouping == BY_REGION && key[1] == IN_OTHER_THREADS;
        if (added)
            VECTOR_PUSH(&builder->nodes,
                        (struct node){key[0], has_order ? key[1] : is_last, key[1], NO_ID, 0});
        builder->nodes.items[id].time_s += fact->time_s;
    }
    builder->whole_s += fact->time_s;
    VECTOR_PUSH(&builder->leaves, (struct leaf){id, fact->state, fact->time_s, fact->preempted_s,
                                                fact->blocked_s, fact->machine_wait_s});
}

static void add_bookings(struct groups_builder *builder)
{
    VECTOR_EACH (booking, &builder->ledger->bookings) {
        const struct account *account = &booking->account;
        for (int state = 0; state < STATE_COUNT; state++)
            add_fact(builder,
                     &(struct grouped_time){.thread = booking->row->thread,
                                            .site = booking->row->site,
                                            .state = state,
                                            .time_s = account->time_s[state],
                                            .preempted_s = account->preempted_s[state],
                                            .blocked_s = account->blocked_s[state],
                                            .machine_wait_s = account->machine_wait_s[state]});
    }
}

static void add_samples(struct groups_builder *builder)
{
    SCOPED(vector_deinit) sampled_times times = {0};
    sampled_times_init(&times, builder->ledger);
    VECTOR_EACH (time, &times)
        add_fact(builder,
                 &(struct grouped_time){time->thread, time->site, time->state, time->instance_s,
                                        time->function, time->time_s, NAN, NAN, NAN});
}

static int sibling_order(const void *left, const void *right, void *nodes)
{
    const struct node *a = (struct node *)nodes + *(const int32_t *)left;
    const struct node *b = (struct node *)nodes + *(const int32_t *)right;
    int order = ORDER(a->parent, b->parent);
    order = order ? order : ORDER(a->place, b->place);
    order = order ? order : ORDER(b->time_s, a->time_s);
    return order ? order : ORDER(a, b);
}

static void sort_nodes(struct groups_builder *builder)
{
    size_t count = builder->nodes.count;
    builder->sorted = memory_zeroed(count, sizeof *builder->sorted);
    builder->starts = memory_zeroed(count + 1, sizeof *builder->starts);
    for (size_t id = 0; id < count; id++)
        builder->sorted[id] = (int32_t)id;
    qsort_r(builder->sorted, count, sizeof *builder->sorted, sibling_order, builder->nodes.items);
    for (size_t at = count; at-- > 0;)
        builder->starts[builder->nodes.items[builder->sorted[at]].parent + 1] = at;
}

static void add_row(struct groups *groups, struct groups_builder *builder, struct node *node,
                    int depth)
{
    struct ledger_group group = {
        .depth = depth, .time_s = node->time_s, .share = node->time_s / builder->whole_s};
    if (node->parent != NO_ID)
        memcpy(group.labels, groups->rows.items[builder->nodes.items[node->parent].row].labels,
               sizeof group.labels);
    group.labels[depth] = label_of(builder, builder->request.order.levels[depth], node->value);
    node->row = (int32_t)groups->rows.count;
    VECTOR_PUSH(&groups->rows, group);
}

static void add_children(struct groups *groups, struct groups_builder *builder, int32_t parent,
                         int depth, double least_s)
{
    const struct group_request *request = &builder->request;
    for (size_t at = builder->starts[parent + 1]; at < builder->nodes.count; at++) {
        struct node *node = &builder->nodes.items[builder->sorted[at]];
        if (node->parent != parent)
            return;
        if (node->time_s < least_s)
            continue;
        if (request->limit && groups->rows.count == request->limit)
            groups->left_out++;
        else
            add_row(groups, builder, node, depth);
        add_children(groups, builder, builder->sorted[at], depth + 1,
                     depth ? least_s : request->least_share * node->time_s);
    }
}

static void fill_accounts(struct groups *groups, const struct groups_builder *builder)
{
    const struct node *nodes = builder->nodes.items;
    VECTOR_EACH (leaf, &builder->leaves) {
        for (int32_t id = leaf->node; id != NO_ID; id = nodes[id].parent) {
            if (nodes[id].row == NO_ID)
                continue;
            struct account *account = &groups->rows.items[nodes[id].row].account;
            account->time_s[leaf->state] += leaf->time_s;
            account->preempted_s[leaf->state] += leaf->preempted_s;
            account->blocked_s[leaf->state] += leaf->blocked_s;
            account->machine_wait_s[leaf->state] += leaf->machine_wait_s;
        }
    }
}

void groups_init(struct groups *groups, struct ledger *ledger, struct group_request request)
{
    bool by_duration = has_level(request.order, BY_DURATION);
    bool sampled = by_duration || has_level(request.order, BY_FUNCTION);
    *groups = (struct groups){.order = request.order, .estimated = sampled || ledger->estimated};
    SCOPED(builder_deinit) struct groups_builder builder = {.ledger = ledger, .request = request};
    regions_init(&builder.regions, ledger, REGIONS_ACROSS_RANKS);
    if (by_duration)
        regions_add_details(&builder.regions, ledger, request.durations);
    if (sampled)
        add_samples(&builder);
    else
        add_bookings(&builder);
    sort_nodes(&builder);
    add_children(groups, &builder, NO_ID, 0, 0);
    fill_accounts(groups, &builder);
}

void groups_deinit(struct groups *groups)
{
    vector_deinit(&groups->rows);
}
