#include "profile/merge.h"

#include <string.h>

// Where a part's rows went: those of a shared table each to its own place, others behind an offset.
struct row_mapping {
    row_id *shared[STORED_TABLE_COUNT];
    row_id offsets[STORED_TABLE_COUNT];
};

void merger_deinit(struct merger *merger)
{
    for (int id = 0; id < STORED_TABLE_COUNT; id++)
        index_deinit(&merger->identities[id]);
    index_deinit(&merger->strings);
    profile_destroy(merger->whole);
}

static void follow_references(const struct row_mapping *placing, const struct stored_table *table,
                              void *row)
{
    for (int at = 0; at < table->column_count; at++) {
        enum stored_table_id target = table->columns[at].target;
        row_id *reference = stored_field(&table->columns[at], row);
        if (target != STORED_NOTHING && *reference != NO_ID)
            *reference = placing->shared[target] ? placing->shared[target][*reference]
                                                 : *reference + placing->offsets[target];
    }
}

// Ranks mostly have the same strings, so the whole keeps one copy of each.
static const char *keep_string(struct merger *merger, const char *text)
{
    if (!text)
        return NULL;
    int32_t number = index_add_string(&merger->strings, text, NULL);
    return merger->strings.keys.items[number].bytes;
}

static void keep_strings(struct merger *merger, const struct stored_table *table, void *row)
{
    for (int at = 0; at < table->column_count; at++) {
        const char **text = stored_field(&table->columns[at], row);
        if (stored_is_string(&table->columns[at]))
            *text = keep_string(merger, *text);
    }
}

// One rank may have needed a file's text, or a module's lines, where another did not.
static void fill_blanks(const struct stored_table *table, void *kept, const void *row)
{
    for (int at = table->identity_count; at < table->column_count; at++) {
        const struct stored_column *column = &table->columns[at];
        const char **text = stored_field(column, kept), **other = stored_field(column, row);
        if (stored_is_string(column) && *other && (!*text || !**text))
            *text = *other;
        else if (column->type == STORED_BOOL && stored_integer(column, row))
            stored_set_integer(column, kept, true);
    }
}

// Takes the whole's last row back if an earlier one has its identity. Gives the row that stays.
static row_id share_last_row(struct merger *merger, enum stored_table_id id)
{
    const struct stored_table *table = stored_tables[id];
    struct stored_rows rows = stored_rows_of(merger->whole, table);
    const char *row = rows.items + (rows.count - 1) * table->row_size;
    int64_t identity[STORED_MOST_COLUMNS];
    for (int at = 0; at < table->identity_count; at++) {
        const struct stored_column *column = &table->columns[at];
        identity[at] = stored_is_string(column)
                           ? (intptr_t) * (const char **)stored_field(column, row)
                           : stored_integer(column, row);
    }
    bool added;
    row_id kept = index_add(&merger->identities[id], identity,
                            (size_t)table->identity_count * sizeof *identity, &added);
    if (!added) {
        fill_blanks(table, rows.items + (size_t)kept * table->row_size, row);
        stored_rows_drop_last(merger->whole, table);
    }
    return kept;
}

static void add_table(struct merger *merger, struct row_mapping *placing,
                      const struct profile *part, enum stored_table_id id)
{
    const struct stored_table *table = stored_tables[id];
    struct stored_rows rows = stored_rows_of(part, table);
    if (table->identity_count)
        placing->shared[id] = memory_zeroed(rows.count, sizeof(row_id));
    for (size_t at = 0; at < rows.count; at++) {
        void *row = memcpy(stored_rows_add(merger->whole, table), rows.items + at * table->row_size,
                           table->row_size);
        follow_references(placing, table, row);
        keep_strings(merger, table, row);
        if (table->identity_count)
            placing->shared[id][at] = share_last_row(merger, id);
    }
}

void merger_add(struct merger *merger, const struct profile *part)
{
    merger->whole->readers = readers_in_both(merger->whole->readers, part->readers);
    struct row_mapping placing = {0};
    for (int id = 0; id < STORED_TABLE_COUNT; id++)
        placing.offsets[id] = (row_id)stored_rows_of(merger->whole, stored_tables[id]).count;
    for (enum stored_table_id id = 0; id < STORED_TABLE_COUNT; id++)
        add_table(merger, &placing, part, id);
    for (int id = 0; id < STORED_TABLE_COUNT; id++)
        free(placing.shared[id]);
}

static int compare_instructions(const void *left, const void *right)
{
    const struct instruction_row *a = left, *b = right;
    return a->module != b->module ? ORDER(a->module, b->module) : ORDER(a->address, b->address);
}

struct profile *merger_finish(struct merger *merger)
{
    struct profile *whole = merger->whole;
    VECTOR_SORT(&whole->instructions, compare_instructions);
    whole->pool = merger->strings.copies;
    merger->strings.copies = (struct pool){0};
    merger->whole = NULL;
    return whole;
}
