#include "model/sharing/touches.h"

#include "base/hash.h"
#include "model/naming/rows.h"
#include "model/rows/build.h"
#include "model/sharing/interleaving.h"

#include <math.h>

// Working out a sample's addresses takes tens of microseconds, so a long run gives only some of its
// instants. A wide team needs as many of those as a narrow one.
enum { ENOUGH_SAMPLES = 4000, ENOUGH_INSTANTS = 100 };

// Threads whose samples are further apart than this may have been taking turns on one CPU.
static const double SAME_TIME_S = 0.0005;
// Lines often change hands at a barrier. Across one, only samples that are as close as those of an
// undisturbed instant are compared, since a program with very short steps has no others.
static const double SAME_TIME_ACROSS_BARRIER_S = 0.00005;
// A write with a smaller share of its loop's samples is too rare to take the line away often.
static const double LEAST_WRITE_SHARE = 0.05;
// The ends of a static loop's pieces share a line, but most of its accesses are to other lines.
static const double LEAST_CONTENDED_SHARE = 0.4;
// Threads that meet less often than chance would have it use their lines at different times.
static const double LEAST_SHARE_OF_EXPECTED = 0.25;
enum { LEAST_MEETINGS = 3 };
// Each meeting counts for both threads. Where fewer are expected, chance alone may leave none.
enum { LEAST_EXPECTED_MEETINGS = 12 };

// One thread's use of a line.
struct line_use {
    int32_t line;
    uint64_t used, written; // A bit for each byte.
    int32_t samples, writing_samples;
    // The last samples that were counted, since one sample may have several touches of the line.
    const struct register_sample *last, *last_writing;
};

struct touch_finder {
    struct line_touches *touches;
    KEYED(struct line_use) uses;   // By line and thread.
    KEYED(int32_t) thread_samples; // By region and thread.
    sampled_accesses accesses;
};

static void touch_finder_deinit(struct touch_finder *finder)
{
    KEYED_DEINIT(&finder->uses);
    KEYED_DEINIT(&finder->thread_samples);
    vector_deinit(&finder->accesses);
}

static uint64_t bytes_of(const struct sampled_access *access)
{
    uint64_t bits = access->size >= SHARING_LINE_BYTES ? UINT64_MAX : (1ULL << access->size) - 1;
    return bits << access->address % SHARING_LINE_BYTES;
}

static void add_touch(struct touch_finder *finder, struct line_touch touch)
{
    struct line_touches *touches = finder->touches;
    struct touched_line *line =
        KEYED_AT(&touches->lines, touch.region, touch.access.address / SHARING_LINE_BYTES);
    touch.line = POSITION_IN(&touches->lines, line);
    VECTOR_PUSH(&touches->rows, touch);
    struct line_use *use = KEYED_AT(&finder->uses, touch.line, touch.sample->thread);
    use->line = touch.line;
    use->used |= bytes_of(&touch.access);
    use->samples += use->last != touch.sample;
    use->last = touch.sample;
    if (touch.access.writes) {
        use->written |= bytes_of(&touch.access);
        use->writing_samples += use->last_writing != touch.sample;
        use->last_writing = touch.sample;
    }
}

static void add_sample(struct touch_finder *finder, struct build *build,
                       const struct register_sample *sample, double factor)
{
    struct naming_address at = build_address(build, sample->process, sample->code);
    struct machine_code *code = decoding_code_at(build, at, 0);
    row_id region = build->profile->sites.items[sample->site].region;
    ++*KEYED_AT(&finder->thread_samples, region, sample->thread);
    if (!code)
        return;
    machine_code_accesses(code, at.address, sample->registers, sample->bias, &finder->accesses);
    VECTOR_EACH (access, &finder->accesses) {
        if (!access->has_address || !access->is_certain || access->is_in_frame)
            continue;
        struct line_touch touch = {sample, region, *access, .weight_s = sample->weight_s * factor};
        if (access->is_followed || access->writes) {
            struct debug_info *debug = binary_debug_info(binary_of(build->naming, at.module));
            int64_t position = debug_info_position(debug, access->instruction);
            struct stalled_access *stalled =
                KEYED_AT(&finder->touches->accesses, region, (uintptr_t)code, access->writes,
                         position, position ? 0 : access->instruction);
            touch.source = POSITION_IN(&finder->touches->accesses, stalled);
        }
        add_touch(finder, touch);
    }
}

static bool share_instant(const struct register_sample *a, const struct register_sample *b)
{
    return a->process == b->process && a->instant == b->instant;
}

static void add_samples(struct touch_finder *finder, struct build *build,
                        const register_samples *samples)
{
    size_t instants = 0;
    VECTOR_EACH (sample, samples)
        instants += sample == samples->items || !share_instant(sample - 1, sample);
    size_t one_in = 1 + LESSER(samples->count / ENOUGH_SAMPLES, instants / ENOUGH_INSTANTS);
    VECTOR_EACH (sample, samples)
        // The store of registers has thinned its instants by the low bits of this hash.
        if (!sample->is_second && (hash_mix(sample->instant) >> 32) % one_in == 0)
            add_sample(finder, build, sample, (double)one_in);
}

static void add_owner(struct byte_owners *owners, uint64_t bytes)
{
    owners->several |= owners->some & bytes;
    owners->some |= bytes;
}

static uint64_t of_other_threads(struct byte_owners owners, uint64_t own)
{
    return owners.several | (owners.some & ~own);
}

static const struct line_use *use_of(const struct touch_finder *finder, int32_t line, row_id thread)
{
    int32_t found = KEYED_FIND(&finder->uses, line, thread);
    return found == INDEX_ABSENT ? NULL : &finder->uses.items[found];
}

