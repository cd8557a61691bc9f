#include "report/loops.h"

#include "base/text.h"
#include "report/ledger/columns.h"
#include "report/text.h"

#include <math.h>

// Text names so many of a loop's accesses.
enum { ACCESSES_SHOWN = 6, VERDICT_INDENT = 2 };

// The position of the first chosen loop from `at` on, or the number of loops.
static size_t next_chosen(struct loop_choice choice, size_t at)
{
    while (at < choice.loops->rows.count && choice.for_reading &&
           !hot_loop_is_notable(&choice.loops->rows.items[at]))
        at++;
    return at;
}

#define EACH_CHOSEN(loop, choice)                                     \
    for (size_t at_ = next_chosen(choice, 0), taken_ = 0;             \
         at_ < (choice).loops->rows.count && taken_ < (choice).limit; \
         at_ = next_chosen(choice, at_ + 1), taken_++)                \
        for (const struct hot_loop *loop = &(choice).loops->rows.items[at_]; loop; loop = NULL)

static const char *title_of(struct pool *pool, const struct hot_loop *loop)
{
    return loop->row->line && loop->row->last_line > loop->row->line
               ? pool_format(pool, "%s-%d", loop->place.name, loop->row->last_line)
               : loop->place.name;
}

static const char *width_text(struct pool *pool, const struct hot_loop *loop)
{
    if (!loop->row->is_decoded)
        return "unknown";
    return loop->row->vector_bits ? pool_format(pool, "%d-bit", loop->row->vector_bits) : "scalar";
}

static const char *level_name(enum roof_kind kind)
{
    static const char *const names[ROOF_KIND_COUNT] = {"L1", "L2", "L3", "memory", "arithmetic"};
    return kind < ROOF_KIND_COUNT ? names[kind] : NULL;
}

static const struct column loop_columns[] = {
    {"last_line", NULL, UNIT_ID, "its last line", .traits = COLUMN_DATA_ONLY},
    {"self_s", "self", UNIT_SECONDS, .description = "CPU time in its own instructions"},
    {"total_s", "total", UNIT_SECONDS, "with inner loops and calls", .expendable = 6},
    {"share", "of CPU", UNIT_SHARE, "self and the math library's time, as a share of all CPU time",
     .expendable = 5},
    {"vector_bits", "vectors", UNIT_COUNT, "their width in bits; 0 if it is scalar",
     .expendable = 1},
    {"trips", "trips", UNIT_COUNT, "iterations from entry to exit, on one thread", .expendable = 3},
    {"iteration_s", "iteration", UNIT_NANOSECONDS, "of the source's loop, on one thread",
     .expendable = 2},
    {"bytes_per_s", "data", UNIT_BYTE_RATE, "the new bytes that the whole team reads and writes",
     .expendable = 4},
    {"flops_per_s", "arithmetic", UNIT_FLOP_RATE, "the whole team's floating-point operations",
     .expendable = 7},
    {"limit", "limit", .description = "what holds it back most"},
    {"verdict", .description = "that in words", .traits = COLUMN_DATA_ONLY},
    {"samples", NULL, UNIT_COUNT, "those of self", .traits = COLUMN_DATA_ONLY},
    {"threads", NULL, UNIT_COUNT, "how many run it at once", .traits = COLUMN_DATA_ONLY},
    {"footprint_bytes", NULL, UNIT_BYTES,
     "the data that the team passes through before it comes back", .traits = COLUMN_DATA_ONLY},
    {"level", .description = "where those fit: L1, L2, L3 or memory", .traits = COLUMN_DATA_ONLY},
    {"roof_share", NULL, UNIT_SHARE, "its traffic as a share of that level's roof",
     .traits = COLUMN_DATA_ONLY},
    {"instructions", NULL, UNIT_NUMBER, "in one iteration", .traits = COLUMN_DATA_ONLY},
    {"divides", NULL, UNIT_NUMBER, "divisions and square roots in one iteration",
     .traits = COLUMN_DATA_ONLY},
    {"subnormal_share", NULL, UNIT_SHARE, "of self, with a subnormal operand",
     .traits = COLUMN_DATA_ONLY},
    {"callee", .description = "the heaviest function that it calls", .traits = COLUMN_DATA_ONLY},
    {"instructions_per_cycle", NULL, UNIT_NUMBER, "by hardware counters",
     .traits = COLUMN_DATA_ONLY},
};

