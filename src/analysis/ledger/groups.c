#include "analysis/ledger/groups.h"

#include "analysis/ledger/regions.h"
#include "base/memory.h"

#include <math.h>
#include <string.h>

const char *const group_by_names[GROUP_BY_COUNT] = {"region",   "caller", "duration", "thread",
                                                    "function", "rank",   "state"};

static bool has_level(struct group_order order, enum group_by by)
{
    for (int level = 0; level < order.count; level++)
        if (order.levels[level] == by)
            return true;
    return false;
}

struct error *group_order_parse(const char *list, struct group_order *ret)
{
    *ret = (struct group_order){0};
    SCOPED(free_pointer) char *copy = string_copy(list);
    for (char *rest = copy; rest;) {
        const char *name = strsep(&rest, ",");
        int by = 0;
        while (by < GROUP_BY_COUNT && strcmp(name, group_by_names[by]) != 0)
            by++;
        if (by == GROUP_BY_COUNT)
            return error_format(
                "--group takes a list of region, caller, duration, thread, function, rank "
                "and state, not '%s'",
                name);
        if (has_level(*ret, by))
            return error_format("--group names %s twice", name);
        ret->levels[ret->count++] = by;
    }
    return NULL;
}

static void add_label(struct group_level *level, const char *label)
{
    VECTOR_PUSH(&level->labels, label);
}

// The keys after the regions' are [serial] and [other threads]. `add_fact` gives the second
// a site of its own, one past the profile's.
static void by_region(struct group_level *level, struct query *query, const struct regions *regions)
{
    size_t sites = query->profile->sites.count;
    int32_t *map = query_new_map(query, sites + 1), serial = (int32_t)regions->rows.count;
    for (size_t id = 0; id < sites; id++)
        map[id] = regions->row_of_site[id] == NO_ID ? serial : regions->row_of_site[id];
    map[sites] = level->last_key = serial + 1;
    level->grouping = (struct grouping){DIMENSION_SITE, map};
    level->map_size = sites + 1;
    VECTOR_EACH (region, &regions->rows)
        add_label(level, region->title);
    add_label(level, "[serial]");
    add_label(level, "[other threads]");
}

// Callers of one name are one group, whichever region they opened. As for regions, [other threads]
// has a site of its own.
static void by_caller(struct group_level *level, struct query *query)
{
    const struct profile *profile = query->profile;
    const struct callers *callers = query_callers(query);
    int32_t *map = query_new_map(query, level->map_size = profile->sites.count + 1);
    SCOPED(index_deinit) struct index names = {0};
    for (size_t id = 0; id < profile->sites.count; id++) {
        int32_t caller = callers->of_site[id];
        const char *name = caller != NO_ID                      ? callers->rows.items[caller].name
                           : profile->sites.items[id].level > 0 ? "[no caller]"
                                                                : "[serial]";
        map[id] = index_add_string(&names, name, NULL);
        if ((size_t)map[id] == level->labels.count)
            add_label(level, name);
    }
    map[profile->sites.count] = level->last_key = (int32_t)level->labels.count;
    add_label(level, "[other threads]");
    level->grouping = (struct grouping){DIMENSION_SITE, map};
}

// Functions of one name are one group.
static void by_function(struct group_level *level, struct query *query)
{
    query_weights_by(query, MEASURE_TIME); // Weighing adds nodes to the tree.
    const struct call_tree *tree = query_tree(query);
    SCOPED(index_deinit) struct index names = {0};
    SCOPED(free_pointer) int32_t *keys = memory_zeroed(tree->functions.count, sizeof *keys);
    for (size_t id = 0; id < tree->functions.count; id++) {
        const char *name = tree->functions.items[tree->functions.items[id].owner].name;
        keys[id] = index_add_string(&names, name, NULL);
        if ((size_t)keys[id] == level->labels.count)
            add_label(level, name);
    }
    int32_t *map = query_new_map(query, level->map_size = tree->nodes.count);
    for (size_t node = 0; node < tree->nodes.count; node++)
        map[node] = keys[tree->nodes.items[node].function];
    level->grouping = (struct grouping){DIMENSION_NODE, map};
}

static void by_thread(struct group_level *level, struct query *query)
{
    const int32_t *numbers = query->filter->thread_numbers;
    level->grouping = (struct grouping){DIMENSION_THREAD, numbers};
    level->map_size = query->profile->threads.count;
    for (size_t id = 0; id < level->map_size; id++)
        while (level->labels.count <= (size_t)numbers[id])
            add_label(level, pool_format(&query->pool, "thread %zu", level->labels.count));
}

