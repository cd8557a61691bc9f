// Folded stacks: "main;relax;stencil 1250", in microseconds or occurrences.
#include "analysis/code/flow.h"
#include "analysis/code/paths.h"
#include "analysis/code/tally.h"
#include "base/text.h"
#include "report/export/stack_formats.h"
#include "report/text.h"

#include <string.h>

struct folder {
    const struct call_tree *tree;
    enum code_grouping grouping;
    const char **names; // By function, once they are needed.
    VECTOR(char) line;
    struct tally lines;
    struct pool pool;
};

// A semicolon would part the frame in two.
static const char *frame_text(struct pool *pool, const char *text)
{
    char *copy = pool_string(pool, text_printable(pool, text));
    for (char *at = copy; (at = strchr(at, ';'));)
        *at = ':';
    return copy;
}

static void append(struct folder *folder, const char *text)
{
    for (; *text; text++)
        VECTOR_PUSH(&folder->line, *text);
}

static void append_frame(struct folder *folder, int32_t id)
{
    const struct call_tree *tree = folder->tree;
    const struct code_node *node = &tree->nodes.items[id];
    int32_t function = code_grouped_function(tree, id, folder->grouping);
    if (!folder->names[function])
        folder->names[function] = frame_text(&folder->pool, tree->functions.items[function].name);
    append(folder, folder->names[function]);
    if (folder->grouping == CODE_BY_LINE && node->file != NO_ID && node->line > 0) {
        SCOPED(pool_deinit) struct pool pool = {0};
        const char *file = frame_text(&pool, path_file_name(call_tree_path(tree, node->file)));
        append(folder, pool_format(&pool, " %s:%d", file, node->line));
    }
}

static void add_stack(struct folder *folder, const struct path *path, double value)
{
    folder->line.count = 0;
    for (size_t at = path->nodes.count; at-- > 0;) {
        append_frame(folder, path->nodes.items[at]);
        append(folder, at ? ";" : "");
    }
    tally_add(&folder->lines, folder->line.items, folder->line.count, value);
}

void export_folded(FILE *file, const struct weights *weights, enum code_grouping grouping)
{
    const struct call_tree *tree = weights->tree;
    struct folder folder = {.tree = tree, .grouping = grouping};
    folder.names = pool_zeroed(&folder.pool, tree->functions.count, sizeof *folder.names);
    SCOPED(flow_deinit) struct flow flow;
    flow_init(&flow, weights);
    SCOPED(path_deinit) struct path path = {0};
    for (int32_t node = 0; (size_t)node < tree->nodes.count; node++) {
        if (!(flow.nodes[node].self.value > 0))
            continue;
        path_read(&path, tree, node, grouping != CODE_BY_FUNCTION);
        add_stack(&folder, &path, flow.nodes[node].self.value);
    }
    double scale = weights->measure.kind == MEASURE_EVENT ? 1 : 1e6;
    for (size_t number = 0; number < folder.lines.sums.count; number++)
        if (folder.lines.sums.items[number] * scale > 0.5)
            fprintf(file, "%s %.0f\n", (const char *)folder.lines.keys.keys.items[number].bytes,
                    folder.lines.sums.items[number] * scale);
    vector_deinit(&folder.line);
    tally_deinit(&folder.lines);
    pool_deinit(&folder.pool);
}
