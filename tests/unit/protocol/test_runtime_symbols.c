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
    assert_true(entry_point_is_known("GOMP_add_alloc"));
    assert_true(entry_point_is_known("GOMP_is_alloc"));
    assert_true(entry_point_is_known("GOMP_loop_static_worksharing"));
    assert_true(entry_point_is_known("GOMP_has_masked_thread_num"));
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

UNIT_TEST(only_an_entry_point_that_nothing_reports_escapes_the_ledger)
{
    assert_true(entry_point_escapes_ledger("GOMP_barrier_of_the_future"));
    assert_true(entry_point_escapes_ledger("__kmpc_of_the_future"));
    assert_false(entry_point_escapes_ledger("__wrap_GOMP_barrier"));
    assert_false(entry_point_escapes_ledger("__kmpc_serialized_parallel"));
    assert_false(entry_point_escapes_ledger("__kmpc_for_static_fini"));
    assert_false(entry_point_escapes_ledger("__kmpc_flush"));
    assert_false(entry_point_escapes_ledger("omp_get_wtime"));
    assert_false(entry_point_escapes_ledger(NULL));
}

UNIT_TEST(every_binding_of_an_mpi_call_has_the_standards_name)
{
    static const char *const names[][2] = {
        {"PMPI_Type_commit", "MPI_Type_commit"},
        {"pmpi_type_commit_", "MPI_Type_commit"},
        {"MPI_TYPE_COMMIT", "MPI_Type_commit"},
        {"pmpir_pack_f08ts_large_", "MPI_Pack"},
        {"mpi_comm_free__", "MPI_Comm_free"},
        {"mpi_alloc_mem_cptr_", "MPI_Alloc_mem"},
        {"PMPI_Pack_c", "MPI_Pack_c"},
        {"mpix_barrier_init_f08_", "MPIX_Barrier_init"},
        {"mpi_", "MPI"},
        {NULL, "MPI"},
    };
    for (size_t at = 0; at < sizeof names / sizeof *names; at++) {
        char shown[MPI_NAME_BYTES];
        mpi_call_name(names[at][0], shown);
        assert_string_equal(shown, names[at][1]);
    }
    assert_true(symbol_is_of_mpi("mpi_allreduce_f08ts_") && symbol_is_of_mpi("PMPI_Pack"));
    assert_false(symbol_is_of_mpi("mpi_exchange_") || symbol_is_of_mpi("MPI_Exchange"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_hooked_region_takes_a_body),
        cmocka_unit_test(the_table_and_the_hooks_agree_on_states),
        cmocka_unit_test(an_entry_point_is_known_if_it_is_hooked_or_cannot_wait),
        cmocka_unit_test(the_programs_own_names_mean_nothing),
        cmocka_unit_test(only_an_entry_point_that_nothing_reports_escapes_the_ledger),
        cmocka_unit_test(every_binding_of_an_mpi_call_has_the_standards_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
