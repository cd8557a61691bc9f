// Finds the cache lines that sampled threads were using, and judges which instructions wait for a
// line that another thread keeps taking away. docs/sharing.md gives the method and its limits.
//
// These tables hold the program's addresses, so they never leave the recorder's memory.
#pragma once

#include "base/keyed.h"
#include "model/register_samples.h"
#include "symbols/loops/accesses.h"

enum { SHARING_LINE_BYTES = 64 };

// One access that a sampled thread was making over and over, or had just made.
struct line_touch {
    const struct register_sample *sample;
    row_id region;
    struct sampled_access access;
    double weight_s; // The sample's, with that of the instants that were passed over.
    int32_t line;    // Its position among the `lines`.
    int32_t source;  // Its position among the `accesses`, if it writes or the sample followed it.

    bool is_contended; // Another thread uses the line, and one of the two writes it often.
    bool overlaps;     // The same holds for its own bytes.
};

// A bit for each byte of a cache line, by how many threads use it.
struct byte_owners {
    uint64_t some, several;
};

// A cache line, as one region uses it.
struct touched_line {
    int32_t threads, writers;
    bool is_interleaved; // It is part of an array whose elements go to the threads in turn.
    struct byte_owners used, written;
    // The samples that could see a write to it, and those of them that came right after an access
    // to it.
    int32_t writing_samples, stalled_samples;
};

// The samples that came right after one access of the source, in one region. An unrolled loop has
// several instructions for it.
struct stalled_access {
    double weight_s, contended_s;
    bool is_atomic;
    bool is_interleaved; // It is at such an array, which shows the sharing without a meeting.
    int32_t accompanied; // Contended ones for which another thread was sampled at the same time.
    int32_t meetings;    // That thread was then at the same line.
    double expected;     // The meetings to expect if the threads used their lines independently.
};

struct line_touches {
    VECTOR(struct line_touch) rows;        // In the order of the samples.
    KEYED(struct touched_line) lines;      // By region and address.
    KEYED(struct stalled_access) accesses; // By region and place in the source.
};

// The result borrows the samples.
void line_touches_init(struct line_touches *touches, struct build *build,
                       const register_samples *samples);
void line_touches_deinit(struct line_touches *touches); // Suits SCOPED.

static inline code_ref touch_code(const struct line_touch *touch)
{
    return code_ref_make(code_ref_module(touch->sample->code), touch->access.instruction);
}

// Whether the touch's sample was waiting for a line that threads fight over.
bool touch_waits_for_line(const struct line_touches *touches, const struct line_touch *touch);
