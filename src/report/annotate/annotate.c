#include "report/annotate/listing.h"

#include "report/call_tree/common.h"

static void add_loop(struct listing *listing, const struct code_loop *loop)
{
    struct table *table = listing->table;
    const struct weights *weights = listing->annotation->weights;
    const char *path = call_tree_path(weights->tree, loop->file);
    table_add_row(table)->depth = loop->depth - 1;
    table_put_text(table, listing_block_address(listing, loop->header));
    const char *where = location_text(table->pool, path, loop->line, "");
    if (loop->last_line > loop->line)
        where = pool_format(table->pool, "%s-%d", where, loop->last_line);
    location_put(table, where, path, loop->line);
    amount_put(table, loop->self, weights->whole);
    amount_put(table, loop->total, weights->whole);
    table_put_count(table, loop->instruction_count);
    table_put_count(table, loop->depth);
}

// Going by blocks puts the loops in the order of their addresses.
static void add_loops_in(struct listing *listing, int32_t outer)
{
    const struct annotation *annotation = listing->annotation;
    VECTOR_EACH (block, &annotation->blocks) {
        const struct code_loop *loop =
            block->loop == NO_ID ? NULL : &annotation->loops.items[block->loop];
        if (!loop || loop->header != block - annotation->blocks.items || loop->outer != outer ||
            !loop->in_subject || !listing_is_notable(listing, loop->self.value, loop->total.value))
            continue;
        add_loop(listing, loop);
        add_loops_in(listing, block->loop);
    }
}

static void report_loops(struct listing *listing)
{
    struct table *table = listing->table;
    struct measure measure = listing->annotation->weights->measure;
    table_add_column(table, (struct column){.key = "address",
                                            .title = "Loop",
                                            .description = "where it is entered",
                                            .traits = COLUMN_INDENTED});
    location_add_columns(table, "where",
                         "the lines of its instructions; in data, that of its condition");
    amount_add_columns(table, measure, "self",
                       "in its instructions, with inlined code and inner loops");
    amount_add_columns(table, measure, "total", "with what it calls");
    table_add_column(table,
                     (struct column){.key = "instructions", .unit = UNIT_COUNT, .expendable = 2});
    table_add_column(
        table, (struct column){.key = "depth", .unit = UNIT_COUNT, .traits = COLUMN_DATA_ONLY});
    add_loops_in(listing, NO_ID);
}

static void report_blocks(struct listing *listing)
{
    struct table *table = listing->table;
    const struct annotation *annotation = listing->annotation;
    table_add_column(table, (struct column){.key = "address"});
    amount_add_columns(table, annotation->weights->measure, "self", "in its instructions");
    amount_add_columns(table, annotation->weights->measure, "total", "with what it calls");
    table_add_column(table, (struct column){.key = "instructions", .unit = UNIT_COUNT});
    VECTOR_EACH (block, &annotation->blocks) {
        if (!block->in_subject)
            continue;
        table_add_row(table);
        table_put_text(table,
                       listing_block_address(listing, (int32_t)(block - annotation->blocks.items)));
        amount_put(table, block->self, annotation->weights->whole);
        amount_put(table, block->total, annotation->weights->whole);
        table_put_count(table, block->count);
    }
}

static bool has_lines(const struct annotation *annotation)
{
    VECTOR_EACH (line, &annotation->lines)
        if (line->line > 0)
            return true;
    return false;
}

static void add_headline(struct document *document, const struct listing *listing)
{
    const struct annotation *annotation = listing->annotation;
    const char *title = annotation->subject->title, *inlined = "";
    if (annotation->total.value == 0) {
        document_headline(document, "None of it is in %s.", title);
        return;
    }
    if (annotation->with_inlined.samples > annotation->self.samples)
        inlined = pool_format(&document->pool, ", with inlined code %s",
                              listing_figure(listing, annotation->with_inlined.value).text);
    document_headline(
        document, "%s: self %s%s, total %s (%s)", title,
        listing_figure(listing, annotation->self.value).text, inlined,
        listing_figure(listing, annotation->total.value).text,
        SHARE_TEXT(amount_share(annotation->total.value, annotation->weights->whole)));
}

static void add_table(struct document *document, struct listing listing, const char *key,
                      void (*fill)(struct listing *))
{
    listing.table = document_add_table(document, key, NULL);
    fill(&listing);
}

void report_annotation(struct document *document, const struct annotation *annotation,
                       const struct annotate_options *options)
{
    struct listing listing = {.annotation = annotation, .options = options};
    add_headline(document, &listing);
    if (annotation->total.value == 0 && options->for_reading)
        return;
    bool lacks_lines = options->for_reading && !has_lines(annotation);
    if (lacks_lines)
        document_headline(
            document,
            "It has no source lines here; a program built with -g has them, and runs no slower.");
    if (options->instructions || lacks_lines)
        add_table(document, listing, "instructions", report_instructions);
    else
        add_table(document, listing, "lines", report_source_lines);
    add_table(document, listing, "loops", report_loops);
    if (!options->for_reading)
        add_table(document, listing, "blocks", report_blocks);
}
