#include "report/sharing.h"

#include "report/ledger/columns.h"

static const char *kind_of(const struct shared_data *data)
{
    return data->is_true ? "true" : "false";
}

static const char *name_or_null(const char *variable)
{
    return *variable ? variable : NULL;
}

struct table *report_sharing(struct document *document, const struct sharing *sharing)
{
    static const struct column columns[] = {
        {"variable", "Variable", .description = "the one that is written on the cache lines",
         .traits = COLUMN_SHRINKS},
        {"kind", "sharing",
         .description = "true if threads use the same bytes; false if only the same lines"},
        {"time_s", "time", UNIT_SECONDS, .description = "thread time right after accesses to them"},
        {"share", "of work", UNIT_SHARE, .description = "that as a share of all work"},
        {"lines", "cache lines", UNIT_COUNT, "how many were seen", .expendable = 3},
        {"threads", "threads", UNIT_COUNT, "how many use them", .expendable = 1},
        {"writers", "writers", UNIT_COUNT, "how many of those write", .expendable = 2},
    };
    struct table *table = document_add_table(document, "sharing", NULL);
    table_add_columns(table, columns, COUNT_OF(columns));
    site_add_columns(table, "written in");
    VECTOR_EACH (data, &sharing->rows) {
        table_add_row(table);
        table_put_text(table, name_or_null(data->variable));
        table_put_text(table, kind_of(data));
        table_put_number(table, data->time_s);
        table_put_number(table, data->share);
        table_put_count(table, data->lines);
        table_put_count(table, data->threads);
        table_put_count(table, data->writers);
        const struct shared_access *write = shared_data_main_write(data);
        if (write)
            site_put(table, write->place.name, &write->place);
    }
    if (!sharing->rows.count)
        table_note(table, "No threads were seen to fight over a cache line. That can be seen only "
                          "when `ompscope record` starts the program with its agent.");
    return table;
}

static struct table *start_accesses(struct document *document, const char *title)
{
    static const struct column columns[] = {
        {"data", .description = "the variable of the table `sharing`", .traits = COLUMN_DATA_ONLY},
        {"offset", "Offset", UNIT_ID, .description = "in bytes, from the start of the cache line"},
        {"size", "bytes", UNIT_COUNT, "how many it uses", .expendable = 1},
        {"rank", "rank", UNIT_ID, "of the thread's process", .traits = COLUMN_IF_ANY},
        {"thread", "thread", UNIT_ID, .description = "its number"},
        {"access", "access", .description = "read, write or atomic", .traits = COLUMN_TEXT_ONLY},
        {"writes", NULL, UNIT_BOOLEAN, "whether it stores", .traits = COLUMN_DATA_ONLY},
        {"atomic", NULL, UNIT_BOOLEAN, "whether it is atomic", .traits = COLUMN_DATA_ONLY},
        {"time_s", "time", UNIT_SECONDS, .description = "thread time right after it"},
        {"variable", "variable", .description = "with its member", .traits = COLUMN_SHRINKS},
    };
    struct table *table = document_add_table(document, "accesses", title);
    table_add_columns(table, columns, COUNT_OF(columns));
    site_add_columns(table, "in");
    return table;
}

static void put_accesses(struct table *table, const struct shared_data *data)
{
    VECTOR_EACH (access, &data->accesses) {
        table_add_row(table);
        table_put_text(table, name_or_null(data->variable));
        table_put_count(table, access->offset);
        table_put_count(table, access->size);
        table_put_count(table, access->rank);
        table_put_count(table, access->thread);
        table_put_text(table, access->is_atomic ? "atomic" : access->writes ? "write" : "read");
        table_put_number(table, access->writes);
        table_put_number(table, access->is_atomic);
        table_put_number(table, access->time_s);
        table_put_text(table, name_or_null(access->variable));
        site_put(table, access->place.name, &access->place);
    }
}

struct table *report_shared_accesses(struct document *document, const struct shared_data *data)
{
    const char *title =
        pool_format(&document->pool, "%s: %s sharing",
                    *data->variable ? data->variable : "Unnamed data", kind_of(data));
    struct table *table = start_accesses(document, title);
    put_accesses(table, data);
    if (data->lines > 1)
        table_note(table, "Its %d cache lines are shown as one.", data->lines);
    return table;
}

struct table *report_all_shared_accesses(struct document *document, const struct sharing *sharing)
{
    struct table *table = start_accesses(document, NULL);
    VECTOR_EACH (data, &sharing->rows)
        put_accesses(table, data);
    return table;
}

json_t *json_from_sharing(struct query *query)
{
    SCOPED(sharing_deinit) struct sharing sharing;
    sharing_init(&sharing, query);
    SCOPED(document_deinit) struct document document = {0};
    json_t *array = json_from_rows(report_sharing(&document, &sharing));
    for (size_t at = 0; at < sharing.rows.count; at++) {
        json_t *accesses =
            json_from_rows(report_shared_accesses(&document, &sharing.rows.items[at]));
        for (size_t row = 0; row < json_array_size(accesses); row++)
            json_object_del(json_array_get(accesses, row), "data");
        json_object_set_new(json_array_get(array, at), "accesses", accesses);
    }
    return array;
}
