// Reading directives and loops from source text.
#include "analysis/advice/source.h"
#include "support/unit.h"

UNIT_TEST(directives_are_known_in_each_language)
{
    assert_int_equal(directive_kind_of("# pragma omp parallel for simd"), DIRECTIVE_LOOP);
    assert_int_equal(directive_kind_of("!$OMP PARALLEL DO"), DIRECTIVE_LOOP);
    assert_int_equal(directive_kind_of("c$omp master"), DIRECTIVE_SINGLE);
    assert_int_equal(directive_kind_of("#pragma omp parallel shared(single)"), DIRECTIVE_PARALLEL);
    assert_int_equal(directive_kind_of("!$omp end do"), DIRECTIVE_NONE);
    assert_int_equal(directive_kind_of("for (;;) // #pragma omp for"), DIRECTIVE_NONE);
    assert_false(directive_has("#pragma omp for private(collapse)", "collapse"));
    assert_true(directive_reads_schedule("#pragma omp for schedule (monotonic: runtime)"));
    assert_false(directive_reads_schedule("#pragma omp for schedule(static) shared(runtime)"));
}

UNIT_TEST(a_clause_is_added_or_replaced)
{
    static const char *const cases[][2] = {
        {"#pragma omp for /* rows */", "#pragma omp for schedule(guided)"},
        {"#pragma omp for schedule(static, f(n)) nowait",
         "#pragma omp for schedule(guided) nowait"},
        {"!$omp do SCHEDULE (static) ! rows", "!$omp do schedule(guided)"},
        {"#pragma omp for schedule(static", "#pragma omp for schedule(guided)"},
        {"#pragma omp parallel for \\", ""},
        {"!$omp parallel do &", ""},
        {"#pragma omp parallel", ""},
        {"", ""},
    };
    SCOPED(pool_deinit) struct pool pool = {0};
    for (size_t at = 0; at < COUNT_OF(cases); at++)
        assert_string_equal(directive_with_clause(&pool, cases[at][0], "schedule(guided)"),
                            cases[at][1]);
}

UNIT_TEST(loops_are_found_by_indentation)
{
    SCOPED(profile_release) struct profile *profile = profile_create();
    VECTOR_PUSH(&profile->files, (struct file_row){.path = "a.f90",
                                                   .text = "subroutine a\n"
                                                           "  do i = 1, n\n"
                                                           "  end do\n"
                                                           "  rows: do j = 1, n\n"
                                                           "!$omp parallel do\n"
                                                           "    do i = 1, n\n"
                                                           "      double(i) = 2\n"
                                                           "    end do\n"
                                                           "  end do rows\n"
                                                           "  call b\n"});
    SCOPED(source_files_deinit) struct source_files files = {.profile = profile};
    struct line_range inner = source_loop_around(&files, 0, 7);
    assert_int_equal(inner.first, 6);
    assert_int_equal(source_outer_loop(&files, 0, inner).last, 8);
    assert_int_equal(source_loop_around_directive(&files, 0, 5).first, 4);
    assert_int_equal(source_loop_around(&files, 0, 10).first, 0);
    assert_int_equal(source_access_before(&files, 0, 6), 7);
    profile->files.items[0].changed = true;
    assert_int_equal(source_loop_around(&files, 0, 7).first, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(directives_are_known_in_each_language),
        cmocka_unit_test(a_clause_is_added_or_replaced),
        cmocka_unit_test(loops_are_found_by_indentation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
