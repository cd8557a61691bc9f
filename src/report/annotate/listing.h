// What the tables of source lines and of instructions share.
#pragma once

#include "report/annotate/annotate.h"

struct listing {
    struct table *table;
    const struct annotation *annotation;
    const struct annotate_options *options;
};

// Self and total, then a column of numbers and one of code. Columns for data come after these.
void listing_add_columns(struct listing *listing, struct column number, struct column code);
// Starts a row; its next cell is the number.
struct table_row *listing_add_row(struct listing *listing, struct amount self, struct amount total);
// A row with nothing but words in the column of code, if the listing is for reading.
void listing_remark(struct listing *listing, int depth, const char *format, ...) PRINTF_LIKE(3);

// Whether code reaches the threshold in either self or total. Self is compared with the subject's
// own self, since a function that mostly calls others still has hot spots of its own.
bool listing_is_notable(const struct listing *listing, double self, double total);
struct figure listing_figure(const struct listing *listing, double value);
// "line 12" within `from`, and "other.h:12" elsewhere.
const char *listing_location(const struct listing *listing, const struct frame_row *frame,
                             row_id from);

const char *listing_block_address(const struct listing *listing, int32_t block);

void report_source_lines(struct listing *listing);
void report_instructions(struct listing *listing);
