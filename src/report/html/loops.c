// The page's data about hot loops: their table, each one's accesses, and its place on the roofline.
#include "report/loops.h"
#include "report/html/parts.h"

enum { LOOPS_MOST = 40 };

// The access that the loop's limit is about stands out.
static json_t *accesses_json(const struct profile *profile, struct hot_loop *loop)
{
    SCOPED(document_deinit) struct document document = {0};
    struct hot_loops one = {.rows = {.items = loop, .count = 1}};
    struct table *table =
        report_loop_accesses(&document, profile, (struct loop_choice){&one, 1, false});
    for (size_t at = 0; at < table->rows.count; at++)
        table->rows.items[at].strong = loop->access == &loop->accesses[at];
    return page_table(table);
}

json_t *page_loops(struct summary *summary)
{
    struct query *query = &summary->query;
    SCOPED(hot_loops_deinit) struct hot_loops loops;
    hot_loops_init(&loops, query);
    json_t *details = json_array();
    VECTOR_EACH (loop, &loops.rows)
        if (hot_loop_is_notable(loop) && json_array_size(details) < LOOPS_MOST)
            json_array_append_new(
                details, json_pack("{so so}", "accesses", accesses_json(query->profile, loop),
                                   "intensity", json_from_number(loop_intensity(loop))));
    SCOPED(document_deinit) struct document document = {0};
    return json_pack(
        "{so so so}", "table",
        page_table(report_loops(&document, (struct loop_choice){&loops, LOOPS_MOST, true})),
        "details", details, "roofs", page_table(report_roofs(&document, query)));
}
