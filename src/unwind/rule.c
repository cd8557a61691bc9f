// Runs an entry's call frame instructions up to an address (DWARF 5, section 6.4.2).
#include "unwind/rule.h"

#include "unwind/arch.h"
#include "unwind/entry.h"

enum cfa_opcode {
    CFA_NOP = 0x00,
    CFA_SET_LOC = 0x01,
    CFA_ADVANCE_LOC1 = 0x02,
    CFA_ADVANCE_LOC2 = 0x03,
    CFA_ADVANCE_LOC4 = 0x04,
    CFA_OFFSET_EXTENDED = 0x05,
    CFA_RESTORE_EXTENDED = 0x06,
    CFA_UNDEFINED = 0x07,
    CFA_SAME_VALUE = 0x08,
    CFA_REGISTER = 0x09,
    CFA_REMEMBER_STATE = 0x0a,
    CFA_RESTORE_STATE = 0x0b,
    CFA_DEF_CFA = 0x0c,
    CFA_DEF_CFA_REGISTER = 0x0d,
    CFA_DEF_CFA_OFFSET = 0x0e,
    CFA_DEF_CFA_EXPRESSION = 0x0f,
    CFA_EXPRESSION = 0x10,
    CFA_OFFSET_EXTENDED_SF = 0x11,
    CFA_DEF_CFA_SF = 0x12,
    CFA_DEF_CFA_OFFSET_SF = 0x13,
    CFA_VAL_OFFSET = 0x14,
    CFA_VAL_OFFSET_SF = 0x15,
    CFA_VAL_EXPRESSION = 0x16,
    CFA_NEGATE_RA_STATE_WITH_PC = 0x2c,
    CFA_NEGATE_RA_STATE = 0x2d,
    CFA_GNU_ARGS_SIZE = 0x2e,
    CFA_GNU_NEGATIVE_OFFSET_EXTENDED = 0x2f,
    // These three have an operand in their low bits.
    CFA_ADVANCE_LOC = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,
    CFA_OPERAND = 0x3f,
};

enum { MOST_REMEMBERED = 8, UNTRACKED_REGISTER = 0xff };

struct row {
    struct rule rule;
    // The offset is kept while the CFA is an expression, because hand-written code returns to a
    // register and offset by naming only the register.
    uint64_t cfa_offset;
};

struct cfa_interpreter {
    const struct unwind_entry *entry;
    struct cursor program;
    uint64_t location;
    struct row row;
    struct rule initial;
    struct row remembered[MOST_REMEMBERED];
    unsigned remembered_count;
};

static struct register_rule make_register_rule(enum register_rule_kind kind, uint64_t number,
                                               uint64_t offset)
{
    return (struct register_rule){
        .kind = kind, .number = LESSER(number, UNTRACKED_REGISTER), .offset = (int64_t)offset};
}

static struct rule leaf_rule(uint64_t return_column)
{
    return (struct rule){{
        [COLUMN_RETURN] = make_register_rule(VALUE_IN_REGISTER, return_column, 0),
        [COLUMN_SP] = make_register_rule(VALUE_IS_CFA_OFFSET, 0, 0),
        [COLUMN_FP] = make_register_rule(VALUE_IN_REGISTER, UNWIND_FP, 0),
        [COLUMN_BASE] = make_register_rule(VALUE_IN_REGISTER, ARCH_BASE, 0),
    }};
}

// COLUMN_COUNT for a register that no rule depends on.
static enum unwind_column column_of(const struct cfa_interpreter *machine, uint64_t number)
{
    if (number == machine->entry->return_column)
        return COLUMN_RETURN;
    switch (number) {
    case UNWIND_SP:
        return COLUMN_SP;
    case UNWIND_FP:
        return COLUMN_FP;
    case ARCH_BASE:
        return COLUMN_BASE;
    default:
        return COLUMN_COUNT;
    }
}

static void set_register_rule(struct cfa_interpreter *machine, uint64_t number,
                              struct register_rule column_rule)
{
    enum unwind_column column = column_of(machine, number);
    if (column != COLUMN_COUNT)
        machine->row.rule.columns[column] = column_rule;
}

static void restore_register_rule(struct cfa_interpreter *machine, uint64_t number)
{
    enum unwind_column column = column_of(machine, number);
    if (column != COLUMN_COUNT)
        machine->row.rule.columns[column] = machine->initial.columns[column];
}