static void put_loop(struct table *table, const struct hot_loop *loop, bool estimated)
{
    const struct loop_row *row = loop->row;
    table_add_row(table);
    site_put(table, title_of(table->pool, loop), &loop->place);
    table_put_count(table, row->last_line ? row->last_line : -1);
    table_put_number(table, loop->self_s)->estimate = estimated;
    table_put_number(table, loop->total_s)->estimate = estimated;
    table_put_number(table, loop->share);
    table_put_count(table, row->is_decoded ? row->vector_bits : -1)->text =
        width_text(table->pool, loop);
    table_put_number(table, row->trips);
    table_put_number(table, row->iteration_s);
    table_put_number(table, loop->bytes_per_s);
    table_put_number(table, loop->flops_per_s);
    table_put_text(table, loop_limit_names[loop->limit]);
    table_put_text(table, loop->verdict);
    table_put_number(table, loop->samples);
    table_put_count(table, loop->threads);
    table_put_number(table, loop->footprint_bytes);
    table_put_text(table, level_name(loop->roofs.level));
    table_put_number(table, loop_roof_share(loop));
    table_put_number(table, row->instructions);
    table_put_number(table, row->divides);
    table_put_number(table, row->subnormal_s / row->self_s);
    table_put_text(table, *row->callee ? row->callee : NULL);
    table_put_number(table, loop->instructions_per_cycle);
}

struct table *report_loops(struct document *document, struct loop_choice choice)
{
    struct table *table = document_add_table(document, "loops", NULL);
    site_add_columns(table, "Loop");
    table_add_columns(table, loop_columns, COUNT_OF(loop_columns));
    size_t available = 0;
    struct loop_choice all = {choice.loops, SIZE_MAX, choice.for_reading};
    EACH_CHOSEN (loop, all)
        if (available++ < choice.limit)
            put_loop(table, loop, choice.loops->estimated);
    table_note_left_out(table, available - table->rows.count);
    if (!available)
        table_note(table, "No loop had enough samples. Loops are found only when `ompscope record` "
                          "starts the program with its agent.");
    return table;
}

static const char *pattern_name(const struct loop_access_row *access)
{
    static const char *const names[ACCESS_PATTERN_COUNT] = {"unknown", "invariant", "strided",
                                                            "irregular"};
    return names[access->pattern];
}

static void put_accesses(struct table *table, const struct profile *profile,
                         const struct hot_loop *loop)
{
    for (size_t at = 0; at < loop->access_count; at++) {
        const struct loop_access_row *access = &loop->accesses[at];
        const struct frame_row *frame = frame_at(profile, access->location);
        table_add_row(table);
        table_put_text(table, loop->place.name);
        table_put_text(table, *access->variable ? access->variable : NULL);
        table_put_text(table, frame->file == NO_ID ? NULL : profile->files.items[frame->file].path);
        table_put_count(table, frame->line ? frame->line : -1);
        table_put_number(table, access->reads);
        table_put_number(table, access->writes);
        table_put_text(table, pattern_name(access));
        table_put_number(table, access->stride_bytes);
        table_put_number(table, access->outer_stride_bytes);
        table_put_count(table, access->element_bytes ? access->element_bytes : -1);
        table_put_number(table, access->follows_s / loop->row->self_s);
    }
}

