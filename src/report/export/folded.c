// Folded stacks: "main;relax;stencil 1250", in microseconds or occurrences.
#include "analysis/code/flow.h"
#include "analysis/code/paths.h"
#include "base/text.h"
#include "query/tally.h"
#include "report/export/stack_formats.h"
#include "report/text.h"

#include <string.h>

struct folded_writer {
    const struct call_tree *tree;
    enum code_grouping grouping;
    const char **names; // By function, once they are needed.
    VECTOR(char) line;
    struct tally lines;
    struct pool pool;
};

// A semicolon separates frames, so one in a name is replaced.
static const char *frame_text(struct pool *pool, const char *text)
{
    char *copy = pool_string(pool, text_printable(pool, text));
    for (char *at = copy; (at = strchr(at, ';'));)
        *at = ':';
    return copy;
}

static void append(struct folded_writer *writer, const char *text)
{
    for (; *text; text++)
        VECTOR_PUSH(&writer->line, *text);
}

static void append_frame(struct folded_writer *writer, int32_t id)
{
    const struct call_tree *tree = writer->tree;
    const struct code_node *node = &tree->nodes.items[id];
    int32_t function = code_grouped_function(tree, id, writer->grouping);
    if (!writer->names[function])
        writer->names[function] = frame_text(&writer->pool, tree->functions.items[function].name);
    append(writer, writer->names[function]);
    if (writer->grouping == CODE_BY_LINE && node->file != NO_ID && node->line > 0) {
        SCOPED(pool_deinit) struct pool pool = {0};
        const char *file = frame_text(&pool, path_file_name(call_tree_path(tree, node->file)));
        append(writer, pool_format(&pool, " %s:%d", file, node->line));
    }
}

static void add_stack(struct folded_writer *writer, const struct path *path, double value)
{
    writer->line.count = 0;
    for (size_t at = path->nodes.count; at-- > 0;) {
        append_frame(writer, path->nodes.items[at]);
        append(writer, at ? ";" : "");
    }
    tally_add(&writer->lines, writer->line.items, writer->line.count, value);
}

void export_folded(FILE *file, const struct weights *weights, enum code_grouping grouping)
{
    const struct call_tree *tree = weights->tree;
    struct folded_writer writer = {.tree = tree, .grouping = grouping};
    writer.names = pool_zeroed(&writer.pool, tree->functions.count, sizeof *writer.names);
    SCOPED(flow_deinit) struct flow flow;
    flow_init(&flow, weights);
    SCOPED(path_deinit) struct path path = {0};
    for (int32_t node = 0; (size_t)node < tree->nodes.count; node++) {
        if (!(flow.nodes[node].self.value > 0))
            continue;
        path_read(&path, tree, node, grouping != CODE_BY_FUNCTION);
        add_stack(&writer, &path, flow.nodes[node].self.value);
    }
    double scale = weights->measure.kind == MEASURE_EVENT ? 1 : 1e6;
    for (size_t number = 0; number < writer.lines.sums.count; number++)
        if (writer.lines.sums.items[number] * scale > 0.5)
            fprintf(file, "%s %.0f\n", (const char *)writer.lines.keys.keys.items[number].bytes,
                    writer.lines.sums.items[number] * scale);
    vector_deinit(&writer.line);
    tally_deinit(&writer.lines);
    pool_deinit(&writer.pool);
}
