// Reading directives and loops from source text.
#include "support/unit.h"
#include "symbols/directives.h"

#include <string.h>

#define OUTLINE(path, text)                        \
    SCOPED(outline_deinit) struct outline outline; \
    outline_init(&outline, path, text)

static const char *loops_of(struct outline *outline)
{
    const char *list = "";
    VECTOR_EACH (loop, &outline->loops)
        list = pool_format(&outline->pool, "%s%d-%d ", list, loop->lines.first, loop->lines.last);
    return list;
}

UNIT_TEST(directives_are_known_in_each_language)
{
    static const struct {
        const char *path, *text;
        enum directive_kind kind;
    } cases[] = {
        {"a.c", "# pragma omp parallel for simd", DIRECTIVE_LOOP},
        {"a.c", "#pragma omp parallel \\\r\n for", DIRECTIVE_LOOP},
        {"a.c", "\xef\xbb\xbf#pragma omp parallel shared(single)", DIRECTIVE_PARALLEL},
        {"a.f90", "  !$OMP PARALLEL &\n  ! why\n  !$OMP& DO", DIRECTIVE_LOOP},
        {"a.f90", "!$omp end do", DIRECTIVE_NONE},
        {"a.f", "c$omp master", DIRECTIVE_MASKED},
        {"a.F", "C$OMP PARALLEL\nC$OMP+WORKSHARE", DIRECTIVE_WORKSHARE},
        {"a.inc", "!$omp paralleldo", DIRECTIVE_LOOP},
    };
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        OUTLINE(cases[at].path, cases[at].text);
        assert_int_equal(outline.directives.count, 1);
        assert_int_equal(outline_directive_at(&outline, 1)->kind, cases[at].kind);
    }
}

UNIT_TEST(comments_and_strings_hold_no_directive_or_loop)
{
    OUTLINE("a.c", "x; // #pragma omp for \\\n#pragma omp for\n/*\n#pragma omp for\nfor (;;) */\n"
                   "s = \"for (;;) \\\" {\", c = '\"', n = 1'000;\nwhile (x)\n    y;\n");
    assert_int_equal(outline.directives.count, 0);
    assert_string_equal(loops_of(&outline), "7-8 ");
}

UNIT_TEST(clauses_are_read_and_replaced)
{
    static const char *const cases[][3] = {
        {"a.c", "#pragma omp for /* rows */", "#pragma omp for schedule(guided)"},
        {"a.c", "#pragma omp for schedule(static, f(n)) nowait",
         "#pragma omp for schedule(guided) nowait"},
        {"a.c", "#pragma omp for private(schedule)",
         "#pragma omp for private(schedule) schedule(guided)"},
        {"a.f90", " !$omp do SCHEDULE (static) ! rows", "!$omp do schedule(guided)"},
    };
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        OUTLINE(cases[at][0], cases[at][1]);
        assert_string_equal(
            directive_with_clause(outline.directives.items, "schedule(guided)", &outline.pool),
            cases[at][2]);
    }
    OUTLINE("a.c", "#pragma omp for reduction(+ : a) reduction(inscan, + : b) shared(runtime)");
    assert_true(directive_clause_has(outline.directives.items, "reduction", "inscan"));
    assert_false(directive_has(outline.directives.items, "runtime"));
}

UNIT_TEST(c_loops_end_with_their_statement_whatever_the_indentation)
{
    OUTLINE("a.c", "#pragma omp parallel\n{\nfor (int i = 2; i <= n - 1; ++i)\nif (a)\nb;\nelse\n"
                   "for (;;) {\nc;\n}\n        d;\n}\n");
    assert_string_equal(loops_of(&outline), "3-9 7-9 ");
    assert_int_equal(outline.directives.items[0].block.last, 11);
    assert_string_equal(outline.loops.items[0].lower, "2");
    assert_string_equal(outline.loops.items[0].upper, "n - 1");
    assert_ptr_equal(outline_outer_loop(&outline, outline_loop_around(&outline, 8)),
                     outline.loops.items);
    assert_null(outline_loop_around(&outline, 10));
}

UNIT_TEST(fixed_form_loops_end_at_their_label_and_not_at_a_comment)
{
    OUTLINE("a.f", "      DO 10 I = 1, N\nC do not\n      DO 10, J = 1, N, 2\n      DOUBLE = 1\n"
                   "   10 CONTINUE\n      DO WHILE (X)\n      ENDDO\n");
    assert_string_equal(loops_of(&outline), "1-5 3-5 6-7 ");
    assert_null(outline.loops.items[1].lower);
    assert_false(outline.loops.items[2].is_counted);
}

UNIT_TEST(free_form_regions_and_named_loops_end_where_they_say)
{
    OUTLINE("a.f90", "!$omp parallel\nrows: do j = 1, n\n!$omp do\ndo i = 1, n; a = 1; end do\n"
                     "!$omp end do nowait\nend do rows\n!$omp end parallel\n");
    assert_string_equal(loops_of(&outline), "2-6 4-4 ");
    assert_int_equal(outline.directives.items[0].block.last, 7);
    assert_int_equal(outline_directive_at(&outline, 5)->ends, DIRECTIVE_LOOP);
}

UNIT_TEST(any_text_gives_ranges_within_it)
{
    static const char *const pieces[] = {
        "for",   "do ",   "while", "if",         "else",   "(",        ")",
        "{",     "}",     ";",     "\n",         "\n",     "\\",       "\"",
        "'",     "/*",    "*/",    "//",         "&",      "10 ",      "i=1,",
        "     ", "!$omp", "c$omp", " parallel ", "end do", "schedule", "\n#pragma omp "};
    static const char *const paths[] = {"a.c", "a.f", "a.f90"};
    for (uint64_t round = 0, seed = 1; round < 6000; round++) {
        char text[1024] = "", *end = text;
        for (uint64_t left = random_below(&seed, 60); left > 0; left--)
            end = stpcpy(end, pieces[random_below(&seed, COUNT_OF(pieces))]);
        OUTLINE(paths[round % COUNT_OF(paths)], text);
        struct line_range all = {1, (int32_t)outline.code.count};
        VECTOR_EACH (loop, &outline.loops)
            assert_true(line_range_has(all, loop->lines.first) &&
                        line_range_has(all, loop->lines.last));
        VECTOR_EACH (directive, &outline.directives) {
            assert_true(line_range_has(all, directive->lines.last));
            assert_non_null(
                strstr(directive_with_clause(directive, "schedule(x)", &outline.pool), "(x)"));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(directives_are_known_in_each_language),
        cmocka_unit_test(comments_and_strings_hold_no_directive_or_loop),
        cmocka_unit_test(clauses_are_read_and_replaced),
        cmocka_unit_test(c_loops_end_with_their_statement_whatever_the_indentation),
        cmocka_unit_test(fixed_form_loops_end_at_their_label_and_not_at_a_comment),
        cmocka_unit_test(free_form_regions_and_named_loops_end_where_they_say),
        cmocka_unit_test(any_text_gives_ranges_within_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