static struct table *start_accesses(struct document *document)
{
    static const struct column columns[] = {
        {"loop", "Loop", .description = "its function and place", .traits = COLUMN_SHRINKS},
        {"variable", "variable", .description = "what it reads or writes"},
        {"file", .description = "the source file's path", .traits = COLUMN_DATA_ONLY},
        {"line", "line", UNIT_ID, .description = "of its instruction with the most samples"},
        {"reads", "reads", UNIT_BOOLEAN, .description = "whether it loads"},
        {"writes", "writes", UNIT_BOOLEAN, .description = "whether it stores"},
        {"pattern", "pattern", .description = "strided, invariant, irregular or unknown"},
        {"stride_bytes", "stride", UNIT_NUMBER,
         .description = "the bytes that it moves in one iteration"},
        {"outer_stride_bytes", "outer stride", UNIT_NUMBER,
         .description = "the same in one iteration of the loop around this one"},
        {"element_bytes", "element", UNIT_COUNT, .description = "the size of one, in bytes"},
        {"follows_share", "samples after", UNIT_SHARE,
         .description = "the part of the loop's self that follows its instructions"},
    };
    struct table *table = document_add_table(document, "accesses", NULL);
    table_add_columns(table, columns, COUNT_OF(columns));
    return table;
}

struct table *report_loop_accesses(struct document *document, const struct profile *profile,
                                   struct loop_choice choice)
{
    struct table *table = start_accesses(document);
    EACH_CHOSEN (loop, choice)
        put_accesses(table, profile, loop);
    return table;
}

struct table *report_roofs(struct document *document, const struct query *query)
{
    static const struct column columns[] = {
        {"roof", "Roof", .description = "a cache, memory or arithmetic"},
        {"rank", "rank", UNIT_ID, "whose machine it is", .traits = COLUMN_DATA_ONLY},
        {"threads", "threads", UNIT_COUNT, .description = "how many were measured together"},
        {"capacity_bytes", "size", UNIT_BYTES, .description = "of all their caches of that level"},
        {"bytes_per_s", "data", UNIT_BYTE_RATE, .description = "the most that they read and wrote"},
        {"flops_per_s", "arithmetic", UNIT_FLOP_RATE, .description = "their most, on doubles"},
        {"vector_bits", "vector bits", UNIT_COUNT,
         .description = "the widest that the processor has"},
    };
    struct table *table = document_add_table(document, "roofs", NULL);
    table_add_columns(table, columns, COUNT_OF(columns));
    const struct profile *profile = query->profile;
    row_id shown = NO_ID;
    VECTOR_EACH (roof, &profile->roofs)
        if (shown == NO_ID && !isnan(roof->per_s) &&
            query_keeps_run(query, &profile->runs.items[roof->run]))
            shown = roof->run;
    bool any_measured = shown != NO_ID;
    VECTOR_EACH (roof, &profile->roofs) {
        const struct run_row *run = &profile->runs.items[roof->run];
        if (!query_keeps_run(query, run))
            continue;
        bool is_arithmetic = roof->kind == ROOF_ARITHMETIC;
        shown = shown == NO_ID ? roof->run : shown;
        table_add_row(table)->minor = roof->run != shown;
        table_put_text(table, level_name(roof->kind));
        table_put_count(table, run->rank);
        table_put_count(table, roof->threads);
        table_put_number(table, roof->capacity_bytes);
        table_put_number(table, is_arithmetic ? NAN : roof->per_s);
        table_put_number(table, is_arithmetic ? roof->per_s : NAN);
        table_put_count(table, roof->vector_bits);
    }
    if (table->rows.count && !any_measured)
        table_note(
            table,
            "Roofs are not measured after an interrupt, or while other ranks may be "
            "running. In a job that is recorded whole, the last rank of each node has them.");
    return table;
}

static const char *appended(struct pool *pool, const char *list, double figure, enum unit unit,
                            const char *after)
{
    return figure > 0 ? pool_format(pool, "%s, %s%s", list, figure_of(unit, figure).text, after)
                      : list;
}

const char *loop_facts_text(struct pool *pool, const struct hot_loop *loop)
{
    const char *text = loop->row->is_decoded ? width_text(pool, loop) : "not decoded";
    text = appended(pool, text, loop->row->trips, UNIT_COUNT, " trips");
    text = appended(pool, text, loop->row->iteration_s, UNIT_NANOSECONDS, " an iteration");
    text = appended(pool, text, loop->bytes_per_s, UNIT_BYTE_RATE, "");
    return appended(pool, text, loop->flops_per_s, UNIT_FLOP_RATE, "");
}

