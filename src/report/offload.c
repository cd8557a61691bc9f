#include "report/offload.h"

#include "report/ledger/columns.h"

// A figure that the runtime must tell of.
static void put_seen(struct table *table, const struct offload *offload,
                     const struct device_account *account, double value)
{
    table_put_estimate(table, account->is_unseen ? NAN : value, offload->estimated);
}

static double rate_of(struct device_amount amount)
{
    return amount.time_s > 0 && amount.bytes > 0 ? amount.bytes / amount.time_s : NAN;
}

static const struct column account_columns[] = {
    {"launches", "launches", UNIT_COUNT, "kernels started on the device", .traits = COLUMN_IF_ANY},
    {"kernel_s", "kernels", UNIT_SECONDS, "how long the host waited for them",
     .traits = COLUMN_IF_ANY},
    {"transfer_s", "transfers", UNIT_SECONDS, "how long it waited for copies",
     .traits = COLUMN_IF_ANY},
    {"bytes_to_device", "to device", UNIT_BYTES, "copied from the host", .traits = COLUMN_IF_ANY,
     .expendable = 1},
    {"bytes_from_device", "back", UNIT_BYTES, "copied to the host", .traits = COLUMN_IF_ANY,
     .expendable = 1},
    {"bytes_between_devices", "between", UNIT_BYTES, "copied within or between devices",
     .traits = COLUMN_IF_ANY, .expendable = 3},
    {"transfers_to_device", NULL, UNIT_COUNT, "copies from the host", .traits = COLUMN_DATA_ONLY},
    {"transfers_from_device", NULL, UNIT_COUNT, "copies to the host", .traits = COLUMN_DATA_ONLY},
    {"bytes_per_s", "rate", UNIT_BYTE_RATE, "of the copies", "bytes ÷ their time",
     .traits = COLUMN_IF_ANY, .expendable = 5},
    {"allocations", "allocations", UNIT_COUNT, "of the device's memory", .traits = COLUMN_IF_ANY,
     .expendable = 4},
    {"allocated_bytes", NULL, UNIT_BYTES, "their sum", .traits = COLUMN_DATA_ONLY},
    {"allocation_s", "allocating", UNIT_SECONDS, "the time to allocate and to free that memory",
     .traits = COLUMN_IF_ANY, .expendable = 2},
    {"setup_s", NULL, UNIT_SECONDS, "starting the device and loading its code",
     .traits = COLUMN_DATA_ONLY},
    {"other_s", "other", UNIT_SECONDS, "starting the device, and the runtime's own work",
     .traits = COLUMN_IF_ANY, .expendable = 6},
    {"compare_s", NULL, UNIT_SECONDS,
     "ompscope's time to compare contents, which is in no other figure",
     .traits = COLUMN_DATA_ONLY},
};

static void put_account(struct table *table, const struct offload *offload,
                        const struct device_account *account)
{
    const struct device_amount *of = account->operations;
    struct device_amount transfers = device_transfers_of(account);
    table_put_estimate(table, round(of[DEVICE_LAUNCH].count), offload->estimated);
    table_put_estimate(table, of[DEVICE_LAUNCH].time_s, offload->estimated);
    put_seen(table, offload, account, transfers.time_s);
    put_seen(table, offload, account, of[DEVICE_SEND].bytes);
    put_seen(table, offload, account, of[DEVICE_FETCH].bytes);
    put_seen(table, offload, account, of[DEVICE_EXCHANGE].bytes);
    put_seen(table, offload, account, round(of[DEVICE_SEND].count));
    put_seen(table, offload, account, round(of[DEVICE_FETCH].count));
    table_put_number(table, rate_of(transfers));
    put_seen(table, offload, account, round(of[DEVICE_ALLOCATE].count));
    put_seen(table, offload, account, of[DEVICE_ALLOCATE].bytes);
    put_seen(table, offload, account, of[DEVICE_ALLOCATE].time_s + of[DEVICE_FREE].time_s);
    put_seen(table, offload, account, of[DEVICE_SETUP].time_s);
    table_put_estimate(table, of[DEVICE_SETUP].time_s + of[DEVICE_RUNTIME].time_s,
                       offload->estimated);
    table_put_estimate(table, of[DEVICE_COMPARE].time_s, offload->estimated);
}

static bool has_several_devices(const struct offload *offload)
{
    VECTOR_EACH (device, &offload->devices)
        if (device->number != offload->devices.items[0].number)
            return true;
    return false;
}

static struct column device_column(const struct offload *offload)
{
    return (struct column){"device", "device", UNIT_ID, "its OpenMP number; none for the host",
                           .traits = has_several_devices(offload) ? 0 : COLUMN_DATA_ONLY};
}

static void add_notes(struct table *table, const struct offload *offload)
{
    if (!offload->constructs.count)
        table_note(table, "No target construct was seen. That can be seen only when `ompscope "
                          "record` starts the program with its agent.");
    if (offload->devices.count)
        table_note(table, "Times are the host's view: how long its threads were in the runtime for "
                          "each operation.");
    if (offload->account.is_unseen)
        table_note(table,
                   "This runtime told of no transfers, so their time is in `kernels` and "
                   "`other`. That takes LLVM 17 or newer, or libgomp with the preloaded agent.");
}

