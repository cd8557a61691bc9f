// Sums the call tree by the subject's lines, with inlined code under the line that calls it.
#include "analysis/annotate/steps.h"

struct line_key {
    int32_t caller; // The entry that this one is inlined into, or NO_ID.
    int32_t function;
    row_id file;
    int32_t line;
};

struct line_entry {
    struct line_key key;
    struct annotated_line line;
    int32_t counted_leaf; // The last leaf in its total, so that recursion counts once.
    int32_t first_inlined, next;
};

struct call {
    int32_t entry, function;
    int32_t counted_leaf;
    double value;
};

struct line_tally {
    struct annotation *annotation;
    const struct call_tree *tree;
    struct index entry_keys, call_keys;
    VECTOR(struct line_entry) entries;
    VECTOR(struct call) calls;
    int32_t *node_entries; // NO_ID for a node that the listing does not show.
};

static int32_t entry_for(struct line_tally *tally, const struct code_node *node)
{
    struct line_key key = {NO_ID, NO_ID, node->file, node->line};
    if (!subject_has(tally->annotation->subject, tally->tree, node->function, node->file)) {
        if (!node->inlined || node->caller == NO_ID || tally->node_entries[node->caller] == NO_ID)
            return NO_ID;
        key.caller = tally->node_entries[node->caller];
        key.function = node->function;
    }
    bool added;
    int32_t id = index_add(&tally->entry_keys, &key, sizeof key, &added);
    if (added) {
        struct annotated_line line = {
            .file = node->file, .line = node->line, .function = node->function};
        VECTOR_PUSH(&tally->entries, (struct line_entry){key, line, NO_ID, NO_ID, NO_ID});
    }
    return id;
}

static void add_call(struct line_tally *tally, int32_t entry, int32_t function, int32_t leaf,
                     double value)
{
    int32_t key[] = {entry, function};
    bool added;
    int32_t id = index_add(&tally->call_keys, key, sizeof key, &added);
    if (added)
        VECTOR_PUSH(&tally->calls, (struct call){entry, function, NO_ID, 0});
    struct call *call = &tally->calls.items[id];
    if (leaf == NO_ID || call->counted_leaf != leaf)
        call->value += value;
    call->counted_leaf = leaf;
}

// Inlined code has lines of its own, and a directive's body follows it.
static bool is_call(const struct call_tree *tree, const struct code_node *from, int32_t to)
{
    const struct code_function *callee = call_tree_function_at(tree, to);
    return !tree->nodes.items[to].inlined &&
           !(code_is_body(callee) && callee->file == from->file && callee->line == from->line);
}

static void add_leaf(struct line_tally *tally, int32_t leaf, struct amount amount)
{
    struct annotation *annotation = tally->annotation;
    const struct code_node *nodes = tally->tree->nodes.items;
    bool in_subject = false;
    for (int32_t node = leaf, callee = NO_ID; node != NO_ID;
         callee = node, node = nodes[node].caller) {
        int32_t id = tally->node_entries[node];
        if (id == NO_ID)
            continue;
        in_subject = true;
        struct line_entry *entry = &tally->entries.items[id];
        if (entry->counted_leaf != leaf)
            amount_add(&entry->line.total, amount);
        entry->counted_leaf = leaf;
        if (node == leaf) {
            amount_add(&entry->line.self, amount);
            amount_add(&annotation->with_inlined, amount);
            if (entry->key.caller == NO_ID)
                amount_add(&annotation->self, amount);
        } else if (is_call(tally->tree, &nodes[node], callee)) {
            add_call(tally, id, nodes[callee].function, leaf, amount.value);
        }
    }
    if (in_subject)
        amount_add(&annotation->total, amount);
}

static void offer_callee(struct annotated_line *line, struct line_callee callee)
{
    for (int at = 0; at < LINE_CALLEES; at++) {
        if (callee.value > line->callees[at].value) {
            struct line_callee lighter = line->callees[at];
            line->callees[at] = callee;
            callee = lighter;
        }
    }
}

static void add_weights(struct line_tally *tally)
{
    size_t count = tally->tree->nodes.count;
    SCOPED(free_pointer) struct amount *leaves = memory_zeroed(count, sizeof *leaves);
    VECTOR_EACH (row, &tally->annotation->weights->rows) {
        amount_add(&leaves[row->node], row->amount);
        if (row->library_call != NO_ID && tally->node_entries[row->node] != NO_ID)
            add_call(tally, tally->node_entries[row->node], row->library_call, NO_ID,
                     row->amount.value);
    }
    for (size_t leaf = 0; leaf < count; leaf++)
        if (leaves[leaf].value > 0)
            add_leaf(tally, (int32_t)leaf, leaves[leaf]);
    VECTOR_EACH (call, &tally->calls)
        offer_callee(
            &tally->entries.items[call->entry].line,
            (struct line_callee){tally->tree->functions.items[call->function].name, call->value});
}

// The last first, since lists are built from their end. Code without a line ends its list.
static int later_first(const void *left, const void *right)
{
    const struct line_key *a = &(*(struct line_entry *const *)left)->key;
    const struct line_key *b = &(*(struct line_entry *const *)right)->key;
    if (a->function != b->function)
        return ORDER(b->function, a->function);
    if (a->file != b->file)
        return ORDER((uint32_t)b->file, (uint32_t)a->file);
    return ORDER((uint32_t)b->line - 1, (uint32_t)a->line - 1);
}

static int32_t link_entries(struct line_tally *tally)
{
    SCOPED(vector_deinit) VECTOR(struct line_entry *) order = {0};
    VECTOR_EACH (entry, &tally->entries)
        if (entry->line.total.value > 0)
            VECTOR_PUSH(&order, entry);
    VECTOR_SORT(&order, later_first);
    int32_t first = NO_ID;
    VECTOR_EACH (entry, &order) {
        int32_t caller = (*entry)->key.caller;
        int32_t *list = caller == NO_ID ? &first : &tally->entries.items[caller].first_inlined;
        (*entry)->next = *list;
        *list = (int32_t)(*entry - tally->entries.items);
    }
    return first;
}

static void list_entries(struct line_tally *tally, int32_t first, int32_t depth)
{
    for (int32_t id = first; id != NO_ID; id = tally->entries.items[id].next) {
        struct annotated_line line = tally->entries.items[id].line;
        line.depth = depth;
        line.text = source_files_line(tally->annotation->sources, line.file, line.line);
        VECTOR_PUSH(&tally->annotation->lines, line);
        list_entries(tally, tally->entries.items[id].first_inlined, depth + 1);
    }
}

void annotate_lines(struct annotation *annotation)
{
    const struct call_tree *tree = annotation->weights->tree;
    SCOPED(free_pointer) int32_t *node_entries = memory_zeroed(tree->nodes.count, sizeof(int32_t));
    struct line_tally tally = {
        .annotation = annotation, .tree = tree, .node_entries = node_entries};
    for (size_t node = 0; node < tree->nodes.count; node++)
        node_entries[node] = entry_for(&tally, &tree->nodes.items[node]);
    if (tally.entries.count) {
        add_weights(&tally);
        list_entries(&tally, link_entries(&tally), 0);
    }
    index_deinit(&tally.entry_keys);
    index_deinit(&tally.call_keys);
    vector_deinit(&tally.entries);
    vector_deinit(&tally.calls);
}
