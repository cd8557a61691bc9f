// The page's data about instructions: those of the heaviest functions, with their weight by each
// measure. A listing is of one function of the machine code, with all that was inlined into it.
#include "analysis/annotate/annotation.h"
#include "report/html/parts.h"

#include <inttypes.h>

// These bound the page's size. `ompscope annotate --asm` has no such limits.
enum { LISTINGS_MOST = 32, LONGEST_WHOLE_LISTING = 1500 };

struct packed_instruction {
    int32_t listing, frame, block, depth;
};

struct packed_amounts {
    double self, total;
};

struct measured_listings {
    const struct weights *weights;
    VECTOR(struct packed_amounts) amounts; // By instruction.
    json_t *causes;                        // Of skid, by the position of the instruction.
    json_t *skids;                         // From line to line.
};

struct listing_writer {
    const struct call_tree *tree;
    // By function: a number for its name. Clang gives a construct's body two functions of one name.
    int32_t *names;
    struct source_files sources;
    VECTOR(struct packed_instruction) rows;
    json_t *addresses, *texts, *targets;
    struct measured_listings measures[PAGE_MEASURE_COUNT];
};

static int32_t name_of_host(const struct listing_writer *writer, row_id frame)
{
    return writer->names[outermost_frame(writer->tree->profile, frame)->function];
}

static int32_t node_in_machine_code(const struct call_tree *tree, int32_t node)
{
    while (node != NO_ID && (tree->nodes.items[node].inlined ||
                             call_tree_function_at(tree, node)->kind == CODE_LABEL))
        node = tree->nodes.items[node].caller;
    return node;
}

// By name: the sum of the function's shares of all measures, or 0 if the profile lacks its code.
// The caller frees the result.
static double *weigh_functions(const struct listing_writer *writer)
{
    const struct call_tree *tree = writer->tree;
    double *shares = memory_zeroed(tree->functions.count, sizeof *shares);
    SCOPED(free_pointer) bool *has_code = memory_zeroed(tree->functions.count, sizeof *has_code);
    VECTOR_EACH (row, &tree->profile->instructions)
        has_code[name_of_host(writer, row->frame)] = true;
    for (size_t at = 0; at < PAGE_MEASURE_COUNT; at++) {
        const struct weights *weights = writer->measures[at].weights;
        VECTOR_EACH (weight, &weights->rows) {
            int32_t node = node_in_machine_code(tree, weight->node);
            int32_t name = node == NO_ID ? NO_ID : writer->names[tree->nodes.items[node].function];
            if (name != NO_ID && has_code[name] && weight->amount.value > 0)
                shares[name] += amount_share(weight->amount.value, weights->whole);
        }
    }
    return shares;
}

// `annotations` is by measure, and has no instructions where the measure has no weight.
static void add_instruction(struct listing_writer *writer, const struct annotation *annotations,
                            int32_t position, int32_t name)
{
    const struct annotated_instruction *own = &annotations->instructions.items[position];
    int32_t loop = annotations->blocks.items[own->block].loop;
    for (size_t at = 0; at < PAGE_MEASURE_COUNT; at++) {
        struct measured_listings *measure = &writer->measures[at];
        struct packed_amounts *amounts = VECTOR_ADD(&measure->amounts);
        if (!annotations[at].instructions.count)
            continue;
        const struct annotated_instruction *all = annotations[at].instructions.items;
        *amounts = (struct packed_amounts){all[position].self.value, all[position].total.value};
        if (all[position].skid.value > 0) {
            SCOPED(free_pointer) char *key = string_format("%zu", writer->rows.count);
            json_object_set_new(measure->causes, key,
                                json_from_text(all[all[position].skid.cause].row->text));
        }
    }
    VECTOR_PUSH(&writer->rows, (struct packed_instruction){
                                   name, own->row->frame, own->block,
                                   loop == NO_ID ? 0 : annotations->loops.items[loop].depth});
    json_array_append_new(writer->addresses, json_sprintf("%" PRIx64, own->row->address));
    json_array_append_new(writer->texts, json_from_text(own->row->text));
    json_array_append_new(writer->targets, json_from_text(own->row->target_name));
}

static void add_skids(struct listing_writer *writer, json_t *skids,
                      const struct annotation *annotation, int32_t name)
{
    VECTOR_EACH (line, &annotation->lines) {
        if (!(line->skid.value > 0))
            continue;
        const struct instruction_row *cause = annotation->instructions.items[line->skid.cause].row;
        const struct frame_row *frame = annotation_frame(annotation, line->skid.cause);
        if (name_of_host(writer, cause->frame) == name)
            json_array_append_new(skids,
                                  json_pack("{si si so ss si si}", "file", line->file, "line",
                                            line->line, "value", json_from_number(line->skid.value),
                                            "cause", skid_cause_name(cause), "causeFile",
                                            frame->file, "causeLine", frame->line));
    }
}

