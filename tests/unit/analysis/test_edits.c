// The edits that `tune --build` proposes, and the text that they leave.
#include "advice_checks.h"
#include "analysis/scaling/editor.h"

#include <string.h>

// Gives the source after the edits whose titles have these words, or "" if one is not proposed. The
// region on the source's line `line` loses time to waiting and to forking.
static const char *edited(struct pool *pool, const char *source, int line, const char *first,
                          const char *second)
{
    TEAM(2, 0, 10, 1000);
    team_set_source(&team, source);
    team.profile->sites.items[REGION].line += line - 1;
    WORK(REGION, 8, 2);
    for (int thread = 0; thread < 2; thread++)
        team_book(&team, thread, REGION, STATE_CREATION, 2);
    team_advise(&team);
    bool *is_editable = pool_zeroed(pool, team.profile->files.count, sizeof *is_editable);
    is_editable[0] = true;
    SCOPED(tuning_plan_deinit) struct tuning_plan plan;
    tuning_plan_init(&plan, &team.summary, (struct tuning_scope){.is_editable = is_editable});
    struct choice choice = {0};
    for (const char *const *words = (const char *const[]){first, second, NULL}; *words; words++) {
        const struct tuning_candidate *found = NULL;
        VECTOR_EACH (candidate, &plan.candidates)
            found =
                !found && candidate->file && strstr(candidate->title, *words) ? candidate : found;
        if (!found)
            return "";
        choice.parts[choice.count++] = found;
    }
    return edits_apply(&choice, team.profile->files.items, pool) + TEAM_REGION_LINE - 1;
}

#define assert_edit(source, line, first, second, expected)                         \
    do {                                                                           \
        SCOPED(pool_deinit) struct pool pool = {0};                                \
        assert_string_equal(edited(&pool, source, line, first, second), expected); \
    } while (0)

UNIT_TEST(clauses_join_a_directive_in_c)
{
#define DECLARATIONS "double scale, a[N]; int m;\n"
#define LOOP "for (i = 0; i < n; i++)\n    a[i] = scale * sqrt(i % N + m);\n"
    const char *source = DECLARATIONS "#pragma omp parallel for // hot\n" LOOP;
    assert_edit(source, 2, "firstprivate", "simd",
                DECLARATIONS "#pragma omp parallel for simd firstprivate(scale) // hot\n" LOOP);
    assert_edit(source, 2, "if(", "guided",
                DECLARATIONS
                "#pragma omp parallel for if((n) > 256) schedule(guided) // hot\n" LOOP);
#undef LOOP
}

UNIT_TEST(a_findings_schedule_replaces_that_of_a_continued_directive)
{
#define LOOP "for (i = 0; i < n; i++)\n    a[i] = sqrt(i);\n"
    assert_edit(
        "#pragma omp parallel for \\\n  schedule (static) shared(a)\n" LOOP, 1, "dynamic", "simd",
        "#pragma omp parallel for simd \\\n  schedule(dynamic, 1 + (n) / 128) shared(a)\n" LOOP);
#undef LOOP
}

UNIT_TEST(only_a_perfect_rectangular_nest_is_collapsed)
{
#define OUTER "for (i = 0; i < n; i++) {\n"
#define INNER "for (j = 0; j < n; j++)\na[i][j] = 1;\n}\n"
    assert_edit("#pragma omp parallel for\n" OUTER INNER, 1, "collapse", NULL,
                "#pragma omp parallel for collapse(2)\n" OUTER INNER);
    assert_edit("#pragma omp parallel for\n" OUTER "b[i] = 0;\n" INNER, 1, "collapse", NULL, "");
    assert_edit("#pragma omp parallel for\n" OUTER "for (j = 0; j < i; j++)\na[i][j] = 1;\n}\n", 1,
                "collapse", NULL, "");
}

UNIT_TEST(fortran_gets_continuation_lines_and_a_matching_end)
{
#define LOOP "do i = 1, n\n  t = b(i)\n  a(i) = t * t\nend do\n"
    assert_edit("  !$omp parallel do private(t)\n" LOOP "!$omp end parallel do\n", 1, "simd", "if(",
                "  !$omp parallel do simd private(t) &\n  !$omp& if((n) > 256)\n" LOOP
                "!$omp end parallel do simd\n");
#undef LOOP
#define LOOP "      DO 10 J=1,N\n      DO 10 I=1,N\n   10 A(I,J)=0\n"
    assert_edit("C$OMP PARALLEL DO\n" LOOP, 1, "collapse", NULL,
                "C$OMP PARALLEL DO\nC$OMP& collapse(2)\n" LOOP);
#define START "C$OMP PARALLEL DO SHARED(A, SCHEDULE) ! schedule it\nC$OMP1"
    assert_edit(START "SCHEDULE(STATIC)\n" LOOP, 1, "guided", NULL,
                START "schedule(guided)\n" LOOP);
#undef LOOP
}

UNIT_TEST(an_atomic_sum_leaves_the_shared_list_for_a_reduction)
{
#define HEADER "\nfor (i = 0; i < n; i++) {\n"
#define BODY HEADER "#pragma omp atomic\nsum += a[i];\n}\n"
#define REDUCED " reduction(+:sum)" HEADER "sum += a[i];\n}\n"
    assert_edit("#pragma omp parallel for" BODY, 1, "reduction", NULL,
                "#pragma omp parallel for" REDUCED);
    assert_edit("#pragma omp parallel for shared(sums, sum , a)" BODY, 1, "reduction", NULL,
                "#pragma omp parallel for shared(sums , a)" REDUCED);
    assert_edit("#pragma omp parallel for shared(sum, a)" BODY, 1, "reduction", NULL,
                "#pragma omp parallel for shared(a)" REDUCED);
    assert_edit("#pragma omp parallel for shared(sum), private(t)" BODY, 1, "reduction", NULL,
                "#pragma omp parallel for  private(t)" REDUCED);
    assert_edit("#pragma omp parallel for" HEADER
                "#pragma omp atomic\nsum += a[i];\nb[i] = sum;\n}\n",
                1, "reduction", NULL, "");
    assert_edit(
        "!$omp parallel do\ndo i = 1, n\n!$omp atomic\nSum = Sum + a(i)\n!$omp end atomic\n"
        "end do\n",
        1, "reduction", NULL,
        "!$omp parallel do &\n!$omp& reduction(+:sum)\ndo i = 1, n\nSum = Sum + a(i)\nend do\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(clauses_join_a_directive_in_c),
        cmocka_unit_test(a_findings_schedule_replaces_that_of_a_continued_directive),
        cmocka_unit_test(only_a_perfect_rectangular_nest_is_collapsed),
        cmocka_unit_test(fortran_gets_continuation_lines_and_a_matching_end),
        cmocka_unit_test(an_atomic_sum_leaves_the_shared_list_for_a_reduction),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
