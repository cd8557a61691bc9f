#include "model/sharing/sharing.h"

#include "model/rows/build.h"
#include "model/sharing/touches.h"
#include "model/variables.h"
#include "profile/work_parts.h"
#include "protocol/arena.h"

#include <string.h>

enum { MOST_ACCESS_ROWS = 4096 };

// In false sharing no byte has two owners, whereas a few samples of a shared table miss many that
// have. So this much is enough to call it true.
static const double LEAST_TRUE_SHARE = 0.04;

// When a line is taken away, the processor redoes the instructions that have used its data, and
// stores queue up behind it. So in a short piece of code that often waits for such a line, all of
// the time counts as waiting.
enum { SHORT_PIECE_INSTRUCTIONS = 50 };
static const double STALLED_PIECE_SHARE = 0.25;

// A line at which some sample waits.
struct fought_line {
    const char *variable;
    row_id data;
};

struct data_sums {
    double waiting_s, overlapping_s;
};

struct sharing_builder {
    struct build *build;
    struct line_touches touches;
    KEYED(struct fought_line) lines;                // By position among the touched lines.
    KEYED(const char *) names;                      // By process, instruction and offset.
    KEYED(row_id) waiting;                          // The data, by region, module and instruction.
    struct index name_keys, data_keys, access_keys; // The last two lie beside the profile's rows.
    struct index counted;          // The waiting instructions of each piece of code.
    VECTOR(struct data_sums) sums; // Beside the profile's data.
};

static void sharing_builder_deinit(struct sharing_builder *builder)
{
    line_touches_deinit(&builder->touches);
    KEYED_DEINIT(&builder->lines);
    KEYED_DEINIT(&builder->names);
    KEYED_DEINIT(&builder->waiting);
    index_deinit(&builder->name_keys);
    index_deinit(&builder->data_keys);
    index_deinit(&builder->access_keys);
    index_deinit(&builder->counted);
    vector_deinit(&builder->sums);
}

static int32_t offset_of(const struct line_touch *touch)
{
    return (int32_t)(touch->access.address % SHARING_LINE_BYTES);
}

static const char *name_of(struct sharing_builder *builder, const struct line_touch *touch)
{
    const char **name =
        KEYED_AT(&builder->names, touch->sample->process, touch_code(touch), offset_of(touch));
    if (!*name)
        *name = variable_of_access(builder->build, touch->sample, &touch->access);
    return *name;
}

static struct fought_line *line_of(const struct sharing_builder *builder,
                                   const struct line_touch *touch)
{
    int32_t found = KEYED_FIND(&builder->lines, touch->line);
    return found == INDEX_ABSENT ? NULL : &builder->lines.items[found];
}

// Two members of one variable give that variable. Of two variables, the first in the alphabet
// stands for both, so that every run gives the same one.
static const char *common_name(struct pool *pool, const char *a, const char *b)
{
    if (!*a || !*b || strcmp(a, b) == 0)
        return *a ? a : b;
    size_t root = strcspn(a, "[(.%-");
    if (root == strcspn(b, "[(.%-") && strncmp(a, b, root) == 0)
        return a[root] ? pool_copy(pool, a, root) : a;
    return strcmp(a, b) < 0 ? a : b;
}

static void find_lines(struct sharing_builder *builder)
{
    VECTOR_EACH (touch, &builder->touches.rows)
        if (touch_waits_for_line(&builder->touches, touch))
            *KEYED_AT(&builder->lines, touch->line) = (struct fought_line){"", NO_ID};
    VECTOR_EACH (touch, &builder->touches.rows) {
        struct fought_line *line = line_of(builder, touch);
        if (line && touch->access.writes)
            line->variable = common_name(&builder->build->profile->pool, line->variable,
                                         name_of(builder, touch));
    }
}

static row_id data_of(struct sharing_builder *builder, struct fought_line *line, row_id region)
{
    struct profile *profile = builder->build->profile;
    if (line->data != NO_ID)
        return line->data;
    int32_t name = index_add_string(&builder->name_keys, line->variable, NULL);
    struct shared_data_row *row =
        UPSERT(&builder->data_keys, &profile->shared_data, KEY(region, name));
    *row = (struct shared_data_row){region, line->variable, .lines = row->lines + 1};
    if (builder->sums.count < profile->shared_data.count)
        (void)VECTOR_ADD(&builder->sums);
    return line->data = POSITION_IN(&profile->shared_data, row);
}

static void add_access(struct sharing_builder *builder, const struct line_touch *touch,
                       struct fought_line *line, bool waits)
{
    struct build *build = builder->build;
    struct profile *profile = build->profile;
    row_id data = data_of(builder, line, touch->region), thread = touch->sample->thread;
    struct naming_address code = build_address(build, touch->sample->process, touch_code(touch));
    if (waits) {
        builder->sums.items[data].waiting_s += touch->weight_s;
        builder->sums.items[data].overlapping_s += touch->overlaps ? touch->weight_s : 0;
        *KEYED_AT(&builder->waiting, touch->region, code.module, code.address) = data;
    }
    uint64_t key[] = {data, thread, touch_code(touch), offset_of(touch)};
    if (profile->shared_accesses.count >= MOST_ACCESS_ROWS &&
        index_find(&builder->access_keys, key, sizeof key) == INDEX_ABSENT)
        return;
    struct shared_access_row *row =
        UPSERT(&builder->access_keys, &profile->shared_accesses, key, sizeof key);
    if (!row->variable)
        *row = (struct shared_access_row){.data = data,
                                          .thread = thread,
                                          .location = naming_location(build->naming, code),
                                          .variable = name_of(builder, touch),
                                          .offset = offset_of(touch),
                                          .size = touch->access.size,
                                          .writes = touch->access.writes,
                                          .is_atomic = touch->access.is_atomic};
    row->samples += waits;
    row->time_s += waits ? touch->weight_s : 0;
}

