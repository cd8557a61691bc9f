// An annotation lays samples on the source lines, instructions, basic blocks and loops of one
// subject, such as a function.
//
// Each item has a self amount, for samples that landed in it, and a total, which adds what it
// calls. A sample counts once in an item's total, even under recursion. Lines come from the call
// tree (lines.c); blocks and loops come from the instructions that the profile stores
// (instructions.c). The annotation owns its vectors, and borrows strings from the profile, the call
// tree and the source files.
#pragma once

#include "analysis/annotate/subject.h"
#include "analysis/source_files.h"
#include "query/samples.h"

enum line_role {
    LINE_ORDINARY,
    LINE_ENTRY,  // The opening of a function, where its prologue is booked.
    LINE_RETURN, // Its closing brace, where the epilogue is.
};

// Skid: a sample usually lands on the instruction after the one that was slow.
struct skid {
    double value;  // How much probably belongs to `cause`; 0 if nothing does.
    int32_t cause; // A position in `instructions`.
};

enum { LINE_CALLEES = 3 };

struct line_callee {
    const char *name; // NULL if there is none.
    double value;
};

struct annotated_line {
    row_id file;      // May be NO_ID.
    int32_t line;     // 0 for code without one.
    int32_t depth;    // 0 for the subject's own lines. Inlined code follows its call, one deeper.
    int32_t function; // In the tree; NO_ID for a line without samples.
    const char *text; // NULL if the source is not available.
    struct amount self, total;
    struct line_callee callees[LINE_CALLEES]; // The heaviest first. Inlined code is not among them.
    enum line_role role;
    struct skid skid;
    // The time that other lines show as skid, and that this line probably caused.
    double skidded_away;
};

struct annotated_instruction {
    const struct instruction_row *row;
    int32_t block;
    bool in_subject; // Else it is the code around an inlined copy of the subject.
    struct amount self, total;
    struct skid skid;
};

// Instructions that always run together, so that no sample can skid far out of them.
struct basic_block {
    int32_t first, count; // Positions in `instructions`.
    int32_t loop;         // The innermost, or NO_ID.
    bool in_subject;      // At least one of its instructions is in the subject.
    struct amount self, total;
};

// An outer loop comes before those in it, and includes them.
struct code_loop {
    int32_t header; // The block at which it is entered.
    int32_t outer;  // NO_ID for an outermost one.
    int32_t depth;  // 1 for an outermost one.
    int32_t function;
    row_id file;             // May be NO_ID.
    int32_t line, last_line; // 0 if unknown.
    int32_t instruction_count;
    bool in_subject;
    struct amount self, total;
};

struct annotation {
    const struct weights *weights;
    const struct subject *subject;
    struct source_files *sources;
    struct amount self, total;
    struct amount with_inlined; // Self, and that of the code inlined into it.

    VECTOR(struct annotated_line) lines; // In order of file and line; also those without samples.
    // These need a profile that was read with PROFILE_INSTRUCTIONS. They cover the whole of each
    // machine-code function that holds some of the subject.
    VECTOR(struct annotated_instruction) instructions;
    VECTOR(struct basic_block) blocks;
    VECTOR(struct code_loop) loops;
};

void annotation_init(struct annotation *annotation, const struct weights *weights,
                     const struct subject *subject, struct source_files *sources);
void annotation_deinit(struct annotation *annotation); // Suits SCOPED.

// The innermost frame of the instruction at a position.
const struct frame_row *annotation_frame(const struct annotation *annotation, int32_t instruction);
// Such as "load" or "division".
const char *skid_cause_name(const struct instruction_row *instruction);
