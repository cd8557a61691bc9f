// The table of source lines.
#include "report/annotate/listing.h"

#include "report/call_tree/common.h"
#include "report/loops.h"

#include <string.h>

enum { LONGEST_WHOLE_LISTING = 60, CONTEXT_LINES = 3 };

// A line's callee is named from this share of its total.
static const double NOTABLE_CALLEE = 0.05;

static const char *const role_names[] = {[LINE_ENTRY] = "entry", [LINE_RETURN] = "return"};

static void add_columns(struct listing *listing)
{
    listing_add_columns(listing, (struct column){.key = "line", .unit = UNIT_ID},
                        (struct column){.key = "source"});
    const struct column data[] = {
        {.key = "file"},
        {.key = "function"},
        {.key = "depth",
         .unit = UNIT_COUNT,
         .description = "of inlining; 0 for the subject's own lines"},
        {.key = "role", .description = "entry or return, on a function's braces"},
        {.key = "callee", .description = "the heaviest call from this line"},
        {.key = "skid_share",
         .unit = UNIT_SHARE,
         .description = "the part of its self that another line probably caused"},
        {.key = "skid_file"},
        {.key = "skid_line", .unit = UNIT_ID, .description = "that other line"},
    };
    for (size_t at = 0; at < COUNT_OF(data); at++) {
        struct column column = data[at];
        column.traits = COLUMN_DATA_ONLY;
        table_add_column(listing->table, column);
    }
}

static int indentation(const char *text)
{
    return text ? (int)strspn(text, " ") : 0;
}

static const char *shown_text(struct listing *listing, const struct annotated_line *line)
{
    const struct call_tree *tree = listing->annotation->weights->tree;
    struct pool *pool = listing->table->pool;
    if (!listing->options->for_reading)
        return line->text;
    const char *text = line->text ? line->text : line->line ? "" : "(code without a line)";
    if (line->depth == 0)
        return line->role ? pool_format(pool, "%s  <- function %s", text, role_names[line->role])
                          : text;
    return pool_format(pool, "> %s %s  %s", tree->functions.items[line->function].name,
                       location_text(pool, call_tree_path(tree, line->file), line->line, ""),
                       text + indentation(text));
}

// A line that shows the call which takes nearly all of its time needs no remark.
static bool is_worth_naming(const struct listing *listing, const struct annotated_line *line,
                            const struct line_callee *callee)
{
    if (!listing_is_notable(listing, 0, callee->value))
        return false;
    double share = amount_share(callee->value, line->total);
    return share >= NOTABLE_CALLEE &&
           !(share > 1 - NOTABLE_CALLEE && line->text && strstr(line->text, callee->name));
}

static void describe_loop(struct listing *listing, const struct hot_loop *loop,
                          const struct annotated_line *line, int depth)
{
    const struct profile *profile = listing->annotation->weights->tree->profile;
    struct pool *pool = listing->table->pool;
    if (loop->row->file == line->file && loop->row->line == line->line) {
        listing_remark(listing, depth, "^ loop: %s", loop_facts_text(pool, loop));
        listing_remark(listing, depth, "^ limit: %s. %s", loop_limit_names[loop->limit],
                       loop->verdict);
    }
    for (size_t at = 0; at < loop->access_count; at++) {
        const struct frame_row *frame = frame_at(profile, loop->accesses[at].location);
        // Inlined code, such as an operator[], is shared by many loops.
        while (frame->function != loop->row->function && frame->inlined_into != NO_ID)
            frame = &profile->frames.items[frame->inlined_into];
        if (frame->file == line->file && frame->line == line->line)
            listing_remark(listing, depth, "^ %s", loop_access_text(pool, &loop->accesses[at]));
    }
}

static void add_remarks(struct listing *listing, const struct annotated_line *line, int depth)
{
    const struct annotation *annotation = listing->annotation;
    for (const struct line_callee *callee = line->callees; callee < line->callees + LINE_CALLEES;
         callee++)
        if (is_worth_naming(listing, line, callee))
            listing_remark(listing, depth, "^ %s in %s",
                           listing_figure(listing, callee->value).text, callee->name);
    if (line->skid.value > 0)
        listing_remark(
            listing, depth, "^ skid: %s of this is probably the %s at %s",
            listing_figure(listing, line->skid.value).text,
            skid_cause_name(annotation->instructions.items[line->skid.cause].row),
            listing_location(listing, annotation_frame(annotation, line->skid.cause), line->file));
    if (line->skidded_away > 0)
        listing_remark(listing, depth, "^ probably also causes the %s marked as skid",
                       listing_figure(listing, line->skidded_away).text);
    if (listing->options->loops && line->line)
        VECTOR_EACH (loop, &listing->options->loops->rows)
            if (hot_loop_is_notable(loop))
                describe_loop(listing, loop, line, depth);
}