static int lower_first(const void *left, const void *right)
{
    return ORDER(*(const int32_t *)left, *(const int32_t *)right);
}

static void by_rank(struct group_level *level, struct query *query)
{
    const struct profile *profile = query->profile;
    SCOPED(vector_deinit) VECTOR(int32_t) ranks = {0};
    VECTOR_EACH (run, &profile->runs)
        VECTOR_PUSH(&ranks, run->rank);
    VECTOR_SORT(&ranks, lower_first);
    SCOPED(index_deinit) struct index keys = {0};
    VECTOR_EACH (rank, &ranks)
        if ((size_t)index_add(&keys, rank, sizeof *rank, NULL) == level->labels.count)
            add_label(level, *rank < 0 ? "[no rank]" : pool_format(&query->pool, "rank %d", *rank));
    int32_t *map = query_new_map(query, level->map_size = profile->threads.count);
    for (size_t id = 0; id < profile->threads.count; id++) {
        int32_t rank = query_rank_of(query, profile->threads.items[id].process);
        map[id] = index_find(&keys, &rank, sizeof rank);
    }
    level->grouping = (struct grouping){DIMENSION_THREAD, map};
}

void group_level_init(struct group_level *level, enum group_by by, struct query *query,
                      const struct regions *regions)
{
    *level = (struct group_level){
        .in_key_order = by == BY_THREAD || by == BY_RANK || by == BY_DURATION, .last_key = NO_ID};
    switch (by) {
    case BY_REGION:
        by_region(level, query, regions);
        break;
    case BY_CALLER:
        by_caller(level, query);
        break;
    case BY_DURATION:
        level->grouping.dimension = DIMENSION_DURATION;
        for (int kind = 0; kind < DURATION_CLASS_COUNT; kind++)
            add_label(level, duration_class_names[kind]);
        add_label(level, "[serial]");
        add_label(level, "[unknown]");
        add_label(level, "[other threads]");
        break;
    case BY_THREAD:
        by_thread(level, query);
        break;
    case BY_FUNCTION:
        by_function(level, query);
        break;
    case BY_RANK:
        by_rank(level, query);
        break;
    default:
        level->grouping.dimension = DIMENSION_STATE;
        for (int state = 0; state < STATE_COUNT; state++)
            add_label(level, thread_states[state].name);
    }
}

void group_level_deinit(struct group_level *level)
{
    vector_deinit(&level->labels);
}

// The keys of DIMENSION_DURATION after the classes.
enum { DURATION_SERIAL = DURATION_CLASS_COUNT, DURATION_UNKNOWN, DURATION_OTHER_THREADS };

// Taking a sample lengthens the instance that it falls into, so samples overrate the slow class.
// The histogram has each class's exact share. Where samples claim more, the excess moves to the
// classes that they claim too little of. Time that no sample classed takes the exact shares.
struct class_split {
    // For the time that samples put into one class, or into none: the share that each class gets.
    double shares[DURATION_CLASS_COUNT + 1][DURATION_CLASS_COUNT];
};

// Gives DURATION_CLASS_COUNT if the weight's instance is not known.
static int sampled_class(const struct region *region, const struct weight *weight)
{
    double instance_s = weight->sample ? weight->sample->instance_s : NAN;
    const struct duration_bucket *bucket = durations_find(&region->durations, instance_s);
    return bucket && !isnan(instance_s) ? (int)duration_class_of(region->limits, bucket)
                                        : DURATION_CLASS_COUNT;
}

static struct class_split split_for(const struct region *region, const double *sampled_s)
{
    struct class_split split = {0};
    double *exact = split.shares[DURATION_CLASS_COUNT];
    double all_s = 0, missing_s[DURATION_CLASS_COUNT], all_missing_s = 0;
    for (int kind = 0; kind < DURATION_CLASS_COUNT; kind++)
        all_s += sampled_s[kind];
    for (int kind = 0; kind < DURATION_CLASS_COUNT; kind++) {
        exact[kind] = region->classes[kind].total_s / region->durations.total_s;
        all_missing_s += missing_s[kind] = fmax(all_s * exact[kind] - sampled_s[kind], 0);
    }
    for (int from = 0; from < DURATION_CLASS_COUNT; from++) {
        double kept = fmin(all_s * exact[from] / sampled_s[from], 1);
        for (int to = 0; to < DURATION_CLASS_COUNT && all_missing_s > 0; to++)
            split.shares[from][to] = (1 - kept) * missing_s[to] / all_missing_s;
        split.shares[from][from] += kept;
    }
    return split;
}

