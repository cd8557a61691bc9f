// The table of instructions, in basic blocks, with their source lines between them.
#include "report/annotate/listing.h"

#include "report/call_tree/common.h"

#include <inttypes.h>
#include <string.h>

enum { LONGEST_WHOLE_LISTING = 150 };

// Skid gets a remark from this many times the threshold.
static const double SKID_RARITY = 3;

static void add_columns(struct listing *listing)
{
    listing_add_columns(listing, (struct column){.key = "address"},
                        (struct column){.key = "instruction"});
    const struct column data[] = {
        {.key = "target",
         .description = "the function that it calls or jumps to",
         .traits = COLUMN_DATA_ONLY},
        {.key = "module", .traits = COLUMN_DATA_ONLY},
        {.key = "function", .traits = COLUMN_DATA_ONLY},
        {.key = "file", .traits = COLUMN_DATA_ONLY},
        {.key = "line", .unit = UNIT_ID, .traits = COLUMN_DATA_ONLY},
        {.key = "block",
         .description = "the address of its basic block",
         .traits = COLUMN_DATA_ONLY},
        {.key = "loop",
         .description = "the address at which its innermost loop is entered",
         .traits = COLUMN_DATA_ONLY},
        {.key = "skid_address",
         .description = "the instruction that probably caused its self",
         .traits = COLUMN_DATA_ONLY},
    };
    table_add_columns(listing->table, data, COUNT_OF(data));
}

static const char *address_text(const struct listing *listing, int32_t position)
{
    return pool_format(listing->table->pool, "0x%" PRIx64,
                       listing->annotation->instructions.items[position].row->address);
}

const char *listing_block_address(const struct listing *listing, int32_t block)
{
    return address_text(listing, listing->annotation->blocks.items[block].first);
}

// One bar for each loop around a block.
static const char *loop_bars(const struct listing *listing, const struct basic_block *block)
{
    int32_t depth = block->loop == NO_ID ? 0 : listing->annotation->loops.items[block->loop].depth;
    char *bars = pool_zeroed(listing->table->pool, 2 * depth + 1, 1);
    for (int32_t at = 0; at < 2 * depth; at++)
        bars[at] = at % 2 ? ' ' : '|';
    return bars;
}

static void add_instruction(struct listing *listing, int32_t position, const char *bars)
{
    struct table *table = listing->table;
    const struct annotation *annotation = listing->annotation;
    const struct call_tree *tree = annotation->weights->tree;
    const struct annotated_instruction *instruction = &annotation->instructions.items[position];
    const struct instruction_row *row = instruction->row;
    const struct frame_row *frame = annotation_frame(annotation, position);
    int32_t loop = annotation->blocks.items[instruction->block].loop;
    listing_add_row(listing, instruction->self, instruction->total);
    table_put_text(table, address_text(listing, position));
    if (!listing->options->for_reading)
        table_put_text(table, row->text);
    else
        table_put_format(table, *row->target_name ? "%s    %s <%s>" : "%s    %s%s", bars, row->text,
                         row->target_name);
    table_put_text(table, *row->target_name ? row->target_name : NULL);
    table_put_text(table, call_tree_module_name(tree, row->module));
    table_put_text(table, tree->functions.items[frame->function].name);
    table_put_text(table, frame->file == NO_ID ? NULL : call_tree_path(tree, frame->file));
    table_put_count(table, frame->line ? frame->line : -1);
    table_put_text(table, listing_block_address(listing, instruction->block));
    table_put_text(table, loop == NO_ID ? NULL
                                        : listing_block_address(
                                              listing, annotation->loops.items[loop].header));
    if (instruction->skid.value == 0)
        return;
    int32_t cause = instruction->skid.cause;
    table_put_text(table, address_text(listing, cause));
    if (listing_is_notable(listing, instruction->skid.value / SKID_RARITY, 0))
        listing_remark(listing, 0, "%s    ^ skid: probably the %s at %s", bars,
                       skid_cause_name(annotation->instructions.items[cause].row),
                       address_text(listing, cause));
}