// `margin` is the indentation of the subject's own line that this one is, or lies under.
static void add_line(struct listing *listing, const struct annotated_line *line, int margin)
{
    struct table *table = listing->table;
    const struct call_tree *tree = listing->annotation->weights->tree;
    int depth = margin / 2 + line->depth;
    listing_add_row(listing, line->self, line->total)->depth = line->depth ? depth : 0;
    struct table_cell *number = table_put_count(table, line->line ? line->line : -1);
    if (listing->options->for_reading && (line->depth || !line->line))
        number->text = "";
    table_put_text(table, shown_text(listing, line));
    table_put_text(table, line->file == NO_ID ? NULL : call_tree_path(tree, line->file));
    table_put_text(table,
                   line->function == NO_ID ? NULL : tree->functions.items[line->function].name);
    table_put_count(table, line->depth);
    table_put_text(table, role_names[line->role]);
    table_put_text(table, line->callees[0].name);
    if (line->skid.value > 0) {
        const struct frame_row *cause = annotation_frame(listing->annotation, line->skid.cause);
        table_put_number(table, amount_share(line->skid.value, line->self));
        table_put_text(table, call_tree_path(tree, cause->file));
        table_put_count(table, cause->line);
    }
    add_remarks(listing, line, depth);
}

static bool is_notable(const struct listing *listing, const struct annotated_line *line)
{
    return listing_is_notable(listing, line->self.value + line->skidded_away, line->total.value);
}

// Which lines to show, by position. The caller frees it.
static bool *choose_lines(const struct listing *listing)
{
    const struct annotated_line *lines = listing->annotation->lines.items;
    size_t count = listing->annotation->lines.count;
    bool *shown = memory_zeroed(count, sizeof *shown);
    SCOPED(vector_deinit) VECTOR(size_t) own = {0};
    for (size_t at = 0; at < count; at++) {
        shown[at] = is_notable(listing, &lines[at]);
        if (lines[at].depth == 0)
            VECTOR_PUSH(&own, at);
    }
    // Inlined code is never shown without the calls that lead to it.
    for (size_t at = count, inner = 0; at-- > 0;) {
        shown[at] |= (size_t)lines[at].depth < inner;
        inner = shown[at] ? (size_t)lines[at].depth : inner;
    }
    bool is_whole = own.count <= LONGEST_WHOLE_LISTING || listing->options->threshold == 0;
    for (size_t at = 0; at < own.count; at++) {
        const struct annotated_line *line = &lines[own.items[at]];
        bool is_heading = at == 0 && listing->annotation->subject->file == NO_ID;
        if (is_whole || is_heading)
            shown[own.items[at]] = true;
        if (!is_notable(listing, line))
            continue;
        for (size_t near = at - LESSER(at, CONTEXT_LINES);
             near <= at + CONTEXT_LINES && near < own.count; near++)
            shown[own.items[near]] = true;
    }
    // The mark for a gap would take as much room as a single line.
    for (size_t at = 1; at + 1 < own.count; at++)
        shown[own.items[at]] |= shown[own.items[at - 1]] && shown[own.items[at + 1]];
    return shown;
}

static void note_file(struct listing *listing, row_id file)
{
    const struct annotation *annotation = listing->annotation;
    const struct file_row *row = &annotation->weights->tree->profile->files.items[file];
    const struct source_lines *source = source_files_read(annotation->sources, file);
    if (source->moved_to)
        table_note(listing->table,
                   "The text of %s comes from %s, and cannot be checked against the build.",
                   row->path, source->moved_to);
    else if (source->count == 0)
        table_note(
            listing->table,
            "The profile has no text for %s; --source-map OLD=NEW finds it in another folder.",
            row->path);
    else if (row->changed)
        table_note(listing->table,
                   "Warning: %s changed after the program was built, so the text may not be that "
                   "of the numbered lines.",
                   row->path);
}

void report_source_lines(struct listing *listing)
{
    const struct annotation *annotation = listing->annotation;
    add_columns(listing);
    SCOPED(free_pointer) bool *shown = choose_lines(listing);
    const struct annotated_line *previous = NULL;
    double hidden = 0;
    VECTOR_EACH (line, &annotation->lines) {
        if (!shown[line - annotation->lines.items]) {
            hidden += line->self.value;
            continue;
        }
        if (line->depth == 0) {
            bool is_new_file = line->file != NO_ID && (!previous || previous->file != line->file);
            if (is_new_file) {
                listing_remark(listing, 0, "%s",
                               call_tree_path(annotation->weights->tree, line->file));
                note_file(listing, line->file);
            } else if (previous && line->text && line->line > previous->line + 1) {
                listing_remark(listing, 0, "…");
            }
            previous = line;
        }
        add_line(listing, line, previous ? indentation(previous->text) : 0);
    }
    if (hidden > 0)
        table_note(listing->table, "Lines with %s of self are left out; --all shows them.",
                   listing_figure(listing, hidden).text);
}