struct table *report_offload(struct document *document, const struct offload *offload)
{
    static const struct column kinds[] = {
        {"shown_construct", "construct", .description = "the directive or routine",
         .traits = COLUMN_TEXT_ONLY, .expendable = 3},
        {"construct", .description = "the directive or routine", .traits = COLUMN_DATA_ONLY},
        {"nowait", NULL, UNIT_BOOLEAN, "whether it may be deferred", .traits = COLUMN_DATA_ONLY},
    };
    struct table *table = document_add_table(document, "offload", NULL);
    site_add_columns(table, "Place");
    table_add_columns(table, kinds, COUNT_OF(kinds));
    table_add_column(table, device_column(offload));
    table_add_columns(table, account_columns, COUNT_OF(account_columns));
    table_add_column(table, (struct column){"host_runs", "on host", UNIT_COUNT,
                                            "how often the region ran on the host instead",
                                            .traits = COLUMN_IF_ANY});
    VECTOR_EACH (construct, &offload->constructs) {
        table_add_row(table);
        site_put(table, construct->place.name, &construct->place);
        table_put_format(table, "%s%s", construct->directive,
                         construct->is_nowait && construct->kind != SITE_DEVICE_MEMORY ? " nowait"
                                                                                       : "");
        table_put_text(table, construct->directive);
        table_put_number(table, construct->is_nowait);
        table_put_count(table, construct->device);
        put_account(table, offload, &construct->account);
        table_put_estimate(table, round(construct->account.operations[DEVICE_FALLBACK].count),
                           offload->estimated);
    }
    add_notes(table, offload);
    return table;
}

struct table *report_offload_total(struct document *document, const struct offload *offload)
{
    struct table *table = document_add_table(document, "total", NULL);
    table_add_columns(table, account_columns, COUNT_OF(account_columns));
    table_add_row(table);
    put_account(table, offload, &offload->account);
    return table;
}

static struct table *start_variables(struct document *document, const struct offload *offload)
{
    static const struct column names[] = {
        {"shown_variable", "Variable", .description = "an item of the construct's map clauses",
         .traits = COLUMN_TEXT_ONLY | COLUMN_SHRINKS},
        {"variable", .description = "null if its name is unknown", .traits = COLUMN_DATA_ONLY},
    };
    static const struct column figures[] = {
        {"transfers_to_device", "sends", UNIT_COUNT, "copies from the host", .expendable = 3},
        {"bytes_to_device", "to device", UNIT_BYTES, .description = "their size"},
        {"transfers_from_device", "fetches", UNIT_COUNT, "copies to the host", .expendable = 3},
        {"bytes_from_device", "back", UNIT_BYTES, .description = "their size"},
        {"transfer_s", "time", UNIT_SECONDS, .description = "how long the host waited for them"},
        {"bytes_per_s", "rate", UNIT_BYTE_RATE, "of the copies", "bytes ÷ time", .expendable = 2},
        {"unchanged_bytes", "unchanged", UNIT_BYTES,
         "copies with the same contents as the one before, in either direction",
         .traits = COLUMN_IF_ANY, .expendable = 1},
    };
    struct table *table = document_add_table(document, "variables", NULL);
    table_add_columns(table, names, COUNT_OF(names));
    site_add_columns(table, "in");
    table_add_column(table, device_column(offload));
    table_add_columns(table, figures, COUNT_OF(figures));
    return table;
}

// What a sample called unchanged counts for nothing once a check has found that it misses changes.
static double unchanged_bytes(const struct device_account *account)
{
    struct device_amount repeats = device_repeats_of(account);
    return account->remarks[REMARK_PARTLY_CHANGED].count > 0 && repeats.unproved > 0
               ? NAN
               : repeats.bytes;
}

static void put_variable(struct table *table, const struct offload *offload,
                         const struct offload_construct *construct,
                         const struct offload_variable *variable)
{
    const struct device_account *account = &variable->account;
    const struct device_amount *of = account->operations;
    bool is_item = variable->item != NO_MAP_ITEM;
    table_add_row(table);
    if (*variable->name || !is_item)
        table_put_text(table, is_item                                 ? variable->name
                              : construct->kind == SITE_DEVICE_MEMORY ? "[unmapped memory]"
                                                                      : "[arguments]");
    else
        table_put_format(table, "[item %d]", variable->item + 1);
    table_put_text(table, *variable->name ? variable->name : NULL);
    site_put(table, construct->place.name, &construct->place);
    table_put_count(table, construct->device);
    table_put_estimate(table, round(of[DEVICE_SEND].count), offload->estimated);
    table_put_estimate(table, of[DEVICE_SEND].bytes, offload->estimated);
    table_put_estimate(table, round(of[DEVICE_FETCH].count), offload->estimated);
    table_put_estimate(table, of[DEVICE_FETCH].bytes, offload->estimated);
    table_put_estimate(table, device_transfers_of(account).time_s, offload->estimated);
    table_put_number(table, rate_of(device_transfers_of(account)));
    table_put_estimate(table, is_item ? unchanged_bytes(account) : NAN,
                       offload->estimated || device_repeats_of(account).unproved > 0);
}

