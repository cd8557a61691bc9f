// A sanitized build reports every row that is just outside a vector or an array of a pool.
#include "base/pool.h"
#include "base/sanitizer.h"
#include "base/vector.h"
#include "support/unit.h"

struct row {
    char bytes[256];
};

static void assert_guarded(struct row *rows, size_t count)
{
#ifdef SANITIZED
    assert_null(__asan_region_is_poisoned(rows, count * sizeof *rows));
    for (size_t at = 0; at < sizeof *rows; at++)
        assert_true(__asan_address_is_poisoned((char *)rows - sizeof *rows + at));
    assert_true(__asan_address_is_poisoned(rows + count));
#else
    (void)rows, (void)count;
    print_message("only a sanitized build guards rows\n");
    skip();
#endif
}

UNIT_TEST(a_vector_is_guarded_as_it_grows)
{
    SCOPED(vector_deinit) VECTOR(struct row) rows = {0};
    while (rows.count < 20) {
        VECTOR_PUSH(&rows, (struct row){0});
        assert_guarded(rows.items, rows.count);
    }
}

UNIT_TEST(each_array_of_a_pool_is_guarded)
{
    SCOPED(pool_deinit) struct pool pool = {0};
    for (size_t round = 0; round < 20; round++)
        assert_guarded(pool_zeroed(&pool, round % 3, sizeof(struct row)), round % 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_vector_is_guarded_as_it_grows),
                                       cmocka_unit_test(each_array_of_a_pool_is_guarded)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
