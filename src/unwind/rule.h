// A rule says how to get from a frame to its caller at one code address. It is one row of DWARF's
// call frame table, cut down to the five registers that an unwinder needs, so that it fits a cache
// slot. A rule is a plain value; only its expressions refer to the module's tables, by offset.
#pragma once

#include "unwind/registers.h"
#include "unwind/tables.h"

enum register_rule_kind {
    VALUE_UNDEFINED,
    VALUE_IN_REGISTER,   // The value is register `number` plus `offset`.
    VALUE_AT_CFA_OFFSET, // It is stored at the CFA plus `offset`.
    VALUE_IS_CFA_OFFSET, // It is the CFA plus `offset`.
    VALUE_AT_EXPRESSION, // It is stored where the expression at `offset` in the frames points.
    VALUE_IS_EXPRESSION, // It is that expression's result.
};

enum rule_kind {
    RULE_NONE,
    RULE_CALLED,
    RULE_STUB,          // A PLT stub; valid only for a frame that was interrupted in it.
    RULE_INTERRUPTING,  // The caller made no call, so its pc is exact.
    RULE_SIGNAL_RETURN, // The kernel saved all of the caller's registers on the stack.
};

struct register_rule {
    int64_t offset : 40;
    uint64_t kind : 8;
    uint64_t number : 8;
    // The kind of the whole rule. It is set only in the CFA's column, to save space.
    uint64_t rule_kind : 8;
};

// The registers that a later frame's rule can depend on. The CFA is the canonical frame address.
enum unwind_column { COLUMN_CFA, COLUMN_RETURN, COLUMN_SP, COLUMN_FP, COLUMN_BASE, COLUMN_COUNT };

struct rule {
    struct register_rule columns[COLUMN_COUNT];
};

static inline enum rule_kind rule_kind(const struct rule *rule)
{
    return rule->columns[COLUMN_CFA].rule_kind;
}

// `address` is that of the ELF file.
void rule_decode(const struct unwind_tables *tables, uint64_t address, struct rule *rule);
