// The page's data about instructions.
#include "analysis/annotate/annotation.h"
#include "analysis/code/totals.h"
#include "report/html/parts.h"

#include <inttypes.h>

// These bound the page's size. `ompscope annotate --asm` has no such limits.
enum { FUNCTIONS_MOST = 24, LONGEST_WHOLE_LISTING = 1500 };

static json_t *instruction_json(const struct annotation *annotation, int32_t position)
{
    const struct annotated_instruction *instruction = &annotation->instructions.items[position];
    const struct basic_block *block = &annotation->blocks.items[instruction->block];
    const struct frame_row *frame = annotation_frame(annotation, position);
    char address[sizeof "ffffffffffffffff"];
    snprintf(address, sizeof address, "%" PRIx64, instruction->row->address);
    const struct instruction_row *cause =
        instruction->skid.value > 0 ? annotation->instructions.items[instruction->skid.cause].row
                                    : NULL;
    return json_pack("{ss so so si si si si so so so}", "address", address, "text",
                     json_from_text(instruction->row->text), "target",
                     json_from_text(instruction->row->target_name), "file", frame->file, "line",
                     frame->line, "block", instruction->block, "depth",
                     block->loop == NO_ID ? 0 : annotation->loops.items[block->loop].depth, "self",
                     json_from_number(instruction->self.value), "total",
                     json_from_number(instruction->total.value), "skid",
                     json_from_text(cause ? cause->text : NULL));
}

static json_t *listing_json(const struct weights *weights, int32_t function,
                            struct source_files *sources)
{
    SCOPED(subject_deinit) struct subject subject = {0};
    VECTOR_PUSH(&subject.functions.functions, function);
    subject_of_functions(&subject, weights->tree);
    SCOPED(annotation_deinit) struct annotation annotation;
    annotation_init(&annotation, weights, &subject, sources);
    bool whole = annotation.instructions.count <= LONGEST_WHOLE_LISTING;
    json_t *instructions = json_array();
    VECTOR_EACH (block, &annotation.blocks) {
        if (!block->in_subject || !(whole || block->total.value > 0))
            continue;
        for (int32_t at = block->first; at < block->first + block->count; at++)
            json_array_append_new(instructions, instruction_json(&annotation, at));
    }
    return json_pack("{si so}", "function", function, "instructions", instructions);
}

json_t *page_listings(const struct weights *weights)
{
    json_t *listings = json_array();
    if (!weights->tree->profile->instructions.count)
        return listings;
    SCOPED(source_files_deinit) struct source_files sources = {.profile = weights->tree->profile};
    SCOPED(code_totals_deinit) struct code_totals totals;
    code_totals_init(&totals, weights, CODE_BY_FUNCTION);
    VECTOR_EACH (row, &totals.rows)
        if (!row->is_label && json_array_size(listings) < FUNCTIONS_MOST)
            json_array_append_new(listings, listing_json(weights, row->function, &sources));
    return listings;
}