// By region row. The histograms cover the whole run, so all its samples count here, whatever the
// filter. The caller frees the result.
static struct class_split *split_classes(struct query *query, const struct regions *regions)
{
    SCOPED(weights_deinit) struct weights all;
    weights_init(&all, query_tree(query), query->filter, query_whole_facts(query),
                 (struct measure){MEASURE_TIME, NO_ID});
    enum { STRIDE = DURATION_CLASS_COUNT + 1 };
    SCOPED(free_pointer)
    double *sampled_s = memory_zeroed(regions->rows.count * STRIDE, sizeof *sampled_s);
    VECTOR_EACH (weight, &all.rows) {
        const struct region *region =
            weight->site == NO_ID ? NULL : regions_find(regions, weight->site);
        if (region)
            sampled_s[(region - regions->rows.items) * STRIDE + sampled_class(region, weight)] +=
                weight->amount.value;
    }
    struct class_split *splits = memory_zeroed(regions->rows.count, sizeof *splits);
    for (size_t row = 0; row < regions->rows.count; row++)
        splits[row] = split_for(&regions->rows.items[row], &sampled_s[row * STRIDE]);
    return splits;
}

// A library's helper thread "works" as long as it lives, which would swamp the serial code. It gets
// a site of its own.
static void add_fact(fact_list *facts, const struct query *query, enum call_family family,
                     struct fact fact)
{
    const struct profile *profile = query->profile;
    const struct site_row *site = fact.site == NO_ID ? NULL : &profile->sites.items[fact.site];
    if (!(fact.value > 0) || !call_family_has(family, site ? site->kind : SITE_SERIAL, fact.state))
        return;
    if (!site || (site->level == 0 && !query->counted[fact.thread])) {
        fact.site = (row_id)profile->sites.count;
        fact.duration = DURATION_OTHER_THREADS;
    }
    VECTOR_PUSH(facts, fact);
}

static void add_ledger_facts(fact_list *ret, struct query *query, enum call_family family)
{
    const fact_list *facts = query_facts(query);
    VECTOR_EACH (fact, facts)
        if (fact->thread != NO_ID && fact->measure < STATE_MEASURE_COUNT)
            add_fact(ret, query, family, *fact);
}

static void add_sampled_facts(fact_list *ret, struct query *query, const struct regions *regions,
                              const struct group_request *request)
{
    SCOPED(free_pointer)
    struct class_split *splits =
        has_level(request->order, BY_DURATION) ? split_classes(query, regions) : NULL;
    const struct weights *weights = query_weights_by(query, MEASURE_TIME);
    VECTOR_EACH (weight, &weights->rows) {
        const struct region *region =
            weight->site == NO_ID ? NULL : regions_find(regions, weight->site);
        struct fact fact = {.thread = weight->thread,
                            .site = weight->site,
                            .state = weight->state == NO_ID ? STATE_WORK : weight->state,
                            .node = weight->code_node,
                            .duration = region ? DURATION_UNKNOWN : DURATION_SERIAL,
                            .measure = MEASURE_TIME,
                            .value = weight->amount.value};
        if (!splits || !region || !(region->durations.total_s > 0)) {
            add_fact(ret, query, request->family, fact);
            continue;
        }
        const double *shares =
            splits[region - regions->rows.items].shares[sampled_class(region, weight)];
        for (fact.duration = 0; fact.duration < DURATION_CLASS_COUNT; fact.duration++) {
            fact.value = weight->amount.value * shares[fact.duration];
            add_fact(ret, query, request->family, fact);
        }
    }
}

// A group before it is known to be wanted; there may be very many.
struct group_node {
    int32_t key;
    int32_t parent; // Among the nodes of the depth above.
    int32_t row;    // NO_ID unless it is wanted.
    double time_s;
};

// All groups of one depth.
struct group_depth {
    struct group_level level;
    int32_t *numbers; // By fact.
    VECTOR(struct group_node) nodes;
    int32_t *sorted; // Each parent's children are together, in the order in which they are shown.
    size_t *starts;  // By parent: where its children start in `sorted`.
};

struct group_tree {
    struct group_request request;
    fact_list facts;
    struct group_depth depths[GROUP_BY_COUNT];
    double whole_s;
};

static void group_tree_deinit(struct group_tree *tree)
{
    vector_deinit(&tree->facts);
    for (struct group_depth *depth = tree->depths; depth < tree->depths + GROUP_BY_COUNT; depth++) {
        group_level_deinit(&depth->level);
        free(depth->numbers);
        vector_deinit(&depth->nodes);
        free(depth->sorted);
        free(depth->starts);
    }
}