// The accesses that wait come first, so that they are not the ones to find the table full.
static void add_rows(struct sharing_builder *builder)
{
    for (int waits = 1; waits >= 0; waits--) {
        VECTOR_EACH (touch, &builder->touches.rows) {
            struct fought_line *line = line_of(builder, touch);
            if (line && touch_waits_for_line(&builder->touches, touch) == waits)
                add_access(builder, touch, line, waits);
        }
    }
    VECTOR_EACH (sums, &builder->sums)
        builder->build->profile->shared_data.items[POSITION_IN(&builder->sums, sums)].is_true =
            sums->overlapping_s >= LEAST_TRUE_SHARE * sums->waiting_s;
}

// A sample's innermost loop, or outside loops its basic block.
struct code_piece {
    bool is_short;
    int32_t waiting; // Instructions.
    double all_s, waiting_s;
    row_id data; // One that it waits for.
};

// Where a sample of computing lies. Both are NO_ID for any other sample.
struct placed_sample {
    int32_t piece;
    row_id data; // What the instruction before it waits for.
};

typedef KEYED(struct code_piece) code_pieces;

// An unrolled loop is as short as each of its copies, which have a waiting instruction each.
static bool is_short(const struct machine_code *code, const struct flow_block *block,
                     int32_t waiting)
{
    SCOPED(vector_deinit) flow_list positions = {0};
    if (block->loop != FLOW_NONE)
        flow_own_instructions(&code->graph, block->loop, &positions);
    return GREATER(positions.count, (size_t)block->count) <=
           (size_t)waiting * SHORT_PIECE_INSTRUCTIONS;
}

static struct placed_sample place_sample(struct sharing_builder *builder, code_pieces *pieces,
                                         const struct sample_row *sample)
{
    const struct profile *profile = builder->build->profile;
    struct placed_sample placed = {NO_ID, NO_ID};
    if (sample->kind != SAMPLE_USER || sample->state != STATE_WORK || sample->stack == NO_ID ||
        sample->site == NO_ID || sample_work_part(profile, sample) != PART_COMPUTING)
        return placed;
    const struct location_row *leaf =
        &profile->locations.items[profile->stacks.items[sample->stack].location];
    struct machine_code *code =
        decoding_code_at(builder->build, (struct naming_address){leaf->module, leaf->address}, 0);
    int32_t sampled = code ? machine_code_find(code, leaf->address) : FLOW_NONE;
    if (sampled == FLOW_NONE)
        return placed;
    row_id region = profile->sites.items[sample->site].region;
    const struct flow_block *block = &code->graph.blocks.items[code->graph.block_of[sampled]];
    struct code_piece *piece = KEYED_AT(pieces, region, (uintptr_t)code, block->loop,
                                        block->loop == FLOW_NONE ? block->first : 0);
    placed.piece = POSITION_IN(pieces, piece);
    piece->all_s += sample->weight;
    int32_t followed = machine_code_followed(code, sampled);
    int32_t found = followed == FLOW_NONE ? INDEX_ABSENT
                                          : KEYED_FIND(&builder->waiting, region, leaf->module,
                                                       code->instructions.items[followed].address);
    if (found != INDEX_ABSENT) {
        piece->data = placed.data = builder->waiting.items[found];
        piece->waiting_s += sample->weight;
        bool is_new;
        index_add(&builder->counted, KEY(placed.piece, followed), &is_new);
        if (is_new)
            piece->is_short = is_short(code, block, ++piece->waiting);
    }
    return placed;
}

static void label_samples(struct sharing_builder *builder)
{
    struct profile *profile = builder->build->profile;
    struct index *labels = &builder->build->label_index;
    code_pieces pieces = {0};
    SCOPED(vector_deinit) VECTOR(struct placed_sample) places = {0};
    VECTOR_EACH (sample, &profile->samples)
        VECTOR_PUSH(&places, place_sample(builder, &pieces, sample));
    VECTOR_EACH (placed, &places) {
        const struct code_piece *piece =
            placed->piece == NO_ID ? NULL : &pieces.items[placed->piece];
        if (placed->data == NO_ID && piece && piece->is_short &&
            piece->waiting_s >= STALLED_PIECE_SHARE * piece->all_s)
            placed->data = piece->data;
        if (placed->data == NO_ID)
            continue;
        struct sample_row *sample = &profile->samples.items[POSITION_IN(&places, placed)];
        sample_set_work_part(profile, labels, sample, PART_CONTENDED);
        sample->labels = labels_with(profile, labels, sample->labels, LABEL_SHARED_VARIABLE,
                                     profile->shared_data.items[placed->data].variable);
    }
    KEYED_DEINIT(&pieces);
}

void build_sharing(struct build *build)
{
    SCOPED(vector_deinit) register_samples samples = register_samples_build(build);
    SCOPED(sharing_builder_deinit) struct sharing_builder builder = {.build = build};
    line_touches_init(&builder.touches, build, &samples);
    find_lines(&builder);
    add_rows(&builder);
    if (builder.waiting.count)
        label_samples(&builder);
}
