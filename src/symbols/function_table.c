#include "symbols/function_table.h"

struct function_table {
    struct index identities;
    VECTOR(struct source_function *) functions;
    struct index keys;
    VECTOR(struct source_function *) remembered;
    struct pool pool;
};

struct function_table *function_table_create(void)
{
    return memory_zeroed(1, sizeof(struct function_table));
}

void function_table_destroy(struct function_table *table)
{
    if (!table)
        return;
    index_deinit(&table->identities);
    vector_deinit(&table->functions);
    index_deinit(&table->keys);
    vector_deinit(&table->remembered);
    pool_deinit(&table->pool);
    free(table);
}

struct source_function *function_table_add(struct function_table *table,
                                           const struct source_function *function,
                                           const char *distinction)
{
    const char *file = function->declared.file;
    SCOPED(free_pointer)
    char *identity = string_format("%s\n%s\n%d\n%s", function->name, file ? file : "",
                                   function->declared.line, distinction);
    bool added;
    int32_t number = index_add_string(&table->identities, identity, &added);
    if (added) {
        struct source_function *copy = pool_copy(&table->pool, function, sizeof *function);
        copy->number = number;
        copy->name = pool_string(&table->pool, function->name);
        copy->symbol = pool_string(&table->pool, function->symbol);
        VECTOR_PUSH(&table->functions, copy);
    }
    struct source_function *kept = table->functions.items[number];
    if (!kept->start)
        kept->start = function->start;
    return kept;
}

struct source_function *function_table_recall(const struct function_table *table, uint64_t key)
{
    int32_t number = index_find(&table->keys, &key, sizeof key);
    return number == INDEX_ABSENT ? NULL : table->remembered.items[number];
}

void function_table_remember(struct function_table *table, uint64_t key,
                             struct source_function *function)
{
    bool added;
    index_add(&table->keys, &key, sizeof key, &added);
    if (added)
        VECTOR_PUSH(&table->remembered, function);
}
