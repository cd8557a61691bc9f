// Sums the call tree by the subject's lines, with inlined code under the line that calls it.
#include "analysis/annotate/steps.h"

#include <string.h>
#include <strings.h>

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

// Sorts in descending order, since lists are built from their end. Code without a line ends up last
// in its list.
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

// Puts the sampled lines among the rest of the subject's source, and finds its functions' braces.

enum { LONGEST_HEADING_LINES = 12 };

// The last line of each function that has code, by its id in the tree. The caller frees it.
static int32_t *find_last_lines(const struct call_tree *tree)
{
    int32_t *last = memory_zeroed(tree->functions.count, sizeof *last);
    VECTOR_EACH (frame, &tree->profile->frames) {
        int32_t holders[] = {frame->function, tree->functions.items[frame->function].owner};
        for (size_t at = 0; at < COUNT_OF(holders); at++)
            if (frame->file == tree->functions.items[holders[at]].file)
                last[holders[at]] = GREATER(last[holders[at]], frame->line);
    }
    return last;
}

// The last line before the function's first statement; without source, the declaration's.
static int32_t heading_end(struct source_files *sources, const struct code_function *function)
{
    for (int32_t line = function->line; line - function->line < LONGEST_HEADING_LINES; line++) {
        const char *text = source_files_line(sources, function->file, line);
        const char *brace = text ? strchr(text, '{') : NULL;
        if (brace) {
            char next = brace[1 + strspn(brace + 1, " ")];
            return next == '\0' || next == '/' ? line : line - 1;
        }
        if (!text)
            break;
    }
    return function->line;
}

static bool only_ends_function(const char *text)
{
    text += strspn(text, " ");
    return *text == '}' || strcasecmp(text, "end") == 0 ||
           strncasecmp(text, "end subroutine", 14) == 0 ||
           strncasecmp(text, "end function", 12) == 0;
}

static enum line_role role_of(struct annotation *annotation, const struct annotated_line *line,
                              int32_t last)
{
    const struct code_function *function =
        &annotation->weights->tree->functions.items[line->function];
    if (function->kind != CODE_FUNCTION || line->file != function->file || function->line == 0 ||
        line->line < function->line || last == function->line || line->self.value == 0)
        return LINE_ORDINARY;
    if (line->line == last && line->text && only_ends_function(line->text))
        return LINE_RETURN;
    return line->line <= heading_end(annotation->sources, function) ? LINE_ENTRY : LINE_ORDINARY;
}

// Which of a file's lines are the subject's, by number. The caller frees it.
static bool *subject_lines(const struct annotation *annotation, row_id file, int32_t count,
                           const int32_t *last)
{
    const struct subject *subject = annotation->subject;
    bool *wanted = memory_zeroed(count + 1, sizeof *wanted);
    memset(wanted, subject->file == file, count + 1);
    VECTOR_EACH (id, &subject->functions.functions) {
        const struct code_function *function = &annotation->weights->tree->functions.items[*id];
        if (function->file != file || function->line <= 0)
            continue;
        for (int32_t line = function->line; line <= LESSER(last[*id], count); line++)
            wanted[line] = true;
    }
    return wanted;
}

// Takes the sampled lines of one file, each followed by the code inlined there.
static void merge_file(struct annotation *annotation, const struct annotated_line *sampled,
                       const struct annotated_line *end, const int32_t *last)
{
    row_id file = sampled->file;
    int32_t count = file == NO_ID ? 0 : source_files_read(annotation->sources, file)->count;
    SCOPED(free_pointer) bool *wanted = subject_lines(annotation, file, count, last);
    for (int32_t line = 1; line <= count; line++) {
        if (sampled < end && sampled->line == line) {
            do
                VECTOR_PUSH(&annotation->lines, *sampled++);
            while (sampled < end && sampled->depth > 0);
        } else if (wanted[line]) {
            VECTOR_PUSH(&annotation->lines,
                        (struct annotated_line){
                            .file = file,
                            .line = line,
                            .function = NO_ID,
                            .text = source_files_line(annotation->sources, file, line)});
        }
    }
    while (sampled < end)
        VECTOR_PUSH(&annotation->lines, *sampled++);
}

void annotate_unsampled_lines(struct annotation *annotation)
{
    SCOPED(free_pointer) int32_t *last = find_last_lines(annotation->weights->tree);
    VECTOR_EACH (line, &annotation->lines)
        if (line->depth == 0)
            line->role = role_of(annotation, line, last[line->function]);

    SCOPED(free_pointer) struct annotated_line *sampled = annotation->lines.items;
    size_t count = annotation->lines.count;
    memset(&annotation->lines, 0, sizeof annotation->lines);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && (sampled[end].depth > 0 || sampled[end].file == sampled[first].file))
            end++;
        merge_file(annotation, sampled + first, sampled + end, last);
    }
}
