#include "agent/offload/calls.h"

#include "agent/ledger/transition.h"
#include "agent/offload/allocations.h"
#include "agent/offload/contents.h"

#include <stddef.h>
#include <string.h>

enum {
    LARGE_SEND_BYTES = 1 << 16,
    FETCH_LATENCY_US = 20,
    FASTEST_LINK_BYTES_PER_US = 25000,
};

static void report_own(const struct device_call *call, enum device_operation kind, uint64_t from,
                       uint64_t to)
{
    booking_report_interval(
        call->self, call->memory,
        (struct booking){.variable = call->construct, .device = call->device, .kind = kind}, from,
        to);
}

struct offload_notes *offload_notes_of(struct agent_thread *self)
{
    if (self && !self->ledger.memory.offload)
        self->ledger.memory.offload = agent_allocate(sizeof(struct offload_notes));
    return self ? self->ledger.memory.offload : NULL;
}

static void call_init(struct device_call *call, struct agent_thread *self,
                      struct site_counters *cell, struct arena_mapped_variable *construct)
{
    memset(call, 0, offsetof(struct device_call, transfers));
    call->self = self;
    call->cell = cell;
    call->construct = construct;
    call->device = NO_DEVICE;
}

bool device_call_begin(struct device_call *call, struct agent_thread *self,
                       const struct target_construct *construct)
{
    struct offload_notes *notes = offload_notes_of(self);
    if (!notes)
        return false;
    struct site_counters *cell = cell_of_site(self, construct->kind, construct->site);
    const struct map_caller *caller = construct->items.gcc_kinds ? &notes->caller : NULL;
    call_init(call, self, cell,
              variables_of(self, cell, &construct->items, caller, construct->is_nowait));
    if (!call->construct)
        return false;
    cell->shared.count++;
    call->items = construct->items;
    call->is_nowait = construct->is_nowait;
    call->outer = notes->call;
    notes->call = call;
    return true;
}

static void start_accounting(struct device_call *call, uint64_t now)
{
    call->began = call->accounted_until = now;
    call->host_time = now - call->memory->call_ticks;
}

void device_call_engage(struct device_call *call)
{
    if (call->memory || !(call->memory = device_memory_get()))
        return;
    call->self->shared.position.untimed_state = 0;
    call->before = ledger_enter(call->self, call->cell, STATE_DEVICE);
    start_accounting(call, call->self->shared.position.since);
}

// On a real device, the first call also starts it and loads its code.
static bool starts_device(struct device_call *call)
{
    uint64_t bit = 1ULL << (unsigned)call->device % MOST_DEVICES;
    spin_acquire(&call->memory->lock);
    bool is_first = call->device != NO_DEVICE && !(call->memory->started_devices & bit);
    call->memory->started_devices |= is_first ? bit : 0;
    spin_release(&call->memory->lock);
    return is_first;
}

static void book_setup(struct device_call *call, uint64_t from, uint64_t to)
{
    spin_acquire(&call->memory->lock);
    booking_add((struct booking){call->construct, call->device, DEVICE_SETUP, .ticks = to - from});
    spin_release(&call->memory->lock);
    report_own(call, DEVICE_SETUP, from, to);
}

// Accounts for the time up to `until` in which no operation was under way.
static void account_for_gap(struct device_call *call, uint64_t until)
{
    uint64_t from = LESSER(call->accounted_until, until);
    call->accounted_until = until;
    if (call->has_launch) {
        call->launch_ticks += until - from;
        report_own(call, DEVICE_LAUNCH, from, until);
    } else if (call->transfer_count && call->cell->shared.kind != SITE_TARGET) {
        struct open_transfer *latest = &call->transfers[call->transfer_count - 1];
        latest->ticks += until - from;
        report_own(call, latest->kind, from, until);
    } else if (!call->has_operations && starts_device(call)) {
        book_setup(call, from, until);
    } else {
        call->runtime_ticks += until - from;
    }
}

