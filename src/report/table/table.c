#include "report/table/table.h"

#include "report/table/formats.h"
#include "report/text.h"

#include <assert.h>
#include <math.h>
#include <string.h>

static void write_text(const char *text, FILE *file)
{
    SCOPED(pool_deinit) struct pool pool = {0};
    text = text_printable(&pool, text);
    // A spreadsheet would run these as formulas; the apostrophe keeps them text.
    const char *guard = *text && strchr("=+-@", *text) ? "'" : "";
    if (!strpbrk(text, "\",;")) {
        fprintf(file, "%s%s", guard, text);
        return;
    }
    fprintf(file, "\"%s", guard);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', file);
        fputc(*text, file);
    }
    fputc('"', file);
}

static void write_cell(const struct table_cell *cell, enum unit unit, FILE *file)
{
    if (unit == UNIT_TEXT)
        write_text(cell->text ? cell->text : "", file);
    else if (!isnan(cell->number))
        fprintf(file, unit == UNIT_ID || unit == UNIT_COUNT ? "%.0f" : "%.12g", cell->number);
}

// Without a row, writes the header.
static void write_line(const struct table *table, const struct table_row *row, FILE *file)
{
    const char *separator = "";
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct column *column = &table->columns.items[i];
        if (column->traits & COLUMN_TEXT_ONLY)
            continue;
        fputs(separator, file);
        separator = ",";
        if (row)
            write_cell(&row->cells[i], column->unit, file);
        else
            write_text(column->key, file);
    }
    fputc('\n', file);
}

// RFC 4180, with the columns' keys as its header.
static void table_write_csv(const struct table *table, FILE *file)
{
    write_line(table, NULL, file);
    VECTOR_EACH (row, &table->rows)
        write_line(table, row, file);
}

// Sets `result` to the variadic arguments after `format`, formatted into `pool`.
#define FORMAT_ARGUMENTS(result, pool, format)                                    \
    do {                                                                          \
        va_list arguments;                                                        \
        va_start(arguments, format);                                              \
        SCOPED(free_pointer) char *formatted = string_vformat(format, arguments); \
        va_end(arguments);                                                        \
        (result) = pool_string(pool, formatted);                                  \
    } while (0)

void document_deinit(struct document *document)
{
    VECTOR_EACH (table, &document->tables) {
        vector_deinit(&(*table)->columns);
        vector_deinit(&(*table)->rows);
        vector_deinit(&(*table)->notes);
    }
    vector_deinit(&document->tables);
    vector_deinit(&document->headlines);
    pool_deinit(&document->pool);
}

void document_headline(struct document *document, const char *format, ...)
{
    FORMAT_ARGUMENTS(*VECTOR_ADD(&document->headlines), &document->pool, format);
}

struct table *document_add_table(struct document *document, const char *key, const char *title)
{
    struct table *table = pool_zeroed(&document->pool, 1, sizeof *table);
    table->pool = &document->pool;
    table->key = pool_string(table->pool, key);
    table->title = pool_string(table->pool, title);
    VECTOR_PUSH(&document->tables, table);
    return table;
}

struct table *document_find_table(const struct document *document, const char *key)
{
    VECTOR_EACH (table, &document->tables)
        if (strcmp((*table)->key, key) == 0)
            return *table;
    return NULL;
}

void document_write(const struct document *document, const struct output *out)
{
    if (out->format == FORMAT_TEXT)
        document_write_text(document, out);
    else if (out->format == FORMAT_JSON)
        document_write_json(document, out->file);
    else if (document->tables.count)
        table_write_csv(document->tables.items[0], out->file);
}

void table_add_column(struct table *table, struct column column)
{
    assert(table->rows.count == 0);
    VECTOR_PUSH(&table->columns, column);
}

void table_add_columns(struct table *table, const struct column *columns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        table_add_column(table, columns[i]);
}

struct table_row *table_add_row(struct table *table)
{
    struct table_row *row = VECTOR_ADD(&table->rows);
    row->cells = pool_zeroed(table->pool, table->columns.count, sizeof *row->cells);
    for (size_t i = 0; i < table->columns.count; i++)
        row->cells[i].number = NAN;
    return row;
}

static struct table_row *last_row(const struct table *table)
{
    assert(table->rows.count > 0);
    return &table->rows.items[table->rows.count - 1];
}

struct table_cell *table_put_number(struct table *table, double number)
{
    struct table_row *row = last_row(table);
    assert(row->filled < table->columns.count);
    struct table_cell *cell = &row->cells[row->filled++];
    cell->number = isfinite(number) ? number : NAN;
    return cell;
}

struct table_cell *table_put_count(struct table *table, int64_t count)
{
    return table_put_number(table, count < 0 ? NAN : (double)count);
}

struct table_cell *table_put_text(struct table *table, const char *text)
{
    struct table_cell *cell = table_put_number(table, NAN);
    cell->text = pool_string(table->pool, text);
    return cell;
}

struct table_cell *table_put_format(struct table *table, const char *format, ...)
{
    struct table_cell *cell = table_put_number(table, NAN);
    FORMAT_ARGUMENTS(cell->text, table->pool, format);
    return cell;
}

void table_flag(struct table *table, const char *format, ...)
{
    const struct table_row *row = last_row(table);
    FORMAT_ARGUMENTS(row->cells[row->filled - 1].flag, table->pool, format);
}

void table_note(struct table *table, const char *format, ...)
{
    FORMAT_ARGUMENTS(*VECTOR_ADD(&table->notes), table->pool, format);
}

void table_note_left_out(struct table *table, size_t rows)
{
    if (!rows)
        return;
    table_note(table, "%s more row%s; --all shows everything.", COUNT_TEXT(rows), PLURAL(rows));
    const char **notes = table->notes.items, *last = notes[table->notes.count - 1];
    memmove(notes + 1, notes, (table->notes.count - 1) * sizeof *notes);
    notes[0] = last;
}

void table_cut(struct table *table, size_t limit)
{
    size_t major = 0, end = table->rows.count;
    for (size_t i = 0; i < table->rows.count; i++)
        if (!table->rows.items[i].minor && major++ == limit)
            end = i;
    table->rows.count = end;
    table_note_left_out(table, major > limit ? major - limit : 0);
}
