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

// A column as it is shown.
struct lane {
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
    VECTOR(struct lane) lanes;
};

static void layout_deinit(struct layout *layout)
{
    vector_deinit(&layout->lanes);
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

static void add_lane(struct layout *layout, size_t position)
{
    const struct table *table = layout->table;
    struct lane *lane = VECTOR_ADD(&layout->lanes);
    lane->column = &table->columns.items[position];
    lane->position = position;
    const char *title = lane->column->title ? lane->column->title : lane->column->key;
    lane->title = text_for(layout->out, &layout->pool, title);
    lane->texts = pool_zeroed(&layout->pool, table->rows.count, sizeof *lane->texts);
    lane->width = text_width(lane->title);
    for (size_t i = 0; i < table->rows.count; i++) {
        lane->texts[i] = cell_text(layout, &table->rows.items[i], position);
        int width = text_width(lane->texts[i]);
        lane->width = GREATER(lane->width, width);
        lane->flagged |= table->rows.items[i].cells[position].flag != NULL;
    }
}

// The table's width if no column that shrinks is wider than `cap`.
static int width_with_cap(const struct layout *layout, int cap)
{
    int total = -GAP;
    VECTOR_EACH (lane, &layout->lanes) {
        bool shrinks = has_trait(lane->column, COLUMN_SHRINKS);
        if (!lane->dropped)
            total += GAP + lane->flagged + (shrinks ? LESSER(lane->width, cap) : lane->width);
    }
    return total;
}

static bool drop_one(struct layout *layout)
{
    struct lane *worst = NULL;
    VECTOR_EACH (lane, &layout->lanes) {
        int expendable = lane->dropped ? 0 : lane->column->expendable;
        if (expendable > 0 && (!worst || expendable >= worst->column->expendable))
            worst = lane;
    }
    if (worst)
        worst->dropped = true;
    return worst != NULL;
}

// Dropping a wide column may have made room for narrower ones that went before it.
static void restore_what_fits(struct layout *layout, int room)
{
    int highest = 0;
    VECTOR_EACH (lane, &layout->lanes)
        highest = GREATER(highest, lane->column->expendable);
    for (int expendable = 1; expendable <= highest; expendable++) {
        VECTOR_EACH (lane, &layout->lanes) {
            if (!lane->dropped || lane->column->expendable != expendable)
                continue;
            lane->dropped = false;
            lane->dropped = width_with_cap(layout, COMFORTABLE_WIDTH) > room;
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
    VECTOR_EACH (lane, &layout->lanes)
        if (has_trait(lane->column, COLUMN_SHRINKS))
            lane->width = LESSER(lane->width, cap);
}

// Without a row, writes the header. Blanks are held back, so that no line ends in them.
static void write_line(struct layout *layout, const struct table_row *row)
{
    const struct output *out = layout->out;
    int blanks = 0;
    VECTOR_EACH (lane, &layout->lanes) {
        if (lane->dropped)
            continue;
        const char *text = row ? lane->texts[row - layout->table->rows.items] : lane->title;
        text = has_trait(lane->column, COLUMN_VERBATIM)
                   ? text_cut(out, &layout->pool, text, lane->width)
                   : text_shortened(out, &layout->pool, text, lane->width);
        bool flagged = row && row->cells[lane->position].flag;
        bool left = lane->column->unit == UNIT_TEXT || has_trait(lane->column, COLUMN_BAR);
        int padding = lane->width - text_width(text);
        blanks += left ? 0 : padding;
        if (*text || flagged) {
            fprintf(out->file, "%*s", blanks, "");
            blanks = 0;
            enum text_style style = !row || row->strong ? STYLE_STRONG : STYLE_PLAIN;
            text_write(out, flagged ? STYLE_WARNING : style, text);
            text_write(out, STYLE_WARNING, flagged ? "!" : "");
        }
        blanks += (left ? padding : 0) + (lane->flagged && !flagged) + GAP;
    }
    fputc('\n', out->file);
}

static void write_legend(const struct layout *layout)
{
    const struct output *out = layout->out;
    SCOPED(index_deinit) struct index reasons = {0};

    VECTOR_EACH (lane, &layout->lanes) {
        VECTOR_EACH (row, &layout->table->rows) {
            const struct table_cell *cell = &row->cells[lane->position];

            if (!lane->dropped && cell->flag)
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
    VECTOR_EACH (lane, &layout->lanes) {
        const struct column *column = lane->column;
        if (lane->dropped || !column->description || !*lane->title)
            continue;
        fputs("  ", layout->out->file);
        text_write_wrapped(layout->out, STYLE_FAINT, 2,
                           pool_format(&layout->pool, "%s: %s%s%s", lane->title,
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
                add_lane(&layout, position);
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
    struct table shown = *table;
    memset(&shown.rows, 0, sizeof shown.rows);
    VECTOR_EACH (row, &table->rows)
        if (!row->minor)
            VECTOR_PUSH(&shown.rows, *row);
    write_table(&shown, out);
    vector_deinit(&shown.rows);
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
