#include "report/table/formats.h"
#include "report/text.h"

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

void table_write_csv(const struct table *table, FILE *file)
{
    write_line(table, NULL, file);
    VECTOR_EACH (row, &table->rows)
        write_line(table, row, file);
}
