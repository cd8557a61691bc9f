// How to get from a frame to its caller at one code address, in a form small enough to cache.
#pragma once

#include "unwind/registers.h"
#include "unwind/tables.h"

enum place_kind {
    PLACE_UNDEFINED,
    PLACE_REGISTER,      // The value is register `number` plus `offset`.
    PLACE_SAVED,         // It is stored at the CFA plus `offset`.
    PLACE_CFA,           // It is the CFA plus `offset`.
    PLACE_AT_EXPRESSION, // It is stored where the expression at `offset` in the frames points.
    PLACE_EXPRESSION,    // It is that expression's result.
};

enum rule_kind {
    RULE_NONE,
    RULE_CALLED,
    RULE_STUB,          // Recognised by its instructions; holds only if it was interrupted there.
    RULE_INTERRUPTING,  // The caller made no call, so its pc is exact.
    RULE_SIGNAL_RETURN, // The kernel saved all of the caller's registers on the stack.
};

struct register_rule {
    int64_t offset : 40;
    uint64_t kind : 8;
    uint64_t number : 8;
    uint64_t rule_kind : 8; // Of the whole rule, in its CFA's place, where there is room for it.
};

// The registers that a later frame's rule can depend on. The CFA is the canonical frame address.
enum unwind_column { COLUMN_CFA, COLUMN_RETURN, COLUMN_SP, COLUMN_FP, COLUMN_BASE, COLUMN_COUNT };

struct rule {
    struct register_rule places[COLUMN_COUNT];
};

static inline enum rule_kind rule_kind(const struct rule *rule)
{
    return rule->places[COLUMN_CFA].rule_kind;
}

// `address` is that of the ELF file.
void rule_decode(const struct unwind_tables *tables, uint64_t address, struct rule *rule);
