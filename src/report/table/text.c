#include "report/text.h"
#include "base/index.h"
#include "report/table/formats.h"

#include <math.h>
#include <string.h>

enum {
    GAP = 2,
    BAR_WIDTH = 20,
    COMFORTABLE_WIDTH = 30, // Columns are dropped before a name gets shorter than this.
    LEAST_WIDTH = 10,
};

// A column's texts and width in this output.
struct shown_column {
    const struct column *column;
    size_t position;
    const char *title;
    const char **texts; // For each row.
    int width;
    bool flagged; // It has room after its cells for the mark of a flag.
    bool dropped;
};

struct layout {
    const struct table *table;
    const struct output *out;
    struct pool pool;
    VECTOR(struct shown_column) shown_columns;
};

static void layout_deinit(struct layout *layout)
{
    vector_deinit(&layout->shown_columns);
    pool_deinit(&layout->pool);
}

static bool has_trait(const struct column *column, int trait)
{
    return (column->traits & trait) == trait;
}

static bool is_shown(const struct table *table, size_t position)
{
    const struct column *column = &table->columns.items[position];
    if (has_trait(column, COLUMN_DATA_ONLY))
        return false;
    if (!has_trait(column, COLUMN_IF_ANY))
        return true;
    double least = column->unit == UNIT_SHARE ? 0.0005 : 1e-9;
    VECTOR_EACH (row, &table->rows) {
        const struct table_cell *cell = &row->cells[position];
        if (column->unit == UNIT_TEXT ? cell->text && *cell->text : fabs(cell->number) >= least)
            return true;
    }
    return false;
}

static const char *cell_text(struct layout *layout, const struct table_row *row, size_t position)
{
    const struct column *column = &layout->table->columns.items[position];
    const struct table_cell *cell = &row->cells[position];
    struct pool *pool = &layout->pool;
    if (has_trait(column, COLUMN_BAR))
        return text_bar(layout->out, pool, cell->number, BAR_WIDTH, false);
    const char *text = cell->text ? cell->text : "";
    if (!cell->text && column->unit != UNIT_TEXT && position < row->filled)
        text = pool_format(pool, "%s%s", cell->estimate && cell->number > 0 ? "~" : "",
                           figure_of(column->unit, cell->number).text);
    if (has_trait(column, COLUMN_INDENTED) && row->depth > 0)
        text = pool_format(pool, "%*s%s", 2 * row->depth, "", text);
    return text_for(layout->out, pool, text);
}

static void show_column(struct layout *layout, size_t position)
{
    const struct table *table = layout->table;
    struct shown_column *shown = VECTOR_ADD(&layout->shown_columns);
    shown->column = &table->columns.items[position];
    shown->position = position;
    const char *title = shown->column->title ? shown->column->title : shown->column->key;
    shown->title = text_for(layout->out, &layout->pool, title);
    shown->texts = pool_zeroed(&layout->pool, table->rows.count, sizeof *shown->texts);
    shown->width = text_width(shown->title);
    for (size_t i = 0; i < table->rows.count; i++) {
        shown->texts[i] = cell_text(layout, &table->rows.items[i], position);
        int width = text_width(shown->texts[i]);
        shown->width = GREATER(shown->width, width);
        shown->flagged |= table->rows.items[i].cells[position].flag != NULL;
    }
}

// The table's width if no column that shrinks is wider than `cap`.
static int width_with_cap(const struct layout *layout, int cap)
{
    int total = -GAP;
    VECTOR_EACH (shown, &layout->shown_columns) {
        bool shrinks = has_trait(shown->column, COLUMN_SHRINKS);
        if (!shown->dropped)
            total += GAP + shown->flagged + (shrinks ? LESSER(shown->width, cap) : shown->width);
    }
    return total;
}

static bool drop_one(struct layout *layout)
{
    struct shown_column *worst = NULL;
    VECTOR_EACH (shown, &layout->shown_columns) {
        int expendable = shown->dropped ? 0 : shown->column->expendable;
        if (expendable > 0 && (!worst || expendable >= worst->column->expendable))
            worst = shown;
    }
    if (worst)
        worst->dropped = true;
    return worst != NULL;
}

// Dropping a wide column may have made room for narrower ones that went before it.
static void restore_what_fits(struct layout *layout, int room)
{
    int highest = 0;
    VECTOR_EACH (shown, &layout->shown_columns)
        highest = GREATER(highest, shown->column->expendable);
    for (int expendable = 1; expendable <= highest; expendable++) {
        VECTOR_EACH (shown, &layout->shown_columns) {
            if (!shown->dropped || shown->column->expendable != expendable)
                continue;
            shown->dropped = false;
            shown->dropped = width_with_cap(layout, COMFORTABLE_WIDTH) > room;
        }
    }
}