static struct register_rule factored(const struct cfa_interpreter *machine,
                                     enum register_rule_kind kind, uint64_t offset)
{
    return make_register_rule(kind, 0, offset * machine->entry->data_factor);
}

static struct register_rule take_expression(struct cursor *program, enum register_rule_kind kind)
{
    size_t offset = program->at;
    cursor_skip(program, cursor_uleb(program));
    return make_register_rule(kind, 0, offset);
}

// The instructions whose first operand is the register that they describe.
static void describe_register(struct cfa_interpreter *machine, enum cfa_opcode instruction)
{
    struct cursor *program = &machine->program;
    uint64_t number = cursor_uleb(program);
    struct register_rule column_rule = make_register_rule(VALUE_UNDEFINED, 0, 0);
    switch (instruction) {
    case CFA_UNDEFINED:
        break;
    case CFA_RESTORE_EXTENDED:
        restore_register_rule(machine, number);
        return;
    case CFA_SAME_VALUE:
        // For the stack pointer, "same value" only means that a callee preserves it.
        column_rule = number == UNWIND_SP ? make_register_rule(VALUE_IS_CFA_OFFSET, 0, 0)
                                          : make_register_rule(VALUE_IN_REGISTER, number, 0);
        break;
    case CFA_REGISTER:
        column_rule = make_register_rule(VALUE_IN_REGISTER, cursor_uleb(program), 0);
        break;
    case CFA_OFFSET_EXTENDED:
        column_rule = factored(machine, VALUE_AT_CFA_OFFSET, cursor_uleb(program));
        break;
    case CFA_OFFSET_EXTENDED_SF:
        column_rule = factored(machine, VALUE_AT_CFA_OFFSET, cursor_sleb(program));
        break;
    case CFA_GNU_NEGATIVE_OFFSET_EXTENDED:
        column_rule = factored(machine, VALUE_AT_CFA_OFFSET, -cursor_uleb(program));
        break;
    case CFA_VAL_OFFSET:
        column_rule = factored(machine, VALUE_IS_CFA_OFFSET, cursor_uleb(program));
        break;
    case CFA_VAL_OFFSET_SF:
        column_rule = factored(machine, VALUE_IS_CFA_OFFSET, cursor_sleb(program));
        break;
    case CFA_EXPRESSION:
        column_rule = take_expression(program, VALUE_AT_EXPRESSION);
        break;
    case CFA_VAL_EXPRESSION:
        column_rule = take_expression(program, VALUE_IS_EXPRESSION);
        break;
    default:
        cursor_fail(program);
    }
    set_register_rule(machine, number, column_rule);
}

static void describe_cfa(struct cfa_interpreter *machine, enum cfa_opcode instruction)
{
    struct cursor *program = &machine->program;
    struct register_rule *cfa = &machine->row.rule.columns[COLUMN_CFA];
    if (instruction == CFA_DEF_CFA_EXPRESSION) {
        *cfa = take_expression(program, VALUE_IS_EXPRESSION);
        return;
    }
    if (instruction != CFA_DEF_CFA_OFFSET && instruction != CFA_DEF_CFA_OFFSET_SF)
        *cfa = make_register_rule(VALUE_IN_REGISTER, cursor_uleb(program), 0);
    if (instruction == CFA_DEF_CFA || instruction == CFA_DEF_CFA_OFFSET)
        machine->row.cfa_offset = cursor_uleb(program);
    else if (instruction != CFA_DEF_CFA_REGISTER)
        machine->row.cfa_offset = cursor_sleb(program) * machine->entry->data_factor;
    if (cfa->kind == VALUE_IN_REGISTER)
        cfa->offset = (int64_t)machine->row.cfa_offset;
}

static void advance(struct cfa_interpreter *machine, uint64_t delta)
{
    machine->location += delta * machine->entry->code_factor;
}