// The time that this takes is the agent's, and no device's.
static void compare(struct device_call *call, struct open_transfer *transfer)
{
    struct agent_thread *self = call->self;
    struct charge_target before = ledger_enter(self, self->ledger.cell, STATE_OTHER);
    uint64_t began = self->shared.position.since;
    struct transfer_verdict found = contents_compare(
        call->memory, (struct buffer_transfer){transfer->buffer, transfer->kind == DEVICE_FETCH,
                                               transfer->ticks, call->host_time});
    transfer->remark = found.remark;
    transfer->is_unproved = found.is_unproved;
    transfer->unread = found.unread;
    ledger_move(self, before);
    call->compare_ticks += self->shared.position.since - began;
    call->accounted_until += self->shared.position.since - began;
}

static void close_transfers(struct device_call *call, bool have_arrived)
{
    struct open_transfer *end = call->transfers + call->transfer_count;
    for (struct open_transfer *transfer = call->transfers; transfer < end; transfer++) {
        if (transfer->awaits_comparison && have_arrived)
            compare(call, transfer);
        else if (transfer->awaits_comparison)
            contents_forget(call->memory, transfer->buffer);
        spin_acquire(&call->memory->lock);
        struct arena_device_counters *counters = booking_add(
            (struct booking){transfer->variable, transfer->buffer.device, transfer->kind,
                             transfer->remark, 1, transfer->buffer.bytes, transfer->ticks});
        counters->unproved += transfer->is_unproved;
        counters->unread += transfer->unread;
        spin_release(&call->memory->lock);
    }
    call->transfer_count = 0;
}

static void settle(struct device_call *call, enum device_remark remark)
{
    account_for_gap(call, agent_now());
    close_transfers(call, !call->may_end_early);
    struct booking own = {call->construct, call->device, .remark = remark};
    spin_acquire(&call->memory->lock);
    if (call->has_launch)
        booking_add((struct booking){own.variable, own.device, DEVICE_LAUNCH, remark, 1,
                                     .ticks = call->launch_ticks});
    if (call->runtime_ticks)
        booking_add((struct booking){own.variable, own.device, DEVICE_RUNTIME, remark,
                                     .ticks = call->runtime_ticks});
    if (call->compare_ticks)
        booking_add((struct booking){own.variable, own.device, DEVICE_COMPARE,
                                     .ticks = call->compare_ticks});
    call->memory->call_ticks += agent_now() - call->began;
    spin_release(&call->memory->lock);
}

// In a fork child, the call belongs to the parent's ledger.
static bool leave(struct device_call *call)
{
    call->self->ledger.memory.offload->call = call->outer;
    return call->self == agent_thread;
}

static void end_call(struct device_call *call, enum device_remark remark)
{
    if (!leave(call) || !call->memory)
        return;
    // A runtime that has no device does nothing for a construct.
    if (call->device != NO_DEVICE)
        settle(call, remark);
    ledger_move(call->self, call->before);
}

void device_call_end(struct device_call *call)
{
    end_call(call, REMARK_NONE);
}

void device_call_end_unseen(struct device_call *call)
{
    call->has_operations = true;
    call->has_launch = call->cell->shared.kind == SITE_TARGET;
    end_call(call, REMARK_UNSEEN);
}

void device_call_end_on_host(struct device_call *call, enum device_remark reason)
{
    struct device_memory *memory = leave(call) ? device_memory_get() : NULL;
    if (!memory)
        return;
    spin_acquire(&memory->lock);
    booking_add((struct booking){call->construct, NO_DEVICE, DEVICE_FALLBACK, reason, .count = 1});
    spin_release(&memory->lock);
    if (!call->memory)
        return;
    ledger_relabel(call->self, (struct charge_target){call->cell, STATE_OTHER});
    ledger_move(call->self, call->before);
}

static void announce(struct device_memory *memory, struct map_item item,
                     struct arena_mapped_variable *construct, int position)
{
    struct mapped_buffer *buffer =
        buffer_add(memory, (struct buffer_key){item.address, item.bytes, NO_DEVICE});
    buffer->construct = construct;
    buffer->variable = variable_at(construct, position);
}

