#include "analysis/offload.h"

#include "analysis/advice/source.h"
#include "base/keyed.h"

#include <string.h>

void device_amount_add(struct device_amount *sum, struct device_amount part)
{
    sum->count += part.count;
    sum->bytes += part.bytes;
    sum->time_s += part.time_s;
    sum->wall_s += part.wall_s;
    sum->unproved += part.unproved;
}

static double least_known(double a, double b)
{
    return a > 0 && b > 0 ? fmin(a, b) : fmax(a, b);
}

void device_account_add(struct device_account *sum, const struct device_account *part)
{
    for (int operation = 0; operation < DEVICE_OPERATION_COUNT; operation++)
        device_amount_add(&sum->operations[operation], part->operations[operation]);
    for (int remark = 0; remark < REMARK_COUNT; remark++)
        device_amount_add(&sum->remarks[remark], part->remarks[remark]);
    sum->unread_wall_s += part->unread_wall_s;
    sum->shortest_launch_s = least_known(sum->shortest_launch_s, part->shortest_launch_s);
    sum->peak_bytes = fmax(sum->peak_bytes, part->peak_bytes);
    sum->is_unseen |= part->is_unseen;
}

struct device_amount device_transfers_of(const struct device_account *account)
{
    struct device_amount sum = account->operations[DEVICE_SEND];
    device_amount_add(&sum, account->operations[DEVICE_FETCH]);
    device_amount_add(&sum, account->operations[DEVICE_EXCHANGE]);
    return sum;
}

struct device_amount device_repeats_of(const struct device_account *account)
{
    struct device_amount sum = account->remarks[REMARK_SENT_AGAIN];
    device_amount_add(&sum, account->remarks[REMARK_ROUND_TRIP]);
    device_amount_add(&sum, account->remarks[REMARK_FETCHED_UNCHANGED]);
    return sum;
}

double device_time_of(const struct device_account *account)
{
    double sum_s = 0;
    for (int operation = 0; operation < DEVICE_OPERATION_COUNT; operation++)
        sum_s += operation == DEVICE_COMPARE ? 0 : account->operations[operation].time_s;
    return sum_s;
}

// What turns the counters of one site into figures.
struct site_factors {
    double share;     // That passes the filters on time and stacks.
    double wall;      // Of its threads' time, the share that is not side by side.
    double preempted; // The share of its time that was the machine's doing.
    // The rest serves to work those out.
    const struct account *whole;
    double time_s, busy_s;
    int threads, devices;
};

// A construct that ran on the host has no time on a device, but it has a count.
static double share_kept(const struct account *kept, const struct account *whole)
{
    double share = whole->time_s[STATE_DEVICE] > 0
                       ? kept->time_s[STATE_DEVICE] / whole->time_s[STATE_DEVICE]
                       : kept->count / whole->count;
    return share > 0 ? share : 0;
}

static void read_facts(struct site_factors *sites, struct query *query)
{
    SCOPED(vector_deinit) group_list kept = {0}, whole = {0};
    GROUP_FACTS(query_facts(query), &kept, {DIMENSION_SITE, NULL});
    GROUP_FACTS(&query_whole_facts(query)->rows, &whole, {DIMENSION_SITE, NULL});
    VECTOR_EACH (group, &whole) {
        const struct account *account = &group->account;
        struct site_factors *site = &sites[group->keys[0]];
        site->whole = account;
        if (account->time_s[STATE_DEVICE] > 0)
            site->preempted =
                fmin(account->preempted_s[STATE_DEVICE] / account->time_s[STATE_DEVICE], 1);
    }
    VECTOR_EACH (group, &kept)
        sites[group->keys[0]].share = share_kept(&group->account, sites[group->keys[0]].whole);
}

// Threads that offload at the same time do not each add to the run. The devices' tracks show how
// much they overlapped.
static void find_overlaps(struct site_factors *sites, const struct profile *profile)
{
    SCOPED(index_deinit) struct index seen = {0};
    VECTOR_EACH (row, &profile->device_operations) {
        struct site_factors *site = &sites[row->site];
        bool added;
        index_add(&seen, KEY(row->site, row->thread), &added);
        site->threads += added;
        index_add(&seen, KEY(row->site, row->device, 0), &added);
        site->devices += added && row->device != NO_DEVICE;
        site->time_s += device_operation_is_activity(row->operation) ? row->time_s : 0;
    }
    VECTOR_EACH (row, &profile->device_activity)
        sites[row->site].busy_s += row->to_s - row->from_s;
    for (struct site_factors *site = sites; site < sites + profile->sites.count; site++)
        site->wall = site->threads <= 1 || !(site->time_s > 0)
                         ? 1
                         : fmin(fmax(site->busy_s / GREATER(site->devices, 1) / site->time_s,
                                     1.0 / site->threads),
                                1);
}

static struct device_account account_of_row(const struct device_operation_row *row, double share,
                                            double wall)
{
    struct device_amount amount = {(double)row->count * share, (double)row->bytes * share,
                                   row->time_s * share, row->time_s * share * wall,
                                   (double)row->unproved * share};
    struct device_account account = {.unread_wall_s = row->unread_s * share * wall,
                                     .shortest_launch_s =
                                         row->operation == DEVICE_LAUNCH ? row->shortest_s : 0,
                                     .peak_bytes = (double)row->peak_bytes,
                                     .is_unseen = row->remark == REMARK_UNSEEN};
    account.operations[row->operation] = amount;
    if (row->operation == DEVICE_FREE)
        amount.count = amount.bytes = 0;
    account.remarks[row->remark] = amount;
    return account;
}