static void sum_lines(struct touch_finder *finder)
{
    struct line_touches *touches = finder->touches;
    VECTOR_EACH (use, &finder->uses) {
        struct touched_line *line = &touches->lines.items[use->line];
        line->threads++;
        line->writers += use->written != 0;
        line->writing_samples += use->writing_samples;
        add_owner(&line->used, use->used);
        add_owner(&line->written, use->written);
    }
    VECTOR_EACH (touch, &touches->rows)
        if (touch->access.is_followed &&
            use_of(finder, touch->line, touch->sample->thread)->written)
            touches->lines.items[touch->line].stalled_samples++;
}

static void judge_touch(const struct touch_finder *finder, struct line_touch *touch)
{
    const struct touched_line *line = &finder->touches->lines.items[touch->line];
    const struct line_use *use = use_of(finder, touch->line, touch->sample->thread);
    touch->is_contended = line->is_interleaved ||
                          (line->threads > 1 && line->writers > 0 &&
                           line->stalled_samples >= LEAST_WRITE_SHARE * line->writing_samples);
    uint64_t disputed = of_other_threads(line->written, use->written) |
                        (of_other_threads(line->used, use->used) & use->written);
    // The elements of a stream may have another owner in each pass; see `compare_with_instant`.
    bool is_stream = touch->access.has_step && touch->access.step != 0;
    touch->overlaps = !is_stream && (bytes_of(&touch->access) & disputed);
}

// How likely it is that a sample of the other thread would find it in conflict with the touch.
static double chance_of_meeting(const struct touch_finder *finder, const struct line_touch *touch,
                                bool writes, row_id thread)
{
    const struct line_use *use = use_of(finder, touch->line, thread);
    if (!use)
        return 0;
    int32_t all =
        finder->thread_samples.items[KEYED_FIND(&finder->thread_samples, touch->region, thread)];
    return (double)(writes ? use->samples : use->writing_samples) / all;
}

static bool are_simultaneous(const struct register_sample *a, const struct register_sample *b)
{
    bool across_barrier = fmax(a->segment_s, b->segment_s) > fmin(a->time_s, b->time_s);
    return fabs(a->time_s - b->time_s) <=
           (across_barrier ? SAME_TIME_ACROSS_BARRIER_S : SAME_TIME_S);
}

// `first` to `end` are the touches of its instant.
static void compare_with_instant(const struct touch_finder *finder, struct line_touch *touch,
                                 const struct line_touch *first, const struct line_touch *end,
                                 struct stalled_access *stalled)
{
    bool writes = use_of(finder, touch->line, touch->sample->thread)->written != 0;
    bool is_accompanied = false, meets = false;
    double chance_of_none = 1;
    for (const struct line_touch *other = first; other < end; other++) {
        if (other->sample->thread == touch->sample->thread ||
            !are_simultaneous(other->sample, touch->sample))
            continue;
        is_accompanied = true;
        if (other == first || other->sample != other[-1].sample)
            chance_of_none *= 1 - chance_of_meeting(finder, touch, writes, other->sample->thread);
        if (other->line == touch->line && (writes || other->access.writes)) {
            meets = true;
            touch->overlaps |= (touch->access.writes || other->access.writes) &&
                               (bytes_of(&touch->access) & bytes_of(&other->access));
        }
    }
    stalled->accompanied += is_accompanied;
    stalled->meetings += meets;
    stalled->expected += 1 - chance_of_none;
}

static void judge_instant(struct touch_finder *finder, struct line_touch *first,
                          const struct line_touch *end)
{
    for (struct line_touch *touch = first; touch < end; touch++) {
        judge_touch(finder, touch);
        if (!touch->access.is_followed)
            continue;
        struct stalled_access *stalled = &finder->touches->accesses.items[touch->source];
        stalled->is_atomic = touch->access.is_atomic;
        stalled->is_interleaved |= finder->touches->lines.items[touch->line].is_interleaved;
        stalled->weight_s += touch->weight_s;
        if (touch->is_contended) {
            stalled->contended_s += touch->weight_s;
            compare_with_instant(finder, touch, first, end, stalled);
        }
    }
}

void line_touches_init(struct line_touches *touches, struct build *build,
                       const register_samples *samples)
{
    *touches = (struct line_touches){0};
    SCOPED(touch_finder_deinit) struct touch_finder finder = {.touches = touches};
    add_samples(&finder, build, samples);
    sum_lines(&finder);
    find_interleaved_lines(touches, build);
    struct line_touch *rows = touches->rows.items;
    for (size_t first = 0, end = 0; first < touches->rows.count; first = end) {
        while (end < touches->rows.count && share_instant(rows[first].sample, rows[end].sample))
            end++;
        judge_instant(&finder, &rows[first], &rows[end]);
    }
}

void line_touches_deinit(struct line_touches *touches)
{
    vector_deinit(&touches->rows);
    KEYED_DEINIT(&touches->lines);
    KEYED_DEINIT(&touches->accesses);
}

bool touch_waits_for_line(const struct line_touches *touches, const struct line_touch *touch)
{
    if (!touch->access.is_followed || !touch->is_contended)
        return false;
    const struct stalled_access *stalled = &touches->accesses.items[touch->source];
    if (stalled->contended_s < LEAST_CONTENDED_SHARE * stalled->weight_s)
        return false;
    // An atomic instruction is written for data that threads use at once, so it needs no witness.
    int32_t witnesses = stalled->is_atomic ? stalled->accompanied : stalled->meetings;
    bool take_turns = stalled->expected >= LEAST_EXPECTED_MEETINGS &&
                      stalled->meetings < floor(LEAST_SHARE_OF_EXPECTED * stalled->expected);
    return stalled->is_interleaved || (witnesses >= LEAST_MEETINGS && !take_turns);
}
