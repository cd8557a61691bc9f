#include "model/sharing/interleaving.h"

#include "model/naming/rows.h"
#include "model/rows/build.h"
#include "symbols/loops/formula.h"

// With so many samples of each of two threads, chance gives the pattern once in a thousand times.
enum { LEAST_SAMPLES = 8 };
// What the threads' ranges must have in common, as a part of the whole and in cache lines.
static const double LEAST_OVERLAP = 0.3;
enum { LEAST_OVERLAP_LINES = 8 };

struct thread_range {
    uint64_t low, high;
    int32_t samples;
    const struct register_sample *last;
};

// All touches of one write of the source.
typedef VECTOR(const struct line_touch *) write_touches;

// How many threads write all over the same range; 0 unless all do.
static size_t count_overlapping_threads(const write_touches *writes)
{
    KEYED(struct thread_range) ranges = {0};
    VECTOR_EACH (write, writes) {
        struct thread_range *range = KEYED_AT(&ranges, (*write)->sample->thread);
        uint64_t address = (*write)->access.address;
        range->low = range->samples ? LESSER(range->low, address) : address;
        range->high = GREATER(range->high, address);
        range->samples += range->last != (*write)->sample;
        range->last = (*write)->sample;
    }
    struct thread_range all = {.low = UINT64_MAX},
                        common = {.high = UINT64_MAX, .samples = INT32_MAX};
    VECTOR_EACH (range, &ranges) {
        all.low = LESSER(all.low, range->low);
        all.high = GREATER(all.high, range->high);
        common.low = GREATER(common.low, range->low);
        common.high = LESSER(common.high, range->high);
        common.samples = LESSER(common.samples, range->samples);
    }
    size_t threads = ranges.count;
    KEYED_DEINIT(&ranges);
    double overlap = (double)common.high - (double)common.low;
    return common.samples >= LEAST_SAMPLES && overlap >= LEAST_OVERLAP_LINES * SHARING_LINE_BYTES &&
                   overlap >= LEAST_OVERLAP * (double)(all.high - all.low)
               ? threads
               : 0;
}

// The largest distance of which all those between the writes are multiples.
static uint64_t element_distance(const write_touches *writes)
{
    uint64_t distance = 0, first = writes->items[0]->access.address;
    VECTOR_EACH (write, writes) {
        uint64_t address = (*write)->access.address;
        distance = common_divisor(GREATER(address, first) - LESSER(address, first), distance);
    }
    return distance;
}

// Whether pieces of this size, which begin at `phase`, go round the threads.
static bool has_owners(const write_touches *writes, size_t threads, uint64_t piece, uint64_t phase)
{
    SCOPED(free_pointer) row_id *owners = build_no_ids(threads);
    VECTOR_EACH (write, writes) {
        row_id *owner = &owners[((*write)->access.address - phase) / piece % threads];
        if (*owner != NO_ID && *owner != (*write)->sample->thread)
            return false;
        *owner = (*write)->sample->thread;
    }
    return true;
}

// Threads that take the rows of a chequerboard in turn show the same pattern, each in its own rows.
static bool is_in_inner_loop(struct build *build, const struct line_touch *touch)
{
    row_id id = frame_row_at(build->naming,
                             build_address(build, touch->sample->process, touch_code(touch)));
    struct frame_row frame = build->profile->frames.items[id];
    const struct outline *outline = naming_outline(build->naming, frame.file);
    const struct directive *directive = outline_construct_around(outline, frame.line);
    return directive && directive->kind == DIRECTIVE_LOOP &&
           outline_loop_around(outline, frame.line) !=
               outline_loop_after(outline, directive->lines.last);
}

static bool is_interleaved(struct build *build, const write_touches *writes)
{
    size_t threads = count_overlapping_threads(writes);
    if (threads < 2 || is_in_inner_loop(build, writes->items[0]))
        return false;
    uint64_t size = element_distance(writes);
    for (uint64_t piece = size; piece < SHARING_LINE_BYTES; piece += size)
        for (uint64_t phase = writes->items[0]->access.address % size; phase < piece; phase += size)
            if (has_owners(writes, threads, piece, phase))
                return true;
    return false;
}

void find_interleaved_lines(struct line_touches *touches, struct build *build)
{
    SCOPED(free_pointer) write_touches *all = memory_zeroed(touches->accesses.count, sizeof *all);
    VECTOR_EACH (touch, &touches->rows)
        if (touch->access.writes)
            VECTOR_PUSH(&all[touch->source], touch);
    for (write_touches *writes = all; writes < all + touches->accesses.count; writes++) {
        if (writes->count && is_interleaved(build, writes))
            VECTOR_EACH (write, writes)
                touches->lines.items[(*write)->line].is_interleaved = true;
        vector_deinit(writes);
    }
}
