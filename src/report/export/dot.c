// The call graph in Graphviz's language: more self makes a box larger, more total makes it redder.
#include "report/call_tree/common.h"
#include "report/export/stack_formats.h"
#include "report/text.h"

enum { WIDEST_NAME = 60, WIDEST_TITLE = 120 };

struct drawing {
    struct output out;
    enum unit unit;
    struct amount whole;
    struct pool pool;
};

// Inside quotes, where a backslash starts an escape and an ampersand an entity.
static void write_line(struct drawing *drawing, const char *text, int width, const char *end)
{
    FILE *file = drawing->out.file;
    text =
        text_shortened(&drawing->out, &drawing->pool, text_printable(&drawing->pool, text), width);
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            fputc('\\', file);
        fputc(*text, file);
        if (*text == '&')
            fputs("amp;", file);
    }
    fputs(end, file);
}

static void write_amount(struct drawing *drawing, const char *name, double value)
{
    fprintf(drawing->out.file, "%s %s (%s)", name, figure_of(drawing->unit, value).text,
            SHARE_TEXT(amount_share(value, drawing->whole)));
}

static void write_function(struct drawing *drawing, size_t position, const struct code_total *row)
{
    FILE *file = drawing->out.file;
    fprintf(file, "  f%zu [tooltip=\"", position);
    write_line(drawing, row->name, INT32_MAX, "\", label=\"");
    write_line(drawing, row->name, WIDEST_NAME, "\\n");
    const char *where = location_text(&drawing->pool, row->file, row->line, row->module);
    write_line(drawing, where, WIDEST_NAME, *where ? "\\n" : "");
    write_amount(drawing, "self", row->self.value);
    write_amount(drawing, "\\ntotal", row->total.value);
    fprintf(file, "\", fontsize=%.0f, fillcolor=\"%s %.3f 1\"%s, self=\"%.9g\", total=\"%.9g\"];\n",
            10 + 14 * sqrt(amount_share(row->self.value, drawing->whole)),
            row->is_label ? "0.58" : "0.04",
            0.04 + 0.5 * fmin(amount_share(row->total.value, drawing->whole), 1),
            row->is_label ? ", style=\"filled,rounded\"" : "", row->self.value, row->total.value);
}

static void write_call(struct drawing *drawing, const struct call_edge *edge)
{
    double share = amount_share(edge->amount.value, drawing->whole);
    fprintf(drawing->out.file, "  f%d -> f%d [label=\" %s\", penwidth=%.1f, weight=%.0f%s];\n",
            edge->caller, edge->callee, figure_of(drawing->unit, edge->amount.value).text,
            1 + 5 * share, 1 + 99 * share, edge->indirect ? ", style=dashed" : "");
}

static void write_title(struct drawing *drawing, const struct call_graph *graph,
                        const struct weights *weights, const struct filter *filter)
{
    SCOPED(document_deinit) struct document document = {0};
    if (filter->profile->runs.count)
        document_headline(&document, "%s", filter->profile->runs.items[0].command);
    code_headline(&document, weights, filter);
    if (graph->functions_pruned)
        document_headline(&document,
                          "Left out: %s light function%s; dashed calls pass through them",
                          COUNT_TEXT(graph->functions_pruned), PLURAL(graph->functions_pruned));
    fputs("  graph [fontname=sans, labelloc=t, labeljust=l, label=\"", drawing->out.file);
    VECTOR_EACH (line, &document.headlines)
        write_line(drawing, *line, WIDEST_TITLE, "\\l");
    fputs("\"];\n", drawing->out.file);
}

void export_dot(FILE *file, const struct call_graph *graph, const struct weights *weights,
                const struct filter *filter)
{
    struct drawing drawing = {.out = {.file = file, .unicode = true},
                              .unit = measure_unit(weights->measure),
                              .whole = weights->whole};
    fputs("digraph calls {\n", file);
    write_title(&drawing, graph, weights, filter);
    fputs("  node [fontname=sans, shape=box, style=filled];\n"
          "  edge [fontname=sans, fontsize=10, color=gray35];\n",
          file);
    VECTOR_EACH (row, &graph->functions.rows)
        write_function(&drawing, row - graph->functions.rows.items, row);
    VECTOR_EACH (edge, &graph->edges)
        write_call(&drawing, edge);
    fputs("}\n", file);
    pool_deinit(&drawing.pool);
}
