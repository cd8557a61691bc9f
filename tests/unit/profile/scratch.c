#include "scratch.h"

#include "profile/schema/schema.h"

#include <glob.h>
#include <math.h>
#include <string.h>

int scratch_enter(void **state)
{
    char *folder = *state = string_copy(P_tmpdir "/ompscope-test-XXXXXX");
    return mkdtemp(folder) ? chdir(folder) : -1;
}

int scratch_leave(void **state)
{
    SCOPED(free_pointer) char *folder = *state;
    SCOPED(globfree) glob_t found = {0};
    glob("*", 0, NULL, &found);
    for (size_t at = 0; at < found.gl_pathc; at++)
        unlink(found.gl_pathv[at]);
    return rmdir(folder);
}

void expect_success(struct error *error)
{
    if (error)
        fail_msg("%s", error->message);
}

void expect_failure(struct error *error, const char *words)
{
    if (!error || !strstr(error->message, words))
        fail_msg("expected \"%s\", got \"%s\"", words, error ? error->message : "success");
    error_destroy(error);
}

static bool same_field(const struct stored_column *column, const void *a, const void *b)
{
    if (column->type == STORED_REAL) {
        double left = *(double *)stored_field(column, a),
               right = *(double *)stored_field(column, b);
        return left == right || (isnan(left) && isnan(right));
    }
    if (!stored_is_string(column))
        return stored_integer(column, a) == stored_integer(column, b);
    const char *left = *(char **)stored_field(column, a),
               *right = *(char **)stored_field(column, b);
    return left && right ? strcmp(left, right) == 0 : left == right;
}

void expect_same_profile(const struct profile *a, const struct profile *b)
{
    for (int id = 0; id < STORED_TABLE_COUNT; id++) {
        const struct stored_table *table = stored_tables[id];
        struct stored_rows left = stored_rows_of(a, table), right = stored_rows_of(b, table);
        assert_int_equal(left.count, right.count);
        for (size_t at = 0; at < left.count * table->row_size; at += table->row_size)
            for (int column = 0; column < table->column_count; column++)
                if (!same_field(&table->columns[column], left.items + at, right.items + at))
                    fail_msg("%s.%s differs", table->name, table->columns[column].name);
    }
}
