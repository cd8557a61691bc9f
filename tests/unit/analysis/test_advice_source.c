// What advice reads from the source in a profile.
#include "analysis/advice/source.h"
#include "support/unit.h"

UNIT_TEST(a_loops_line_stands_for_its_last_access_unless_the_file_changed)
{
    SCOPED(profile_release) struct profile *profile = profile_create();
    VECTOR_PUSH(&profile->files,
                (struct file_row){.path = "a.f90", .text = "do i = 1, n\n  a(i) = 2\nend do\n"});
    SCOPED(source_files_deinit) struct source_files files = {.profile = profile};
    assert_int_equal(source_access_before(&files, 0, 1), 2);
    assert_int_equal(source_access_before(&files, 0, 3), 2);
    profile->files.items[0].changed = true;
    assert_int_equal(source_access_before(&files, 0, 1), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loops_line_stands_for_its_last_access_unless_the_file_changed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
