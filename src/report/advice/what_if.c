#include "report/advice/what_if.h"

void report_what_if(struct document *document, const struct what_if *what_if)
{
    static const struct column columns[] = {
        {"threads", "threads", UNIT_COUNT,
         .description = "each with a CPU like those of the recorded run"},
        {"least_s", "at least", UNIT_SECONDS,
         .description = "the least time that the run could take"},
        {"most_speed_up", "speed-up at most", UNIT_NUMBER,
         .description = "an upper bound, over the recorded run"},
        {"changed_least_s", "with the change", UNIT_SECONDS, "the least time after the change",
         .traits = COLUMN_IF_ANY},
        {"changed_most_speed_up", "at most", UNIT_NUMBER, "an upper bound, over the recorded run",
         .traits = COLUMN_IF_ANY},
        {"limit", "held back by", UNIT_TEXT, "the largest loss that is left",
         .traits = COLUMN_IF_ANY},
    };
    if (!what_if->recorded_threads)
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
    int recorded = what_if->recorded_threads;
    if (what_if->oversubscribed) {
        table_note(table,
                   "The run had fewer CPUs than its %d threads, so it bounds no other run. Record "
                   "one with a CPU for each thread.",
                   recorded);
        return;
    }
    table_note(table,
               "Each speed-up is an upper bound over this run on %d thread%s, unless the data come "
               "to fit the caches of more cores.%s `ompscope scale` measures it.",
               recorded, PLURAL(recorded),
               recorded > 1 ? " Fewer threads have no bound, since their work may cost far less."
                            : "");
}