struct listed_variable {
    const struct offload_construct *construct;
    const struct offload_variable *variable;
    double time_s;
    size_t position;
};

static int longer_first(const void *left, const void *right)
{
    const struct listed_variable *a = left, *b = right;
    return a->time_s != b->time_s ? ORDER(b->time_s, a->time_s) : ORDER(a->position, b->position);
}

static struct table *variables_of(struct document *document, const struct offload *offload,
                                  const struct offload_construct *constructs, size_t count)
{
    SCOPED(vector_deinit) VECTOR(struct listed_variable) listed = {0};
    for (size_t at = 0; at < count; at++)
        VECTOR_EACH (variable, &constructs[at].variables) {
            struct device_amount transfers = device_transfers_of(&variable->account);
            if (transfers.count > variable->account.operations[DEVICE_EXCHANGE].count)
                VECTOR_PUSH(&listed, (struct listed_variable){&constructs[at], variable,
                                                              transfers.time_s, listed.count});
        }
    VECTOR_SORT(&listed, longer_first);
    struct table *table = start_variables(document, offload);
    VECTOR_EACH (row, &listed)
        put_variable(table, offload, row->construct, row->variable);
    return table;
}

struct table *report_offload_variables(struct document *document, const struct offload *offload)
{
    struct table *table =
        variables_of(document, offload, offload->constructs.items, offload->constructs.count);
    if (device_repeats_of(&offload->account).unproved > 0)
        table_note(table, "Large copies were compared by a sample of their bytes; `ompscope record "
                          "--compare-transfers` compares them all.");
    return table;
}

struct table *report_devices(struct document *document, const struct query *query,
                             const struct offload *offload)
{
    const struct column columns[] = {
        {"device", "Device", UNIT_ID, .description = "its OpenMP number"},
        {"rank", "rank", UNIT_ID, "of the process that used it",
         .traits = query->rank_count > 1 ? 0 : COLUMN_DATA_ONLY},
        {"pid", NULL, UNIT_ID, "of that process", .traits = COLUMN_DATA_ONLY},
        {"peak_bytes", "peak memory", UNIT_BYTES,
         "the most that the runtime had allocated on it at once", .traits = COLUMN_IF_ANY},
    };
    struct table *table = document_add_table(document, "devices", NULL);
    table_add_columns(table, columns, COUNT_OF(columns));
    table_add_columns(table, account_columns, COUNT_OF(account_columns));
    VECTOR_EACH (device, &offload->devices) {
        table_add_row(table);
        table_put_count(table, device->number);
        table_put_count(table, device->rank);
        table_put_count(table, query->profile->processes.items[device->process].pid);
        put_seen(table, offload, &device->account, device->account.peak_bytes);
        put_account(table, offload, &device->account);
    }
    return table;
}

const char *offload_summary_text(struct pool *pool, const struct offload *offload)
{
    const struct device_amount *of = offload->account.operations;
    struct device_amount transfers = device_transfers_of(&offload->account);
    const char *text = "";
    if (offload->devices.count)
        text = pool_format(pool, "%s kernel%s in %s", COUNT_TEXT(round(of[DEVICE_LAUNCH].count)),
                           PLURAL(round(of[DEVICE_LAUNCH].count)),
                           SECONDS_TEXT(of[DEVICE_LAUNCH].time_s));
    if (transfers.count > 0)
        text =
            pool_format(pool, "%s; %s to the device and %s back in %s", text,
                        FIGURE_TEXT(BYTES, of[DEVICE_SEND].bytes),
                        FIGURE_TEXT(BYTES, of[DEVICE_FETCH].bytes), SECONDS_TEXT(transfers.time_s));
    double on_host = round(of[DEVICE_FALLBACK].count);
    if (on_host > 0)
        text = pool_format(pool, "%s%s%s target region%s ran on the host", text, *text ? "; " : "",
                           COUNT_TEXT(on_host), PLURAL(on_host));
    return text;
}

void json_add_offload(json_t *root, struct query *query)
{
    static const char *const of_construct[] = {"name", "function", "file", "line", "device"};
    SCOPED(offload_deinit) struct offload offload;
    offload_init(&offload, query);
    SCOPED(document_deinit) struct document document = {0};
    json_t *array = json_from_rows(report_offload(&document, &offload));
    for (size_t at = 0; at < offload.constructs.count; at++) {
        json_t *variables =
            json_from_rows(variables_of(&document, &offload, &offload.constructs.items[at], 1));
        for (size_t row = 0; row < json_array_size(variables); row++)
            for (size_t key = 0; key < COUNT_OF(of_construct); key++)
                json_object_del(json_array_get(variables, row), of_construct[key]);
        json_object_set_new(json_array_get(array, at), "variables", variables);
    }
    json_object_set_new(root, "offload", array);
    json_object_set_new(root, "devices",
                        json_from_rows(report_devices(&document, query, &offload)));
}
