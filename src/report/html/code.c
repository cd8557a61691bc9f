// The page's data from the samples: the call tree, its weights by each measure, and the source.
#include "analysis/source_files.h"
#include "report/html/parts.h"

struct packed_weight {
    int32_t node, code_node, thread, sample, entry, part_basis, in_focus;
    double value;
};

struct packed_sample {
    double count;
};

// The page narrows the weights to a range by itself, so it gets those of the whole run. Of thread
// time it also gets what the filter leaves out, since that decides the shares of the facts.
static json_t *weights_json(struct payload *payload, struct query *query, enum measure_kind kind)
{
    const struct profile *profile = query->profile;
    SCOPED(weights_deinit) struct weights all;
    weights_init(&all, query_tree(query), query->filter, query_whole_facts(query),
                 (struct measure){kind, NO_ID});
    SCOPED(vector_deinit) VECTOR(struct packed_weight) rows = {0};
    VECTOR_EACH (weight, &all.rows)
        if (!query_hides_thread(query, weight->thread, kind) &&
            (weight->entry != NO_ID ||
             (weight_passes(query->filter, weight) && (weight->in_focus || kind == MEASURE_TIME))))
            *VECTOR_ADD(&rows) = (struct packed_weight){
                weight->node,
                weight->code_node,
                weight->thread,
                weight->sample ? (int32_t)(weight->sample - profile->samples.items) : NO_ID,
                weight->entry,
                weight_part_basis(query_whole_facts(query), weight),
                weight->in_focus,
                weight->amount.value};

    json_t *json = json_pack("{ss ss sb}", "name", measure_name(profile, all.measure), "title",
                             measure_title(profile, all.measure), "measured", all.measured);
    PAYLOAD_COLUMN(payload, json, &rows, node);
    PAYLOAD_COLUMN(payload, json, &rows, thread);
    PAYLOAD_COLUMN(payload, json, &rows, sample);
    PAYLOAD_COLUMN(payload, json, &rows, value);
    if (kind == MEASURE_TIME) {
        PAYLOAD_COLUMN(payload, json, &rows, code_node);
        PAYLOAD_COLUMN(payload, json, &rows, entry);
        PAYLOAD_COLUMN(payload, json, &rows, part_basis);
        PAYLOAD_COLUMN(payload, json, &rows, in_focus);
    }
    return json;
}

static json_t *samples_json(struct payload *payload, const struct profile *profile)
{
    SCOPED(vector_deinit) VECTOR(struct packed_sample) rows = {0};
    VECTOR_EACH (sample, &profile->samples)
        VECTOR_ADD(&rows)->count = (double)sample->count;
    json_t *json = json_object();
    PAYLOAD_COLUMN(payload, json, &rows, count);
    PAYLOAD_COLUMN(payload, json, &profile->samples, site);
    PAYLOAD_COLUMN(payload, json, &profile->samples, state);
    PAYLOAD_COLUMN(payload, json, &profile->samples, bucket);
    PAYLOAD_COLUMN(payload, json, &profile->samples, instance_s);
    return json;
}

static json_t *nodes_json(struct payload *payload, const struct call_tree *tree)
{
    json_t *json = json_object();
    PAYLOAD_COLUMN(payload, json, &tree->nodes, caller);
    PAYLOAD_COLUMN(payload, json, &tree->nodes, function);
    PAYLOAD_COLUMN(payload, json, &tree->nodes, file);
    PAYLOAD_COLUMN(payload, json, &tree->nodes, line);
    return json;
}

static json_t *functions_json(const struct call_tree *tree)
{
    json_t *functions = json_array();
    VECTOR_EACH (function, &tree->functions)
        json_array_append_new(
            functions,
            json_pack("{so so si si si sb sb}", "name", json_from_text(function->name), "module",
                      json_from_text(call_tree_module_name(tree, function->module)), "owner",
                      function->owner, "file", function->file, "line", function->line, "body",
                      code_is_body(function), "label", function->kind == CODE_LABEL));
    return functions;
}

static json_t *files_json(const struct profile *profile)
{
    SCOPED(source_files_deinit) struct source_files sources = {.profile = profile};
    json_t *files = json_array();
    VECTOR_EACH (file, &profile->files) {
        const struct source_lines *text =
            source_files_read(&sources, (row_id)(file - profile->files.items));
        json_array_append_new(files, json_pack("{so sb so}", "path", json_from_text(file->path),
                                               "changed", file->changed, "lines",
                                               page_texts(text->lines, text->count)));
    }
    return files;
}

json_t *page_code(struct payload *payload, struct summary *summary)
{
    struct call_tree *tree = query_tree(&summary->query);
    json_t *measures = json_array();
    for (size_t i = 0; i < PAGE_MEASURE_COUNT; i++)
        json_array_append_new(measures, weights_json(payload, &summary->query, page_measures[i]));
    json_t *listings = page_listings(payload, &summary->query);
    // Weighing adds nodes, so the tree comes last.
    return json_pack("{so so so so so so ss sf}", "measures", measures, "instructions", listings,
                     "samples", samples_json(payload, tree->profile), "nodes",
                     nodes_json(payload, tree), "functions", functions_json(tree), "files",
                     files_json(tree->profile), "kernelLabel", LABEL_KERNEL, "sigmas",
                     MARGIN_SIGMAS);
}
