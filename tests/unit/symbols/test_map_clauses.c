#include "base/macros.h"
#include "support/unit.h"
#include "symbols/map_clauses.h"

// Gives the items of the text's first directive as "type variable section" lines.
static const char *items_of(struct pool *pool, const char *path, const char *text)
{
    static const char *const types[] = {"alloc", "to", "from", "tofrom"};
    SCOPED(outline_deinit) struct outline outline;
    outline_init(&outline, path, text);
    SCOPED(vector_deinit) clause_items items = {0};
    directive_list_mapped(outline_directive_at(&outline, 1), pool, &items);
    const char *lines = "";
    VECTOR_EACH (item, &items)
        lines = pool_format(pool, "%s%s%s %s %s\n", lines, item->is_always ? "always " : "",
                            types[item->type], item->variable, item->section);
    return lines;
}

UNIT_TEST(items_are_split_outside_brackets_and_scopes)
{
    SCOPED(pool_deinit) struct pool pool = {0};
    assert_string_equal(
        items_of(&pool, "a.cpp",
                 "#pragma omp target if(to) map(always, to: a[0:f(n, 2)], ns::b) \\\n"
                 "  map (grid->u[:n][:m]) private(x) map(mapper(id), release : rows[k].p[0:1])\n"),
        "always to a a[0:f(n, 2)]\nalways to ns::b ns::b\ntofrom grid->u grid->u[:n][:m]\n"
        "alloc rows[k].p rows[k].p[0:1]\n");
}

UNIT_TEST(an_update_and_fortran_are_read_too)
{
    SCOPED(pool_deinit) struct pool pool = {0};
    assert_string_equal(
        items_of(&pool, "a.f90", "!$OMP TARGET UPDATE TO(A(1:n, :), &\n!$OMP b) FROM(t%c)\n"),
        "to A A(1:n, :)\nto b b\nfrom t%c t%c\n");
}

UNIT_TEST(unfinished_text_gives_what_is_there)
{
    SCOPED(pool_deinit) struct pool pool = {0};
    assert_string_equal(items_of(&pool, "a.c", "#pragma omp target map(to: , a[0:"),
                        "to a[0: a[0:\n");
    assert_string_equal(items_of(&pool, "a.c", "int map(int to);"), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(items_are_split_outside_brackets_and_scopes),
        cmocka_unit_test(an_update_and_fortran_are_read_too),
        cmocka_unit_test(unfinished_text_gives_what_is_there),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
