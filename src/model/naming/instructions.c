// Stores the instructions of sampled functions, the busiest first, up to a fixed number.
#include "model/naming/rows.h"

#include <inttypes.h>

enum {
    MOST_INSTRUCTIONS = 30000,
    LARGEST_WHOLE_BYTES = 32 << 10, // Of a larger function, only the code near samples is kept:
    NEIGHBOURHOOD_BYTES = 256,      // that of the same block of this size, or the one either side.
};

struct piece {
    row_id module;
    struct extent extent;
    int64_t own_samples, all_samples;
};

struct selection {
    struct index piece_keys;
    VECTOR(struct piece) pieces;
    struct index neighbourhoods;
};

struct address_key {
    int64_t module;
    uint64_t address;
};

static void note_location(struct naming *naming, struct selection *selection,
                          const struct location_row *location, int64_t own, int64_t all)
{
    if (location->module == NO_ID || all == 0)
        return;
    struct binary *binary = binary_of(naming, location->module);
    if (binary->role == ROLE_AGENT || binary_has_agent_at(binary, location->address) ||
        (binary->role != ROLE_USER && own == 0))
        return;
    struct extent extent = binary_extent(binary, location->address);
    struct address_key key = {location->module, extent.start};
    bool added;
    int32_t number = index_add(&selection->piece_keys, &key, sizeof key, &added);
    if (added)
        VECTOR_PUSH(&selection->pieces,
                    (struct piece){.module = location->module, .extent = extent});
    if (!selection->pieces.items)
        return;
    selection->pieces.items[number].own_samples += own;
    selection->pieces.items[number].all_samples += all;
    for (int side = -1; side <= 1; side++) {
        key.address = location->address / NEIGHBOURHOOD_BYTES + side;
        index_add(&selection->neighbourhoods, &key, sizeof key, NULL);
    }
}

static void select_pieces(struct naming *naming, struct selection *selection)
{
    struct profile *profile = naming->profile;
    struct counts {
        int64_t own, all;
    };
    SCOPED(free_pointer)
    struct counts *stacks = memory_zeroed(profile->stacks.count + 1, sizeof *stacks);
    SCOPED(free_pointer)
    struct counts *locations = memory_zeroed(profile->locations.count + 1, sizeof *locations);
    VECTOR_EACH (sample, &profile->samples)
        if (sample->stack != NO_ID)
            stacks[sample->stack].own += sample->count;
    for (size_t at = profile->stacks.count; at-- > 0;) {
        const struct stack_row *stack = &profile->stacks.items[at];
        stacks[at].all += stacks[at].own;
        if (stack->caller != NO_ID)
            stacks[stack->caller].all += stacks[at].all;
        locations[stack->location].own += stacks[at].own;
        locations[stack->location].all += stacks[at].all;
    }
    for (size_t at = 0; at < profile->locations.count; at++)
        note_location(naming, selection, &profile->locations.items[at], locations[at].own,
                      locations[at].all);
}

static int32_t traits_of(struct instruction_effects effects)
{
    return effects.calls * INSTRUCTION_CALLS | effects.jumps * INSTRUCTION_JUMPS |
           effects.conditional * INSTRUCTION_CONDITIONAL | effects.returns * INSTRUCTION_RETURNS |
           effects.loads * INSTRUCTION_LOADS | effects.stores * INSTRUCTION_STORES |
           effects.divides * INSTRUCTION_DIVIDES | effects.atomic * INSTRUCTION_ATOMIC |
           effects.traps * INSTRUCTION_TRAPS | effects.pads * INSTRUCTION_PADS;
}

static const char *target_name(struct naming *naming, const struct piece *piece,
                               const struct instruction *instruction)
{
    struct binary *binary = binary_of(naming, piece->module);
    uint64_t target = instruction->target;
    bool stays = target >= piece->extent.start && target < piece->extent.end;
    if ((!target && !instruction->slot) || (stays && !instruction->effects.calls))
        return "";
    // Symbols are enough here; debug information would mean reading each callee's unit.
    const char *symbol = binary_callee(binary, instruction);
    struct extent extent = target ? binary_extent(binary, target) : (struct extent){0};
    symbol = symbol ? symbol : extent.symbol;
    struct pool *pool = &naming->profile->pool;
    if (!symbol)
        return target ? pool_format(pool, "%s+0x%" PRIx64, binary->name, extent.start) : "";
    if (target && symbol_origin(symbol) != ORIGIN_SOURCE)
        return pool_string(pool, binary_function(binary, target)->name);
    SCOPED(free_pointer) char *name = symbol_readable(symbol);
    return pool_string(pool, name);
}

static void store_piece(struct naming *naming, const struct selection *selection,
                        const struct piece *piece)
{
    struct profile *profile = naming->profile;
    struct binary *binary = binary_of(naming, piece->module);
    bool is_whole = piece->extent.end - piece->extent.start <= LARGEST_WHOLE_BYTES;
    struct instruction instruction;
    for (uint64_t at = piece->extent.start;
         at < piece->extent.end && binary_decode(binary, at, &instruction);
         at += instruction.size) {
        struct address_key key = {piece->module, at / NEIGHBOURHOOD_BYTES};
        if (!is_whole && index_find(&selection->neighbourhoods, &key, sizeof key) == INDEX_ABSENT)
            continue;
        struct instruction_row row = {
            .module = piece->module,
            .address = (int64_t)at,
            .size = (int32_t)instruction.size,
            .frame = frame_row_at(naming, (struct naming_address){piece->module, at}),
            .traits = traits_of(instruction.effects),
            .text = pool_string(&profile->pool, binary_spell(binary, &instruction).text),
            .target = instruction.target ? (int64_t)instruction.target : -1,
            .target_name = target_name(naming, piece, &instruction),
        };
        VECTOR_PUSH(&profile->instructions, row);
    }
}

static int compare_busiest(const void *left, const void *right)
{
    const struct piece *a = left, *b = right;
    return a->own_samples != b->own_samples ? ORDER(b->own_samples, a->own_samples)
                                            : ORDER(b->all_samples, a->all_samples);
}

static int compare_addresses(const void *left, const void *right)
{
    const struct instruction_row *a = left, *b = right;
    return a->module != b->module ? ORDER(a->module, b->module) : ORDER(a->address, b->address);
}

// Symbols can overlap, and code without bounds is decoded from each sampled address.
static void drop_overlaps(struct profile *profile)
{
    struct instruction_row *rows = profile->instructions.items;
    size_t kept = 0;
    VECTOR_EACH (row, &profile->instructions) {
        const struct instruction_row *last = kept ? &rows[kept - 1] : NULL;
        if (!last || last->module != row->module || last->address + last->size <= row->address)
            rows[kept++] = *row;
    }
    profile->instructions.count = kept;
}

void instructions_store(struct naming *naming)
{
    struct profile *profile = naming->profile;
    struct selection selection = {0};
    select_pieces(naming, &selection);
    VECTOR_SORT(&selection.pieces, compare_busiest);
    VECTOR_EACH (piece, &selection.pieces) {
        // Without bounds, a caller's address may be in the middle of an instruction.
        bool can_decode = piece->extent.end - piece->extent.start > 1 || piece->own_samples;
        if (can_decode && profile->instructions.count < MOST_INSTRUCTIONS)
            store_piece(naming, &selection, piece);
    }
    VECTOR_SORT(&profile->instructions, compare_addresses);
    drop_overlaps(profile);
    index_deinit(&selection.piece_keys);
    vector_deinit(&selection.pieces);
    index_deinit(&selection.neighbourhoods);
}