static void execute_extended(struct cfa_interpreter *machine, enum cfa_opcode instruction)
{
    struct cursor *program = &machine->program;
    switch (instruction) {
    case CFA_NOP:
    case CFA_NEGATE_RA_STATE: // Every return address is stripped, signed or not.
    case CFA_NEGATE_RA_STATE_WITH_PC:
        break;
    case CFA_GNU_ARGS_SIZE:
        cursor_uleb(program);
        break;
    case CFA_SET_LOC:
        machine->location = cursor_pointer(program, machine->entry->pointer_encoding);
        break;
    case CFA_ADVANCE_LOC1:
        advance(machine, cursor_unsigned(program, 1));
        break;
    case CFA_ADVANCE_LOC2:
        advance(machine, cursor_unsigned(program, 2));
        break;
    case CFA_ADVANCE_LOC4:
        advance(machine, cursor_unsigned(program, 4));
        break;
    case CFA_REMEMBER_STATE:
        if (machine->remembered_count == MOST_REMEMBERED)
            cursor_fail(program);
        else
            machine->remembered[machine->remembered_count++] = machine->row;
        break;
    case CFA_RESTORE_STATE:
        if (machine->remembered_count == 0)
            cursor_fail(program);
        else
            machine->row = machine->remembered[--machine->remembered_count];
        break;
    case CFA_DEF_CFA:
    case CFA_DEF_CFA_SF:
    case CFA_DEF_CFA_REGISTER:
    case CFA_DEF_CFA_OFFSET:
    case CFA_DEF_CFA_OFFSET_SF:
    case CFA_DEF_CFA_EXPRESSION:
        describe_cfa(machine, instruction);
        break;
    default:
        describe_register(machine, instruction);
    }
}

static bool run(struct cfa_interpreter *machine, struct cursor program, uint64_t address)
{
    machine->program = program;
    while (cursor_has_more(&machine->program) && machine->location <= address) {
        uint8_t byte = cursor_byte(&machine->program);
        uint8_t operand = byte & CFA_OPERAND;
        switch (byte - operand) {
        case CFA_ADVANCE_LOC:
            advance(machine, operand);
            break;
        case CFA_OFFSET:
            set_register_rule(
                machine, operand,
                factored(machine, VALUE_AT_CFA_OFFSET, cursor_uleb(&machine->program)));
            break;
        case CFA_RESTORE:
            restore_register_rule(machine, operand);
            break;
        default:
            execute_extended(machine, byte);
        }
    }
    return !machine->program.failed;
}

static enum rule_kind decode_entry(const struct unwind_entry *entry, uint64_t address,
                                   struct rule *rule)
{
    struct cfa_interpreter
        machine; // Zeroing the remembered rows would cost more than a typical run.
    machine.entry = entry;
    machine.location = entry->start;
    machine.remembered_count = 0;
    machine.initial = leaf_rule(entry->return_column);
    machine.row = (struct row){.rule = machine.initial};
    if (!run(&machine, entry->common_program, address))
        return RULE_NONE;
    machine.initial = machine.row.rule;
    if (!run(&machine, entry->program, address))
        return RULE_NONE;
    *rule = machine.row.rule;
    if (!entry->signal_frame)
        return RULE_CALLED;
    return rule->columns[COLUMN_CFA].kind == VALUE_IS_EXPRESSION ? RULE_SIGNAL_RETURN
                                                                 : RULE_INTERRUPTING;
}

static enum rule_kind decode(const struct unwind_tables *tables, uint64_t address,
                             struct rule *rule)
{
    // This comes first: some kernels describe the stub in a way that loses the interrupted frame.
    if (arch_is_signal_return(&tables->code, address))
        return RULE_SIGNAL_RETURN;
    struct unwind_entry entry;
    if (unwind_entry_find(tables, address, &entry))
        return decode_entry(&entry, address, rule);

    uint64_t frame_size;
    if (!arch_is_linkage_stub(&tables->code, address, &frame_size))
        return RULE_NONE;
    rule->columns[COLUMN_CFA] = make_register_rule(VALUE_IN_REGISTER, UNWIND_SP, frame_size);
    if (!ARCH_HAS_LINK_REGISTER)
        rule->columns[COLUMN_RETURN] =
            make_register_rule(VALUE_AT_CFA_OFFSET, 0, -sizeof(uint64_t));
    return RULE_STUB;
}

void rule_decode(const struct unwind_tables *tables, uint64_t address, struct rule *rule)
{
    *rule = leaf_rule(ARCH_RETURN_COLUMN);
    enum rule_kind kind = decode(tables, address, rule);
    rule->columns[COLUMN_CFA].rule_kind = kind;
}
