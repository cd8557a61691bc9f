#include "record/recover.h"
#include "cli/console.h"
#include "cli/options.h"

static struct error *recover_one(struct invocation *call, const char *spool)
{
    struct recovery recovery = {0};
    TRY(recover_to_file(spool, option_text(call, "output"), option_given(call, "force"),
                        &recovery));
    const char *why = recovery.why_spool_stays;
    console_message("recovered %.1f s of the run as %s%s%s",
                    recovery.profile->runs.items[0].elapsed_s, recovery.path,
                    why ? "; the spool stays, since " : "", why ? why : "");
    profile_destroy(recovery.profile);
    free(recovery.path);
    return NULL;
}

static struct error *run(struct invocation *call)
{
    SCOPED(vector_deinit) spool_list spools = {0};
    TRY(recover_list_spools(call->operand_count ? call->operands[0] : ".", &call->pool, &spools));
    if (spools.count > 1 && option_given(call, "output"))
        return usage_error(call, "-o names one profile, but there are %zu spools", spools.count);
    VECTOR_EACH (spool, &spools) {
        struct error *error = recover_one(call, *spool);
        if (!error)
            continue;
        console_message("%s", error->message);
        error_destroy(error);
        call->exit_status = EXIT_FAILURE;
    }
    return NULL;
}

static const struct option_spec options[] = {
    {"output", "PROFILE", "where the profile goes (default: beside the spool)", 'o'},
    {"force", NULL, "replace that profile if it exists", 'f'},
    {0},
};

const struct command recover_command = {
    .name = "recover",
    .topic = TOPIC_RECORD,
    .purpose = "make a profile from the spool of a killed recorder",
    .operands = "[SPOOL|FOLDER]",
    .description =
        "While it runs, `record` writes all that it learns to NAME.ompscope.spool. If it is "
        "killed, this makes the profile NAME.ompscope from that file, at most a second short, and "
        "removes the spool. Do so before rebuilding the program, since names are read from it.\n\n"
        "Given a folder, or nothing for the current one, it recovers every spool there.",
    .examples = "ompscope recover heat.ompscope.spool",
    .operands_most = 1,
    .options = options,
    .run = run,
};
