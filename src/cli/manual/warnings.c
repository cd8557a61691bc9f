// The list of warnings, with which docs/trust.md ends.
#include "protocol/warnings.h"
#include "cli/manual/manual.h"

static bool is_about_the_machine(const struct warning_info *warning)
{
    return warning->severity == SEVERITY_WARNING && warning->culprit == CULPRIT_MACHINE;
}

static bool is_about_the_profile(const struct warning_info *warning)
{
    return warning->severity == SEVERITY_WARNING && warning->culprit == CULPRIT_PROFILE;
}

static bool is_notice(const struct warning_info *warning)
{
    return warning->severity == SEVERITY_NOTICE;
}

static void write_section(FILE *file, const char *title, const char *introduction,
                          bool (*belongs)(const struct warning_info *warning))
{
    fprintf(file, "\n### %s\n\n%s\n\n", title, introduction);
    fputs("| Code | What was seen | What mends it |\n| --- | --- | --- |\n", file);
    for (const struct warning_info *at = warning_list; at < warning_list + WARNING_COUNT; at++)
        if (belongs(at))
            fprintf(file, "| `%s` | %s | %s |\n", at->code, at->meaning, at->remedy);
}

void manual_write_warnings(FILE *file)
{
    fputs("## Warnings\n\n"
          "<!-- From here on, the build makes this page as build/share/warnings.md: edit "
          "src/protocol/warning_list.h instead. -->\n\n"
          "The summary and `ompscope audit` print these; `audit.problems[]` in the JSON has their "
          "codes.\n",
          file);
    write_section(file, "The machine slowed the run",
                  "The figures are true, but the program did not have its CPUs to itself.",
                  is_about_the_machine);
    write_section(file, "The profile has limits",
                  "Some figures are missing or less exact than usual. The others hold.",
                  is_about_the_profile);
    write_section(file, "Notices", "These are worth knowing, but no reason to doubt a figure.",
                  is_notice);
}
