// What target constructs did with devices, under a filter: by construct, by variable and by device.
//
// A construct is one line of source on one device, over all threads, regions and ranks. Times are
// the host's view, summed over threads. The counters know neither when nor in which code they grew,
// so under a range of time or a filter on stacks they are scaled as their site's time is.
#pragma once

#include "protocol/sites.h"
#include "query/places.h"
#include "query/query.h"

struct device_amount {
    double count, bytes, time_s;
    double wall_s;   // What that time adds to the run of a mean rank, without preemption.
    double unproved; // How many got their remark from a sample of their bytes alone.
};

struct device_account {
    struct device_amount operations[DEVICE_OPERATION_COUNT];
    struct device_amount remarks[REMARK_COUNT]; // The same, by remark. Frees have no count here.
    double unread_wall_s;                       // See device_operation_row.
    double shortest_launch_s;                   // 0 if there was none.
    double peak_bytes;
    bool is_unseen; // The runtime told of no transfers or allocations.
};

// One item of a construct's map clauses, or with NO_MAP_ITEM all that belongs to none.
struct offload_variable {
    const char *name, *section; // "" if unknown.
    int32_t item;
    struct device_account account;
};

struct offload_construct {
    row_id site; // The first of those that share its line.
    struct source_location place;
    enum site_kind kind;
    const char *directive; // Such as "target enter data" or "omp_target_memcpy".
    int32_t device;        // NO_DEVICE where it ran on the host.
    bool is_nowait;
    struct device_account account;
    VECTOR(struct offload_variable) variables; // Most time first.
};

struct offload_device {
    row_id process;
    int32_t rank, number;
    struct device_account account;
};

struct offload {
    VECTOR(struct offload_construct) constructs; // Most time first.
    VECTOR(struct offload_device) devices;       // By process and number.
    struct device_account account;               // Of them all.
    bool estimated;
};

// The result borrows from the query.
void offload_init(struct offload *offload, struct query *query);
void offload_deinit(struct offload *offload); // Suits SCOPED.

void device_amount_add(struct device_amount *sum, struct device_amount part);
void device_account_add(struct device_account *sum, const struct device_account *part);
// In all three directions.
struct device_amount device_transfers_of(const struct device_account *account);
// Those with the same contents as the one before.
struct device_amount device_repeats_of(const struct device_account *account);
// All but the agent's own time.
double device_time_of(const struct device_account *account);
