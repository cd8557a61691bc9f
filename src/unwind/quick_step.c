#include "unwind/quick_step.h"

#include "unwind/step.h"

static bool is_saved_in_frame(struct register_rule saved)
{
    return saved.kind == VALUE_AT_CFA_OFFSET && saved.offset <= -(int)sizeof(uint64_t) &&
           saved.offset > INT32_MIN;
}

static bool is_plain(const struct rule *rule)
{
    struct register_rule cfa = rule->columns[COLUMN_CFA], sp = rule->columns[COLUMN_SP],
                         fp = rule->columns[COLUMN_FP];
    return rule_kind(rule) == RULE_CALLED && cfa.kind == VALUE_IN_REGISTER &&
           (cfa.number == UNWIND_SP || cfa.number == UNWIND_FP) &&
           cfa.offset == (int32_t)cfa.offset && sp.kind == VALUE_IS_CFA_OFFSET && sp.offset == 0 &&
           is_saved_in_frame(rule->columns[COLUMN_RETURN]) &&
           (is_saved_in_frame(fp) || (fp.kind == VALUE_IN_REGISTER && fp.number == UNWIND_FP));
}

void quick_step_init(struct quick_step *step, const struct unwind_module *module,
                     uint64_t return_address)
{
    *step = (struct quick_step){.module = module};
    if (module)
        rule_decode(&module->tables, return_address - 1 - module->bias, &step->rule);
    if (!is_plain(&step->rule))
        return;
    const struct register_rule *columns = step->rule.columns;
    step->kind = columns[COLUMN_CFA].number == UNWIND_SP ? QUICK_STEP_FROM_SP : QUICK_STEP_FROM_FP;
    step->cfa_offset = (int32_t)columns[COLUMN_CFA].offset;
    step->return_offset = (int32_t)columns[COLUMN_RETURN].offset;
    if (columns[COLUMN_FP].kind == VALUE_AT_CFA_OFFSET)
        step->fp_offset = (int32_t)columns[COLUMN_FP].offset;
}

bool quick_step_by_rule(const struct quick_step *step, struct unwind_range stack,
                        struct call_frame *frame)
{
    if (rule_kind(&step->rule) != RULE_CALLED)
        return false;
    struct unwind_target target = {.stack = stack};
    struct unwind_registers registers;
    unwind_registers_from_sp(&registers, frame->sp, frame->return_address);
    registers.value[UNWIND_FP] = frame->fp;
    registers.known |= 1ULL << UNWIND_FP;
    struct frame walk = {.target = &target,
                         .registers = &registers,
                         .module = *step->module,
                         .stack = &target.stack,
                         .sp = frame->sp,
                         .lowest = frame->sp};
    enum unwind_end end;
    if (!step_to_caller(&walk, &step->rule, &end))
        return false;
    *frame =
        (struct call_frame){registers.pc, registers.value[UNWIND_SP], registers.value[UNWIND_FP]};
    return true;
}
