// Turns an annotation into tables: source lines or instructions, then loops. The same tables serve
// people and scripts; a listing for reading gains rows of remarks, and leaves out what lies far
// from the hot code.
#pragma once

#include "analysis/annotate/annotation.h"
#include "analysis/loops/hot_loops.h"
#include "report/table/table.h"

struct annotate_options {
    bool instructions;
    bool for_reading; // Add rows for headings and remarks, which have columns of their own in data.
    // A share of the subject's self or total. Smaller inlined lines and loops are left out, and in
    // a long listing so is all that lies far from what reaches it. With 0 nothing is left out.
    double threshold;
    const struct hot_loops *loops; // Described at their lines; may be NULL.
};

void report_annotation(struct document *document, const struct annotation *annotation,
                       const struct annotate_options *options);
