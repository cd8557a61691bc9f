// Self and total amounts by function, line, file or module. Recursion counts once a sample.
//
//     SCOPED(code_totals_deinit) struct code_totals totals;
//     code_totals_init(&totals, query_weights_by(query, MEASURE_CPU), CODE_BY_FUNCTION);
#pragma once

#include "query/samples.h"

enum code_grouping {
    CODE_BY_FUNCTION,  // A function includes the bodies of its parallel and task constructs.
    CODE_BY_CONSTRUCT, // Each such body has its own row.
    CODE_BY_LINE,      // Code without lines has a row for each function, with line 0.
    CODE_BY_FILE,      // Code without lines has a row for each module.
    CODE_BY_MODULE,
    CODE_GROUPING_COUNT
};

// The function that a node counts as.
static inline int32_t code_grouped_function(const struct call_tree *tree, int32_t node,
                                            enum code_grouping grouping)
{
    int32_t function = tree->nodes.items[node].function;
    return grouping == CODE_BY_CONSTRUCT ? function : tree->functions.items[function].owner;
}

// Labels such as "[kernel]" keep their own rows in every grouping, so `self` sums to the whole.
// Strings are borrowed from the tree and never NULL.
struct code_total {
    const char *name;      // The function (by line: the one with that line), file or module.
    const char *module;    // "" if none.
    const char *file;      // The full path; "" if unknown.
    int32_t line;          // 0 if unknown.
    const char *directive; // "parallel heat.c:88" if nearly all its self is that body's; else "".
    int32_t function;      // In the tree; NO_ID by file or module.
    bool is_label;
    bool is_shared; // A line that other functions have code on too, as a template's copies do.

    struct amount self, total;
    double self_margin, total_margin; // At 95%.
    double kernel;                    // The part of `total` in the "[kernel]" directly under it.
    const char *library_call;         // The heaviest call that was folded into it; "" if none.
    double library_call_value;        // With the kernel's part.
};

struct code_totals {
    VECTOR(struct code_total) rows; // Largest self first; none has a total of zero.
    struct amount whole;
};

void code_totals_init(struct code_totals *totals, const struct weights *weights,
                      enum code_grouping grouping);
void code_totals_deinit(struct code_totals *totals); // Suits SCOPED.

// The hottest rows of code, as far as their self is too close to the first's to rank them.
struct code_tie {
    const struct code_total *first, *second;
    int rows; // 0 if the first stands clear, or is too small to matter.
    // The rate that would tell the first two apart, if they differ by as much as they seem to.
    // INFINITY if they seem equal.
    double settling_rate_hz;
};

// For totals of CPU time, in their first order.
struct code_tie code_totals_find_tie(const struct code_totals *totals);

// For qsort: largest self first.
int code_total_order(const void *left, const void *right);
