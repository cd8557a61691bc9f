// The table of runtime symbols, against the agent's own lists of what it hooks.
#include "protocol/entry_points.h"
#include "protocol/runtime_symbols.h"
#include "support/unit.h"

UNIT_TEST(each_hooked_region_takes_a_body)
{
#define CHECK_REGION(name, construct, schedule, returns_early)        \
    assert_true(runtime_symbol_has(#name, TRAIT_TAKES_BODY));         \
    assert_true(runtime_symbol_has("__wrap_" #name, TRAIT_PARALLEL)); \
    assert_int_equal(runtime_symbol_of(#name).site == SITE_REGION, !(returns_early));
    GOMP_REGION_ENTRIES(CHECK_REGION)
}

UNIT_TEST(the_table_and_the_hooks_agree_on_states)
{
#define CHECK_NEXT(name, inside) assert_int_equal(runtime_symbol_of(#name).state, STATE_##inside);
    GOMP_LOOP_NEXT_ENTRIES(CHECK_NEXT)
#define CHECK_BARRIER(name, site) CHECK_NEXT(name, IMBALANCE)
    GOMP_BARRIER_ENTRIES(CHECK_BARRIER)
#define CHECK_PLAIN(name, site, inside) CHECK_NEXT(name, inside)
    GOMP_PLAIN_ENTRIES(CHECK_PLAIN)
}

UNIT_TEST(an_entry_point_is_known_if_it_is_hooked_or_cannot_wait)
{
    assert_true(entry_point_is_known("GOMP_barrier"));
    assert_true(entry_point_is_known("GOMP_cancellation_point"));
    assert_true(entry_point_is_known("GOMP_doacross_ull_post"));
    assert_true(entry_point_is_known("GOMP_taskyield"));
    assert_true(entry_point_is_known("GOMP_teams_reg"));
    assert_true(entry_point_is_known("__kmpc_of_the_future"));
    assert_false(entry_point_is_known("GOMP_of_the_future"));
    assert_false(entry_point_is_known("GOMP_taskwait_of_the_future"));
}

UNIT_TEST(the_programs_own_names_mean_nothing)
{
    assert_false(symbol_is_of_runtime("omp_solve"));
    assert_false(runtime_symbol_of("MPI_HELPER").has_state);
    assert_false(runtime_symbol_has("my_GOMP_task", TRAIT_TASKS));
    assert_false(runtime_symbol_has(NULL, TRAIT_TASKS));
    assert_int_equal(runtime_family_of("my_GOMP_task"), FAMILY_NONE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_hooked_region_takes_a_body),
        cmocka_unit_test(the_table_and_the_hooks_agree_on_states),
        cmocka_unit_test(an_entry_point_is_known_if_it_is_hooked_or_cannot_wait),
        cmocka_unit_test(the_programs_own_names_mean_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