static bool block_has_weight(const struct annotation *annotations, int32_t block)
{
    for (size_t at = 0; at < PAGE_MEASURE_COUNT; at++)
        if (annotations[at].blocks.count && annotations[at].blocks.items[block].total.value > 0)
            return true;
    return false;
}

static void add_listing(struct listing_writer *writer, int32_t name)
{
    SCOPED(subject_deinit) struct subject subject = {0};
    for (int32_t id = 0; (size_t)id < writer->tree->functions.count; id++)
        if (writer->names[id] == name)
            VECTOR_PUSH(&subject.functions.functions, id);
    subject_of_functions(&subject, writer->tree);
    struct annotation annotations[PAGE_MEASURE_COUNT] = {0};
    for (size_t at = 0; at < PAGE_MEASURE_COUNT; at++) {
        const struct weights *weights = writer->measures[at].weights;
        if (at == 0 || weights->whole.value > 0)
            annotation_init(&annotations[at], weights, &subject, &writer->sources);
        add_skids(writer, writer->measures[at].skids, &annotations[at], name);
    }
    SCOPED(vector_deinit) VECTOR(int32_t) own = {0};
    for (int32_t at = 0; (size_t)at < annotations->instructions.count; at++)
        if (name_of_host(writer, annotations->instructions.items[at].row->frame) == name)
            VECTOR_PUSH(&own, at);
    VECTOR_EACH (position, &own)
        if (own.count <= LONGEST_WHOLE_LISTING ||
            block_has_weight(annotations, annotations->instructions.items[*position].block))
            add_instruction(writer, annotations, *position, name);
    for (size_t at = 0; at < PAGE_MEASURE_COUNT; at++)
        annotation_deinit(&annotations[at]);
}

static void add_heaviest(struct listing_writer *writer)
{
    const struct call_tree *tree = writer->tree;
    SCOPED(index_deinit) struct index known = {0};
    SCOPED(free_pointer) int32_t *names = memory_zeroed(tree->functions.count, sizeof *names);
    for (size_t id = 0; id < tree->functions.count; id++)
        names[id] = index_add_string(&known, tree->functions.items[id].name, NULL);
    writer->names = names;
    SCOPED(free_pointer) double *shares = weigh_functions(writer);
    for (int count = 0; count < LISTINGS_MOST; count++) {
        int32_t heaviest = 0;
        for (int32_t name = 0; (size_t)name < known.keys.count; name++)
            heaviest = shares[name] > shares[heaviest] ? name : heaviest;
        if (!(shares[heaviest] > 0))
            break;
        shares[heaviest] = 0;
        add_listing(writer, heaviest);
    }
    writer->names = NULL;
}

static json_t *frames_json(struct payload *payload, const struct profile *profile, bool is_needed)
{
    const struct {
        const struct frame_row *items;
        size_t count;
    } frames = {profile->frames.items, is_needed ? profile->frames.count : 0};
    json_t *json = json_object();
    PAYLOAD_COLUMN(payload, json, &frames, function);
    PAYLOAD_COLUMN(payload, json, &frames, file);
    PAYLOAD_COLUMN(payload, json, &frames, line);
    PAYLOAD_COLUMN(payload, json, &frames, inlined_into);
    return json;
}

json_t *page_listings(struct payload *payload, struct query *query)
{
    struct listing_writer writer = {.tree = query_tree(query),
                                    .sources = {.profile = query->profile},
                                    .addresses = json_array(),
                                    .texts = json_array(),
                                    .targets = json_array()};
    for (size_t at = 0; at < PAGE_MEASURE_COUNT; at++)
        writer.measures[at] =
            (struct measured_listings){.weights = query_weights_by(query, page_measures[at]),
                                       .causes = json_object(),
                                       .skids = json_array()};
    if (query->profile->instructions.count)
        add_heaviest(&writer);

    json_t *measures = json_array();
    for (struct measured_listings *own = writer.measures;
         own < writer.measures + PAGE_MEASURE_COUNT; own++) {
        json_t *json = json_pack("{so so}", "causes", own->causes, "skids", own->skids);
        PAYLOAD_COLUMN(payload, json, &own->amounts, self);
        PAYLOAD_COLUMN(payload, json, &own->amounts, total);
        json_array_append_new(measures, json);
        vector_deinit(&own->amounts);
    }
    json_t *json = json_pack("{so so so so so}", "address", writer.addresses, "text", writer.texts,
                             "target", writer.targets, "measures", measures, "frames",
                             frames_json(payload, query->profile, writer.rows.count > 0));
    PAYLOAD_COLUMN(payload, json, &writer.rows, listing);
    PAYLOAD_COLUMN(payload, json, &writer.rows, frame);
    PAYLOAD_COLUMN(payload, json, &writer.rows, block);
    PAYLOAD_COLUMN(payload, json, &writer.rows, depth);
    vector_deinit(&writer.rows);
    source_files_deinit(&writer.sources);
    return json;
}