static void fit(struct layout *layout)
{
    int room = layout->out->width;
    if (!room)
        return;
    while (width_with_cap(layout, COMFORTABLE_WIDTH) > room && drop_one(layout))
        continue;
    restore_what_fits(layout, room);
    int cap = room;
    while (cap > LEAST_WIDTH && width_with_cap(layout, cap) > room)
        cap--;
    VECTOR_EACH (shown, &layout->shown_columns)
        if (has_trait(shown->column, COLUMN_SHRINKS))
            shown->width = LESSER(shown->width, cap);
}

// Without a row, writes the header. Blanks are held back, so that no line ends in them.
static void write_line(struct layout *layout, const struct table_row *row)
{
    const struct output *out = layout->out;
    int blanks = 0;
    VECTOR_EACH (shown, &layout->shown_columns) {
        if (shown->dropped)
            continue;
        const char *text = row ? shown->texts[row - layout->table->rows.items] : shown->title;
        text = has_trait(shown->column, COLUMN_VERBATIM)
                   ? text_cut(out, &layout->pool, text, shown->width)
                   : text_shortened(out, &layout->pool, text, shown->width);
        bool flagged = row && row->cells[shown->position].flag;
        bool left = shown->column->unit == UNIT_TEXT || has_trait(shown->column, COLUMN_BAR);
        int padding = shown->width - text_width(text);
        blanks += left ? 0 : padding;
        if (*text || flagged) {
            fprintf(out->file, "%*s", blanks, "");
            blanks = 0;
            enum text_style style = !row || row->strong ? STYLE_STRONG : STYLE_PLAIN;
            text_write(out, flagged ? STYLE_WARNING : style, text);
            text_write(out, STYLE_WARNING, flagged ? "!" : "");
        }
        blanks += (left ? padding : 0) + (shown->flagged && !flagged) + GAP;
    }
    fputc('\n', out->file);
}

static void write_legend(const struct layout *layout)
{
    const struct output *out = layout->out;
    SCOPED(index_deinit) struct index reasons = {0};

    VECTOR_EACH (shown, &layout->shown_columns) {
        VECTOR_EACH (row, &layout->table->rows) {
            const struct table_cell *cell = &row->cells[shown->position];

            if (!shown->dropped && cell->flag)
                index_add_string(&reasons, cell->flag, NULL);
        }
    }
    VECTOR_EACH (reason, &reasons.keys) {
        text_write(out, STYLE_WARNING, "! ");
        text_write_wrapped(out, STYLE_FAINT, 2, reason->bytes);
    }
}

static void write_meanings(struct layout *layout)
{
    VECTOR_EACH (shown, &layout->shown_columns) {
        const struct column *column = shown->column;
        if (shown->dropped || !column->description || !*shown->title)
            continue;
        fputs("  ", layout->out->file);
        text_write_wrapped(layout->out, STYLE_FAINT, 2,
                           pool_format(&layout->pool, "%s: %s%s%s", shown->title,
                                       column->description, column->formula ? " = " : "",
                                       column->formula ? column->formula : ""));
    }
}

static void write_table(const struct table *table, const struct output *out)
{
    if (table->title)
        text_write_wrapped(out, STYLE_STRONG, 0, table->title);
    if (table->rows.count) {
        SCOPED(layout_deinit) struct layout layout = {.table = table, .out = out};
        for (size_t position = 0; position < table->columns.count; position++)
            if (is_shown(table, position))
                show_column(&layout, position);
        fit(&layout);
        write_line(&layout, NULL);
        VECTOR_EACH (row, &table->rows)
            write_line(&layout, row);
        write_legend(&layout);
        if (out->explain)
            write_meanings(&layout);
    }
    VECTOR_EACH (note, &table->notes)
        text_write_wrapped(out, STYLE_PLAIN, 0, *note);
}

void table_write_text(const struct table *table, const struct output *out)
{
    struct table major = *table;
    memset(&major.rows, 0, sizeof major.rows);
    VECTOR_EACH (row, &table->rows)
        if (!row->minor)
            VECTOR_PUSH(&major.rows, *row);
    write_table(&major, out);
    vector_deinit(&major.rows);
}

static bool has_text(const struct table *table)
{
    VECTOR_EACH (row, &table->rows)
        if (!row->minor)
            return true;
    return table->notes.count > 0;
}

static bool shows_estimate(const struct table *table)
{
    VECTOR_EACH (row, &table->rows)
        for (size_t i = 0; i < row->filled && !row->minor; i++)
            if (row->cells[i].estimate && row->cells[i].number > 0)
                return true;
    return false;
}

void document_write_text(const struct document *document, const struct output *out)
{
    VECTOR_EACH (headline, &document->headlines)
        text_write_wrapped(out, STYLE_PLAIN, 0, *headline);
    bool first = document->headlines.count == 0, estimates = false;
    VECTOR_EACH (table, &document->tables) {
        if (!has_text(*table))
            continue;
        if (!first)
            fputc('\n', out->file);
        first = false;
        table_write_text(*table, out);
        estimates |= shows_estimate(*table);
    }
    if (estimates)
        text_write_wrapped(out, STYLE_FAINT, 0, "~ marks an estimate.");
}
