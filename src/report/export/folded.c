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
    // Stacks that read the same share a line. A line is kept as the numbers of its frames' texts,
    // since the output can be far larger than the profile.
    struct index texts;
    VECTOR(int32_t) line;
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

static void append_frame(struct folded_writer *writer, int32_t id)
{
    const struct call_tree *tree = writer->tree;
    const struct code_node *node = &tree->nodes.items[id];
    int32_t function = code_grouped_function(tree, id, writer->grouping);
    if (!writer->names[function])
        writer->names[function] = frame_text(&writer->pool, tree->functions.items[function].name);
    const char *text = writer->names[function];
    SCOPED(pool_deinit) struct pool pool = {0};
    if (writer->grouping == CODE_BY_LINE && node->file != NO_ID && node->line > 0) {
        const char *file = frame_text(&pool, path_file_name(call_tree_path(tree, node->file)));
        text = pool_format(&pool, "%s %s:%d", text, file, node->line);
    }
    VECTOR_PUSH(&writer->line, index_add_string(&writer->texts, text, NULL));
}

static void add_stack(struct folded_writer *writer, const struct path *path, double value)
{
    writer->line.count = 0;
    for (size_t at = path->nodes.count; at-- > 0;)
        append_frame(writer, path->nodes.items[at]);
    tally_add(&writer->lines, writer->line.items, writer->line.count * sizeof(int32_t), value);
}

static void write_line(FILE *file, const struct folded_writer *writer, size_t number, double value)
{
    const struct index_key *line = &writer->lines.keys.keys.items[number];
    for (size_t at = 0; at < line->size; at += sizeof(int32_t)) {
        int32_t text;
        memcpy(&text, (const char *)line->bytes + at, sizeof text);
        fprintf(file, "%s%s", at ? ";" : "", (const char *)writer->texts.keys.items[text].bytes);
    }
    fprintf(file, " %.0f\n", value);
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
            write_line(file, &writer, number, writer.lines.sums.items[number] * scale);
    index_deinit(&writer.texts);
    vector_deinit(&writer.line);
    tally_deinit(&writer.lines);
    pool_deinit(&writer.pool);
}