static int sibling_order(const void *left, const void *right, void *context)
{
    const struct group_depth *depth = context;
    const struct group_node *a = &depth->nodes.items[*(const int32_t *)left];
    const struct group_node *b = &depth->nodes.items[*(const int32_t *)right];
    int order = ORDER(a->parent, b->parent);
    order = order ? order : ORDER(a->key == depth->level.last_key, b->key == depth->level.last_key);
    order = order || depth->level.in_key_order ? order : ORDER(b->time_s, a->time_s);
    return order ? order : ORDER(a->key, b->key);
}

static void add_depth(struct group_tree *tree, int at)
{
    struct group_depth *depth = &tree->depths[at];
    struct grouping levels[GROUP_BY_COUNT];
    for (int above = 0; above <= at; above++)
        levels[above] = tree->depths[above].level.grouping;
    SCOPED(index_deinit) struct index keys = {0};
    depth->numbers = group_numbers(&tree->facts, levels, (size_t)at + 1, &keys);
    VECTOR_EACH (key, &keys.keys)
        VECTOR_PUSH(&depth->nodes,
                    (struct group_node){.key = ((const int32_t *)key->bytes)[at], .row = NO_ID});
    for (size_t id = 0; id < tree->facts.count; id++) {
        struct group_node *node = &depth->nodes.items[depth->numbers[id]];
        node->parent = at ? depth[-1].numbers[id] : 0;
        if (tree->facts.items[id].measure == MEASURE_TIME)
            node->time_s += tree->facts.items[id].value;
    }

    size_t count = depth->nodes.count;
    depth->sorted = memory_zeroed(count, sizeof *depth->sorted);
    depth->starts = memory_zeroed(at ? depth[-1].nodes.count : 1, sizeof *depth->starts);
    for (size_t id = 0; id < count; id++)
        depth->sorted[id] = (int32_t)id;
    qsort_r(depth->sorted, count, sizeof *depth->sorted, sibling_order, depth);
    for (size_t position = count; position-- > 0;)
        depth->starts[depth->nodes.items[depth->sorted[position]].parent] = position;
}

static void add_children(struct time_groups *groups, struct group_tree *tree, int at,
                         int32_t parent, struct time_group row, double least_s)
{
    const struct group_request *request = &tree->request;
    struct group_depth *depth = &tree->depths[at];
    for (size_t position = depth->starts[parent]; position < depth->nodes.count; position++) {
        struct group_node *node = &depth->nodes.items[depth->sorted[position]];
        if (node->parent != parent)
            return;
        if (node->time_s < least_s)
            continue;
        row.depth = at;
        row.labels[at] = depth->level.labels.items[node->key];
        row.time_s = node->time_s;
        row.share = node->time_s / tree->whole_s;
        if (request->limit && groups->rows.count == request->limit) {
            groups->left_out++;
        } else {
            node->row = (int32_t)groups->rows.count;
            VECTOR_PUSH(&groups->rows, row);
        }
        if (at + 1 < request->order.count)
            add_children(groups, tree, at + 1, depth->sorted[position], row,
                         at ? least_s : request->least_share * node->time_s);
    }
}

void time_groups_init(struct time_groups *groups, struct query *query, struct group_request request)
{
    bool by_duration = has_level(request.order, BY_DURATION);
    bool sampled = by_duration || has_level(request.order, BY_FUNCTION);
    *groups = (struct time_groups){
        .order = request.order, .sampled = sampled, .estimated = sampled || query->estimated};
    SCOPED(regions_deinit) struct regions regions;
    regions_init(&regions, query, REGIONS_ACROSS_RANKS);
    if (by_duration)
        regions_add_details(&regions, query, request.durations);

    SCOPED(group_tree_deinit) struct group_tree tree = {.request = request};
    if (sampled)
        add_sampled_facts(&tree.facts, query, &regions, &request);
    else
        add_ledger_facts(&tree.facts, query, request.family);
    VECTOR_EACH (fact, &tree.facts)
        tree.whole_s += fact->measure == MEASURE_TIME ? fact->value : 0;
    for (int at = 0; at < request.order.count; at++) {
        group_level_init(&tree.depths[at].level, request.order.levels[at], query, &regions);
        add_depth(&tree, at);
    }
    add_children(groups, &tree, 0, 0, (struct time_group){0}, 0);

    for (int at = 0; at < request.order.count; at++) {
        const struct group_depth *depth = &tree.depths[at];
        for (size_t id = 0; id < tree.facts.count; id++) {
            int32_t row = depth->nodes.items[depth->numbers[id]].row;
            if (row != NO_ID)
                account_add_fact(&groups->rows.items[row].account, &tree.facts.items[id]);
        }
    }
}

void time_groups_deinit(struct time_groups *groups)
{
    vector_deinit(&groups->rows);
}