void device_call_defer(struct device_call *call, const void *body)
{
    struct device_memory *memory = device_memory_get();
    if (!memory)
        return;
    spin_acquire(&memory->lock);
    memory->latest_deferred = call->construct;
    if (body)
        announce(memory, (struct map_item){(uintptr_t)body, 0}, call->construct, NO_MAP_ITEM);
    for (size_t at = 0; at < call->items.count; at++)
        if (map_item_at(&call->items, at).bytes)
            announce(memory, map_item_at(&call->items, at), call->construct, (int)at);
    spin_release(&memory->lock);
}

// NULL unless the memory is an item of the call's, or of a deferred construct's.
static struct arena_mapped_variable *variable_of(struct device_call *call,
                                                 struct device_request done)
{
    int item = map_item_around(&call->items, done.host, done.bytes);
    if (item != NO_MAP_ITEM)
        return variable_at(call->construct, item);
    if (!call->memory->latest_deferred || call->cell->shared.kind == SITE_DEVICE_MEMORY)
        return NULL;
    spin_acquire(&call->memory->lock);
    const struct mapped_buffer *announced =
        buffer_find(call->memory, (struct buffer_key){(uintptr_t)done.host, done.bytes, NO_DEVICE});
    struct arena_mapped_variable *variable = announced ? announced->variable : NULL;
    spin_release(&call->memory->lock);
    return variable;
}

// A launch that returns at once leaves the wait for its kernel to whatever needs the result, and
// that may be the first fetch. So that one counts as a transfer for no more than twice as long as
// sending as many bytes takes. Gives the rest.
static uint64_t wait_hidden_in_fetch(const struct device_memory *memory, size_t bytes,
                                     uint64_t ticks)
{
    enum { KILOBYTE = 1024 };
    uint64_t expected = bytes / FASTEST_LINK_BYTES_PER_US * ledger_scale.microsecond;
    uint64_t sent = memory->send_bytes / KILOBYTE;
    if (sent)
        expected = GREATER(expected, bytes / KILOBYTE * (memory->send_ticks / sent));
    return ticks - LESSER(ticks, 2 * expected + FETCH_LATENCY_US * ledger_scale.microsecond);
}

static void add_transfer(struct device_call *call, struct device_request done, uint64_t from,
                         uint64_t to)
{
    if (done.kind == DEVICE_FETCH && call->kernel_may_run) {
        uint64_t hidden = wait_hidden_in_fetch(call->memory, done.bytes, to - from);
        // A launch that took longer than that has done its own waiting.
        hidden = hidden > call->launch_ticks ? hidden : 0;
        call->kernel_may_run = false;
        call->launch_ticks += hidden;
        report_own(call, DEVICE_LAUNCH, from, from + hidden);
        from += hidden;
    }
    if (done.kind == DEVICE_SEND && done.bytes >= LARGE_SEND_BYTES) {
        spin_acquire(&call->memory->lock);
        call->memory->send_bytes += done.bytes;
        call->memory->send_ticks += to - from;
        spin_release(&call->memory->lock);
    }
    if (call->transfer_count == MOST_OPEN_TRANSFERS)
        close_transfers(call, false);
    struct arena_mapped_variable *variable = variable_of(call, done);
    struct open_transfer *transfer = &call->transfers[call->transfer_count++];
    *transfer = (struct open_transfer){
        .variable = variable ? variable : call->construct,
        .buffer = {variable ? (uintptr_t)done.host : 0, done.bytes, done.device},
        .ticks = to - from,
        .kind = done.kind};
    booking_report_interval(call->self, call->memory,
                            (struct booking){transfer->variable, done.device, .kind = done.kind},
                            from, to);
    if (!variable || (done.kind != DEVICE_SEND && done.kind != DEVICE_FETCH))
        return;
    // LLVM's fetch may still be under way. libgomp's is not, and by the end of the call one of the
    // program's tasks may have run inside it and freed the memory.
    transfer->awaits_comparison = done.kind == DEVICE_FETCH && call->items.llvm_types;
    if (!transfer->awaits_comparison)
        compare(call, transfer);
}

