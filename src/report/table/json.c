#include "report/json.h"

#include "base/memory.h"
#include "report/table/formats.h"
#include "report/text.h"

#include <math.h>
#include <string.h>

json_t *json_from_text(const char *text)
{
    SCOPED(pool_deinit) struct pool pool = {0};
    return text ? json_string_nocheck(text_as_utf8(&pool, text)) : json_null();
}

json_t *json_from_number(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

static json_t *json_from_texts(const char *const *texts, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, json_from_text(texts[i]));
    return array;
}

static json_t *json_from_cell(const struct table_cell *cell, enum unit unit)
{
    if (unit == UNIT_TEXT)
        return json_from_text(cell->text);
    if (!(fabs(cell->number) < 0x1p63))
        return json_from_number(cell->number);
    if (unit == UNIT_BOOLEAN)
        return json_boolean(cell->number != 0);
    if (unit == UNIT_ID || unit == UNIT_COUNT)
        return json_integer(llround(cell->number));
    return json_real(cell->number);
}

// Gives the member `key` of `object`, which starts as an empty object.
static json_t *member_object(json_t *object, const char *key, size_t length)
{
    SCOPED(free_pointer) char *name = string_format("%.*s", (int)length, key);
    json_t *member = json_object_get(object, name);
    if (!member) {
        member = json_object();
        json_object_set_new(object, name, member);
    }
    return member;
}

static void set_nested(json_t *object, const char *key, json_t *value)
{
    const char *dot = strchr(key, '.');
    if (dot)
        object = member_object(object, key, dot - key);
    SCOPED(pool_deinit) struct pool pool = {0};
    json_object_set_new_nocheck(object, text_as_utf8(&pool, dot ? dot + 1 : key), value);
}

static json_t *json_from_row(const struct table *table, const struct table_row *row)
{
    json_t *object = json_object();
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct column *column = &table->columns.items[i];
        const struct table_cell *cell = &row->cells[i];
        if (column->traits & COLUMN_TEXT_ONLY)
            continue;
        set_nested(object, column->key, json_from_cell(cell, column->unit));
        if (cell->flag)
            json_object_set_new(member_object(object, "flags", strlen("flags")), column->key,
                                json_from_text(cell->flag));
        if (cell->estimate)
            json_object_set_new(object, "estimated", json_true());
    }
    return object;
}

json_t *json_from_rows(const struct table *table)
{
    json_t *rows = json_array();
    VECTOR_EACH (row, &table->rows)
        json_array_append_new(rows, json_from_row(table, row));
    return rows;
}

// The rows, with their flags, and the table's title, columns and notes.
static json_t *json_from_table(const struct table *table)
{
    json_t *columns = json_array();
    VECTOR_EACH (column, &table->columns) {
        if (column->traits & COLUMN_TEXT_ONLY)
            continue;
        json_array_append_new(
            columns, json_pack("{so so ss so so}", "key", json_from_text(column->key), "title",
                               json_from_text(column->title), "unit", unit_name(column->unit),
                               "description", json_from_text(column->description), "formula",
                               json_from_text(column->formula)));
    }
    return json_pack("{so so so so}", "title", json_from_text(table->title), "columns", columns,
                     "rows", json_from_rows(table), "notes",
                     json_from_texts(table->notes.items, table->notes.count));
}

static json_t *json_from_document(const struct document *document)
{
    json_t *object = json_pack(
        "{so}", "headlines", json_from_texts(document->headlines.items, document->headlines.count));
    VECTOR_EACH (table, &document->tables)
        json_object_set_new(object, (*table)->key, json_from_table(*table));
    return object;
}

void json_write(json_t *value, FILE *file)
{
    json_dumpf(value, file, JSON_INDENT(1) | JSON_REAL_PRECISION(12));
    fputc('\n', file);
    json_decref(value);
}

void document_write_json(const struct document *document, FILE *file)
{
    json_write(json_from_document(document), file);
}