static const char *directive_of(struct source_files *files, const struct site_row *site)
{
    const struct directive *directive = source_directive(files, site->file, site->line);
    switch (site->kind) {
    case SITE_TARGET_DATA:
        return directive_has(directive, "enter")  ? "target enter data"
               : directive_has(directive, "exit") ? "target exit data"
                                                  : "target data";
    case SITE_TARGET_UPDATE:
        return "target update";
    case SITE_DEVICE_MEMORY:
        return site->label;
    default:
        return "target";
    }
}

struct offload_builder {
    struct offload *offload;
    struct query *query;
    struct source_files files;
    struct index constructs, devices;
};

static struct offload_construct *construct_of_row(struct offload_builder *builder,
                                                  const struct device_operation_row *row)
{
    struct query *query = builder->query;
    const struct site_row *site = &query->profile->sites.items[row->site];
    struct offload_construct *construct =
        UPSERT(&builder->constructs, &builder->offload->constructs,
               KEY(query_places(query)[row->site], row->device));
    if (!construct->directive)
        *construct = (struct offload_construct){
            row->site, source_location_of_site(query->profile, &query->pool, row->site), site->kind,
            directive_of(&builder->files, site), .device = row->device};
    construct->is_nowait |= row->is_nowait;
    return construct;
}

static struct offload_variable *variable_of_row(struct offload_construct *construct,
                                                const struct device_operation_row *row)
{
    VECTOR_EACH (variable, &construct->variables)
        if (*row->variable ? strcmp(variable->name, row->variable) == 0
                           : !*variable->name && variable->item == row->item)
            return variable;
    struct offload_variable *variable = VECTOR_ADD(&construct->variables);
    *variable = (struct offload_variable){row->variable, row->section, .item = row->item};
    return variable;
}

static void add_row(struct offload_builder *builder, const struct device_operation_row *row,
                    const struct site_factors *factors)
{
    struct query *query = builder->query;
    row_id process = query->profile->sites.items[row->site].process;
    const struct process_role *role = query_role(query, process);
    struct device_account account =
        account_of_row(row, query->estimated ? factors->share : 1,
                       factors->wall * (1 - factors->preempted) *
                           (role->is_main ? role->weight : 1) / GREATER(query->rank_count, 1));
    struct offload_construct *construct = construct_of_row(builder, row);
    device_account_add(&construct->account, &account);
    device_account_add(&variable_of_row(construct, row)->account, &account);
    device_account_add(&builder->offload->account, &account);
    if (row->device == NO_DEVICE)
        return;
    struct offload_device *device =
        UPSERT(&builder->devices, &builder->offload->devices, KEY(process, row->device));
    device->process = process;
    device->rank = query_rank_of(query, process);
    device->number = row->device;
    device_account_add(&device->account, &account);
}

static int longer_construct_first(const void *left, const void *right)
{
    const struct offload_construct *a = left, *b = right;
    int order = ORDER(device_time_of(&b->account), device_time_of(&a->account));
    order = order ? order : ORDER(a->place.line, b->place.line);
    order = order ? order : ORDER(a->site, b->site);
    return order ? order : ORDER(a->device, b->device);
}

static int longer_variable_first(const void *left, const void *right)
{
    const struct offload_variable *a = left, *b = right;
    int order =
        ORDER(device_transfers_of(&b->account).time_s, device_transfers_of(&a->account).time_s);
    return order ? order : ORDER(a->item, b->item);
}

static int by_process_and_number(const void *left, const void *right)
{
    const struct offload_device *a = left, *b = right;
    return a->process != b->process ? ORDER(a->process, b->process) : ORDER(a->number, b->number);
}

void offload_init(struct offload *offload, struct query *query)
{
    const struct profile *profile = query->profile;
    *offload = (struct offload){.estimated = query->estimated};
    if (!profile->device_operations.count)
        return;
    SCOPED(free_pointer)
    struct site_factors *sites = memory_zeroed(profile->sites.count, sizeof *sites);
    read_facts(sites, query);
    find_overlaps(sites, profile);
    struct offload_builder builder = {offload, query, .files.profile = profile};
    VECTOR_EACH (row, &profile->device_operations)
        if (filter_keeps(query->filter, row->thread, row->site, STATE_DEVICE) &&
            (!query->estimated || sites[row->site].share > 0))
            add_row(&builder, row, &sites[row->site]);
    source_files_deinit(&builder.files);
    index_deinit(&builder.constructs);
    index_deinit(&builder.devices);
    VECTOR_SORT(&offload->constructs, longer_construct_first);
    VECTOR_EACH (construct, &offload->constructs)
        VECTOR_SORT(&construct->variables, longer_variable_first);
    VECTOR_SORT(&offload->devices, by_process_and_number);
}

void offload_deinit(struct offload *offload)
{
    VECTOR_EACH (construct, &offload->constructs)
        vector_deinit(&construct->variables);
    vector_deinit(&offload->constructs);
    vector_deinit(&offload->devices);
}