static void add_operation(struct device_call *call, struct device_request done, uint64_t from)
{
    uint64_t to = agent_now();
    done.device = call->device = done.device == NO_DEVICE ? call->device : done.device;
    account_for_gap(call, from);
    call->accounted_until = to;
    call->has_operations = true;
    if (device_operation_is_transfer(done.kind)) {
        add_transfer(call, done, from, to);
        return;
    }
    if (done.kind == DEVICE_LAUNCH) {
        call->has_launch = true;
        call->kernel_may_run = true;
        call->launch_ticks += to - from;
    } else if (done.kind == DEVICE_ALLOCATE && done.handle) {
        allocations_add(call, done, to - from);
    } else if (done.kind == DEVICE_FREE) {
        allocations_free(call, done, to - from);
    }
    report_own(call, done.kind, from, to);
}

// Starting a device does not engage a call, which may still fall back to the host.
static bool stands_alone(const struct device_call *call, enum device_operation kind)
{
    return !call || (kind == DEVICE_SETUP && !call->memory);
}

void device_operation_begin(struct agent_thread *self, enum device_operation kind)
{
    struct device_call *call = device_call_current(self);
    const struct device_memory *memory = self ? device_memory_if_any() : NULL;
    struct offload_notes *notes =
        call || (memory && memory->latest_deferred) ? offload_notes_of(self) : NULL;
    if (!notes)
        return;
    if (stands_alone(call, kind))
        notes->before_operation =
            ledger_enter(self, call ? call->cell : self->ledger.cell, STATE_DEVICE);
    else
        device_call_engage(call);
    notes->operation_began = agent_now();
}

static void end_lone_operation(struct agent_thread *self, const struct device_call *call,
                               struct device_request done, uint64_t from)
{
    struct device_memory *memory = device_memory_get();
    if (!memory)
        return;
    struct device_call lone;
    call_init(&lone, self, self->ledger.cell, call ? call->construct : memory->latest_deferred);
    lone.memory = memory;
    lone.device = done.device;
    start_accounting(&lone, from);
    if (done.kind == DEVICE_SETUP) {
        book_setup(&lone, from, agent_now());
        return;
    }
    add_operation(&lone, done, from);
    settle(&lone, REMARK_NONE);
}

void device_operation_end(struct agent_thread *self, struct device_request operation)
{
    struct offload_notes *notes = self ? self->ledger.memory.offload : NULL;
    uint64_t from = notes ? notes->operation_began : 0;
    if (!from)
        return;
    notes->operation_began = 0;
    if (stands_alone(notes->call, operation.kind)) {
        end_lone_operation(self, notes->call, operation, from);
        ledger_move(self, notes->before_operation);
    } else if (notes->call->memory) {
        add_operation(notes->call, operation, from);
    }
}

void device_kernel_started(struct agent_thread *self, int device, const void *body,
                           const void *task)
{
    struct device_memory *memory = self ? device_memory_if_any() : NULL;
    if (!memory || !memory->latest_deferred)
        return;
    spin_acquire(&memory->lock);
    const struct mapped_buffer *announced =
        buffer_find(memory, (struct buffer_key){(uintptr_t)body, 0, NO_DEVICE});
    struct arena_mapped_variable *construct =
        announced && announced->construct ? announced->construct : memory->latest_deferred;
    booking_add((struct booking){construct, device, DEVICE_LAUNCH, .count = 1});
    held_add(memory, (struct held_object){.handle = task,
                                          .device = NO_DEVICE,
                                          .amount = agent_now(),
                                          .variable = construct,
                                          .buffer.device = device});
    spin_release(&memory->lock);
}

void device_kernel_finished(struct agent_thread *self, const void *task)
{
    struct device_memory *memory = self ? device_memory_if_any() : NULL;
    if (!memory)
        return;
    uint64_t now = agent_now();
    struct held_object kernel;
    struct booking booking = {0};
    spin_acquire(&memory->lock);
    if (held_take(memory, task, NO_DEVICE, &kernel)) {
        booking = (struct booking){kernel.variable, kernel.buffer.device, DEVICE_LAUNCH,
                                   .ticks = now - LESSER(now, kernel.amount)};
        booking_add(booking);
    }
    spin_release(&memory->lock);
    if (booking.variable)
        booking_report_interval(self, memory, booking, kernel.amount, now);
}
