#include "record/doctor.h"
#include "cli/view.h"

static const struct column columns[] = {
    {.key = "check", .title = "Check", .unit = UNIT_TEXT, .description = "what was examined"},
    {.key = "verdict",
     .title = "verdict",
     .unit = UNIT_TEXT,
     .description =
         "good; limited if something will be missing; blocked if nothing can be recorded"},
    {.key = "finding",
     .title = "found",
     .unit = UNIT_TEXT,
     .description = "how things stand",
     .traits = COLUMN_SHRINKS},
    {.key = "consequence",
     .title = "consequence",
     .unit = UNIT_TEXT,
     .description = "what follows for a profile",
     .traits = COLUMN_DATA_ONLY},
    {.key = "remedy",
     .title = "remedy",
     .unit = UNIT_TEXT,
     .description = "how to get more",
     .traits = COLUMN_DATA_ONLY},
};

static void add_check(struct table *table, const struct check *check)
{
    static const char *const verdicts[] = {
        [VERDICT_GOOD] = "good", [VERDICT_LIMITED] = "limited", [VERDICT_BLOCKED] = "blocked"};
    table_add_row(table);
    table_put_text(table, check->subject);
    table_put_text(table, verdicts[check->verdict]);
    if (check->verdict != VERDICT_GOOD)
        table_flag(table, "%s: %s. To get more: %s.", check->subject, check->consequence,
                   check->remedy);
    table_put_text(table, check->finding);
    table_put_text(table, check->consequence);
    table_put_text(table, check->remedy);
}

static struct error *run(struct invocation *call)
{
    SCOPED(examination_deinit) struct examination examination = {0};
    doctor_examine_machine(&examination);
    if (call->operand_count > 0)
        TRY(doctor_examine_program(&examination, call->operands[0]));
    SCOPED(document_deinit) struct document document = {0};
    struct table *table = document_add_table(&document, "checks", NULL);
    table_add_columns(table, columns, COUNT_OF(columns));
    VECTOR_EACH (check, &examination.checks) {
        add_check(table, check);
        if (check->verdict == VERDICT_BLOCKED)
            call->exit_status = EXIT_FAILURE;
    }
    if (call->operand_count == 0)
        table_note(table, "`ompscope doctor PROGRAM` also examines how a program was built.");
    return view_print(call, &document);
}

const struct command doctor_command = {
    .name = "doctor",
    .topic = TOPIC_RECORD,
    .purpose = "say what this machine and a program allow",
    .operands = "[PROGRAM]",
    .description = "Examines perf access, counters, the clock, the scheduler's statistics and the "
                   "CPUs at hand and, without running it, a program's OpenMP runtime, debug "
                   "information and optimisation. For each limit it says what a profile will lack "
                   "and how to get more. The exit status is 1 if no profile could be recorded.",
    .examples = "ompscope doctor ./heat",
    .operands_most = 1,
    .groups = {&format_group},
    .run = run,
};