const char *loop_access_text(struct pool *pool, const struct loop_access_row *access)
{
    const char *verb = !access->writes ? "reads" : access->reads ? "updates" : "writes";
    const char *how = access->pattern == ACCESS_INVARIANT   ? "the same place each time"
                      : access->pattern == ACCESS_IRREGULAR ? "irregular"
                      : isnan(access->stride_bytes)
                          ? "stride unknown"
                          : pool_format(pool, "stride %s B", NUMBER_TEXT(access->stride_bytes));
    return pool_format(pool, "%s %s: %s", verb, *access->variable ? access->variable : "memory",
                       how);
}

static void write_indented(const struct output *out, enum text_style style, const char *text)
{
    fprintf(out->file, "%*s", VERDICT_INDENT, "");
    text_write_wrapped(out, style, VERDICT_INDENT, text);
}

void loops_write_verdicts(const struct profile *profile, struct loop_choice choice,
                          const struct output *out)
{
    SCOPED(pool_deinit) struct pool pool = {0};
    EACH_CHOSEN (loop, choice) {
        fputc('\n', out->file);
        text_write_wrapped(
            out, STYLE_STRONG, 0,
            pool_format(&pool, "%s: %s", title_of(&pool, loop), loop_limit_names[loop->limit]));
        write_indented(out, STYLE_PLAIN, loop->verdict);
        for (size_t at = 0; at < LESSER(loop->access_count, ACCESSES_SHOWN); at++) {
            const struct loop_access_row *access = &loop->accesses[at];
            const struct frame_row *frame = frame_at(profile, access->location);
            const char *where =
                frame->file == NO_ID ? ""
                : frame->file == loop->row->file
                    ? pool_format(&pool, " (line %d)", frame->line)
                    : pool_format(&pool, " (%s:%d)",
                                  path_file_name(profile->files.items[frame->file].path),
                                  frame->line);
            write_indented(out, STYLE_FAINT,
                           pool_format(&pool, "%s%s", loop_access_text(&pool, access), where));
        }
        if (loop->access_count > ACCESSES_SHOWN)
            write_indented(out, STYLE_FAINT,
                           pool_format(&pool, "… and %zu more; --table accesses has all",
                                       loop->access_count - ACCESSES_SHOWN));
    }
}

const char *loops_next_step(struct pool *pool, const struct hot_loops *loops)
{
    static const char scale[] = "`ompscope scale` shows whether more threads would help.";
    struct loop_choice choice = {loops, 1, true};
    EACH_CHOSEN (loop, choice)
        return pool_format(pool,
                           "`ompscope loops` has each loop's accesses and rates, and `ompscope "
                           "annotate %s` the lines of the first. %s",
                           loop->row->line ? loop->place.where : loop->place.function, scale);
    return pool_format(pool, "`ompscope top` shows the code that takes the time. %s", scale);
}

void json_add_loops(json_t *root, struct query *query)
{
    SCOPED(hot_loops_deinit) struct hot_loops loops;
    hot_loops_init(&loops, query);
    SCOPED(document_deinit) struct document document = {0};
    json_t *array =
        json_from_rows(report_loops(&document, (struct loop_choice){&loops, SIZE_MAX, false}));
    for (size_t at = 0; at < loops.rows.count; at++) {
        struct table *table = start_accesses(&document);
        put_accesses(table, query->profile, &loops.rows.items[at]);
        json_t *accesses = json_from_rows(table);
        for (size_t row = 0; row < json_array_size(accesses); row++)
            json_object_del(json_array_get(accesses, row), "loop");
        json_object_set_new(json_array_get(array, at), "accesses", accesses);
    }
    json_object_set_new(root, "loops", array);
    json_object_set_new(root, "roofs", json_from_rows(report_roofs(&document, query)));
}
