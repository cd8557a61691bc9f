// The findings as the summary shows them.
#include "report/advice.h"
#include "support/unit.h"

#include <string.h>

static bool brief_says(const struct findings *findings, const char *part)
{
    SCOPED(free_pointer) char *text = NULL;
    size_t size = 0;
    struct output out = {.file = open_memstream(&text, &size)};
    findings_write_brief(findings, &out, 10);
    fclose(out.file);
    return strstr(text, part) != NULL;
}

UNIT_TEST(the_brief_form_says_when_gains_overlap)
{
    SCOPED(findings_deinit) struct findings findings = {.elapsed_s = 10, .caveat = ""};
    findings_add(&findings, (struct finding){.place.name = "main", .remedy = "", .gain_s = 6});
    assert_false(brief_says(&findings, "overlap"));
    findings.overlap = true;
    assert_true(brief_says(&findings, "overlap"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_brief_form_says_when_gains_overlap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
