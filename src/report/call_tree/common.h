// What the tables of the code views share: the headline, the columns of an amount, and places.
#pragma once

#include "analysis/code/totals.h"
#include "report/table/table.h"

// Says what was measured, and what share of it the filters left out.
void code_headline(struct document *document, const struct weights *weights,
                   const struct filter *filter);

// Says so if the hottest rows of CPU time are too close to rank. `rows` is such as "lines".
void note_tie(struct table *table, const struct code_totals *totals, const char *rows);

enum unit measure_unit(struct measure measure);

// NAME_s, or NAME_events.
const char *amount_key(struct table *table, struct measure measure, const char *name);
// An amount takes three columns: its value, NAME_share and NAME_margin.
void amount_add_columns(struct table *table, struct measure measure, const char *name,
                        const char *description);
void amount_put(struct table *table, struct amount amount, struct amount whole);
// Leaves cells empty.
void table_skip(struct table *table, int cells);

enum { AMOUNT_CELLS = 3 };

// "heat.c:88", or the module where the file is "".
const char *location_text(struct pool *pool, const char *file, int32_t line, const char *module);
// A place takes three columns: a text for reading, and the file and line for scripts.
void location_add_columns(struct table *table, const char *title, const char *description);
void location_put(struct table *table, const char *text, const char *file, int32_t line);
