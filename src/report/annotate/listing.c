#include "report/annotate/listing.h"

#include "report/call_tree/common.h"

// A row that is shown in bold has this share of the subject's own time.
static const double HOT = 0.1;

void listing_add_columns(struct listing *listing, struct column number, struct column code)
{
    struct table *table = listing->table;
    struct measure measure = listing->annotation->weights->measure;
    amount_add_columns(table, measure, "self", "in this code itself");
    amount_add_columns(table, measure, "total", "with what it calls; recursion counts once");
    // The code needs the room.
    table->columns.items[AMOUNT_CELLS + 1].traits |= COLUMN_DATA_ONLY;
    table->columns.items[AMOUNT_CELLS + 2].traits |= COLUMN_DATA_ONLY;
    code.traits |= COLUMN_VERBATIM | COLUMN_INDENTED;
    table_add_column(table, number);
    table_add_column(table, code);
}

static void put_amount(struct listing *listing, struct amount amount)
{
    if (amount.value > 0 || !listing->options->for_reading)
        amount_put(listing->table, amount, listing->annotation->weights->whole);
    else
        table_skip(listing->table, AMOUNT_CELLS);
}

struct table_row *listing_add_row(struct listing *listing, struct amount self, struct amount total)
{
    struct table_row *row = table_add_row(listing->table);
    row->strong = self.value > HOT * listing->annotation->with_inlined.value;
    put_amount(listing, self);
    put_amount(listing, total);
    return row;
}

void listing_remark(struct listing *listing, int depth, const char *format, ...)
{
    if (!listing->options->for_reading)
        return;
    va_list arguments;
    va_start(arguments, format);
    SCOPED(free_pointer) char *text = string_vformat(format, arguments);
    va_end(arguments);
    table_add_row(listing->table)->depth = depth;
    table_skip(listing->table, 2 * AMOUNT_CELLS + 1);
    table_put_text(listing->table, text);
}

bool listing_is_notable(const struct listing *listing, double self, double total)
{
    double threshold = listing->options->threshold;
    return (self > 0 && self >= threshold * listing->annotation->with_inlined.value) ||
           (total > 0 && total >= threshold * listing->annotation->total.value);
}

struct figure listing_figure(const struct listing *listing, double value)
{
    return figure_of(measure_unit(listing->annotation->weights->measure), value);
}

const char *listing_location(const struct listing *listing, const struct frame_row *frame,
                             row_id from)
{
    struct pool *pool = listing->table->pool;
    if (frame->line == 0)
        return "no line";
    if (frame->file == from)
        return pool_format(pool, "line %d", frame->line);
    return location_text(pool, call_tree_path(listing->annotation->weights->tree, frame->file),
                         frame->line, "");
}