static void add_source_line(struct listing *listing, const struct frame_row *frame,
                            const char *bars)
{
    const struct call_tree *tree = listing->annotation->weights->tree;
    const char *text = source_files_line(listing->annotation->sources, frame->file, frame->line);
    const char *place =
        location_text(listing->table->pool, call_tree_path(tree, frame->file), frame->line, "");
    if (frame->inlined_into != NO_ID)
        place = pool_format(listing->table->pool, "> %s %s",
                            tree->functions.items[frame->function].name, place);
    if (*place)
        listing_remark(listing, 0, "%s  %s  %s", bars, place, text ? text + strspn(text, " ") : "");
}

static void add_block(struct listing *listing, int32_t id)
{
    const struct annotation *annotation = listing->annotation;
    const struct basic_block *block = &annotation->blocks.items[id];
    const char *bars = loop_bars(listing, block);
    if (listing->options->for_reading) {
        bool is_header = block->loop != NO_ID && annotation->loops.items[block->loop].header == id;
        listing_add_row(listing, block->self, block->total)->strong = false;
        table_put_text(listing->table, "");
        table_put_format(listing->table, "%sblock %s%s", bars, listing_block_address(listing, id),
                         is_header ? ", head of a loop" : "");
    }
    const struct frame_row *shown = NULL;
    for (int32_t at = block->first; at < block->first + block->count; at++) {
        const struct frame_row *frame = annotation_frame(annotation, at);
        if (frame != shown && (frame->line || shown))
            add_source_line(listing, frame, bars);
        shown = frame;
        add_instruction(listing, at, bars);
    }
}

static bool is_worth_showing(const struct listing *listing, const struct basic_block *block)
{
    const struct annotation *annotation = listing->annotation;
    if (listing->options->threshold == 0 ||
        annotation->instructions.count <= LONGEST_WHOLE_LISTING ||
        listing_is_notable(listing, block->self.value, block->total.value))
        return true;
    // A short loop is easier to read whole.
    const struct code_loop *loop =
        block->loop == NO_ID ? NULL : &annotation->loops.items[block->loop];
    return loop && loop->instruction_count <= LONGEST_WHOLE_LISTING / 2 &&
           listing_is_notable(listing, loop->self.value, loop->total.value);
}

static void remark_on_skipped(struct listing *listing, int32_t *count, double *self)
{
    if (*count)
        listing_remark(listing, 0, "… %s instruction%s%s%s", COUNT_TEXT(*count), PLURAL(*count),
                       *self > 0 ? " with " : "",
                       *self > 0 ? listing_figure(listing, *self).text : "");
    *count = 0;
    *self = 0;
}

void report_instructions(struct listing *listing)
{
    const struct annotation *annotation = listing->annotation;
    const struct call_tree *tree = annotation->weights->tree;
    add_columns(listing);
    int32_t host = NO_ID, skipped = 0;
    double skipped_self = 0;
    VECTOR_EACH (block, &annotation->blocks) {
        if (!block->in_subject || !is_worth_showing(listing, block)) {
            skipped += block->count;
            skipped_self += block->self.value;
            continue;
        }
        remark_on_skipped(listing, &skipped, &skipped_self);
        const struct instruction_row *first = annotation->instructions.items[block->first].row;
        int32_t function = outermost_frame(tree->profile, first->frame)->function;
        if (function != host)
            listing_remark(listing, 0, "%s in %s:", tree->functions.items[function].name,
                           call_tree_module_name(tree, first->module));
        host = function;
        add_block(listing, (int32_t)(block - annotation->blocks.items));
    }
    remark_on_skipped(listing, &skipped, &skipped_self);
    if (annotation->instructions.count == 0)
        table_note(listing->table, "The profile has no instructions for this code: it keeps those "
                                   "of the most sampled functions, from files that it could read.");
}
