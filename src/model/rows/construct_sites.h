// The sites of the constructs that share out work, by region and directive.
//
// The agent knows only the constructs that call the runtime. The source and the samples reveal
// others, which get their sites here, once in each calling context of their region.
#pragma once

#include "model/rows/build.h"

struct construct_site {
    row_id site;
    bool is_timed;     // The runtime announces it, so no segment holds any of its work.
    bool is_uncounted; // Only samples have found it.
};

struct construct_sites {
    struct build *build;
    KEYED(struct construct_site) known; // By region, kind, file and line.
    KEYED(row_id) firsts;               // Likewise, but by the first site of the region.
};

// Starts with the constructs that the agent saw.
void construct_sites_init(struct construct_sites *constructs, struct build *build);
void construct_sites_deinit(struct construct_sites *constructs);

// NULL if the construct has no site in this region yet. Valid until one is added.
const struct construct_site *construct_sites_find(const struct construct_sites *constructs,
                                                  row_id region, struct construct_name name);
row_id construct_sites_add(struct construct_sites *constructs, row_id region,
                           struct construct_name name, bool is_uncounted);
// Marks all counters of the sites whose entries nothing counted.
void construct_sites_mark_uncounted(const struct construct_sites *constructs);
