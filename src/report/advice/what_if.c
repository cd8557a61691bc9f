#include "report/advice/scaling.h"

void report_what_if(struct document *document, const struct what_if *what_if)
{
    static const struct column columns[] = {
        {"threads", "threads", UNIT_COUNT, .description = "each with a core of its own"},
        {"least_s", "at least", UNIT_SECONDS,
         .description = "the least time that the run could take"},
        {"most_speed_up", "speed-up at most", UNIT_NUMBER,
         .description = "an upper bound, over one thread"},
        {"changed_least_s", "with the change", UNIT_SECONDS, "the least time after the change",
         .traits = COLUMN_IF_ANY},
        {"changed_most_speed_up", "at most", UNIT_NUMBER,
         "an upper bound, over one thread before the change", .traits = COLUMN_IF_ANY},
        {"limit", "held back by", UNIT_TEXT, "the largest loss that is left",
         .traits = COLUMN_IF_ANY},
    };
    if (!what_if->points.count)
        return;
    struct table *table = document_add_table(document, "what_if", "On other thread counts");
    table_add_columns(table, columns, COUNT_OF(columns));
    VECTOR_EACH (point, &what_if->points) {
        table_add_row(table)->strong = point->threads == what_if->recorded_threads;
        table_put_count(table, point->threads);
        table_put_number(table, point->elapsed_s);
        table_put_number(table, point->speed_up);
        table_put_number(table, point->changed_s);
        table_put_number(table, point->changed_speed_up);
        table_put_text(table, point->limit);
    }
    table_note(table,
               "Each speed-up is an upper bound, from a run on %d thread%s: it takes work to cost "
               "the same on any number. `ompscope scale` measures it.",
               what_if->recorded_threads, PLURAL(what_if->recorded_threads));
}
