#include "agent/offload/bookings.h"

#include "protocol/ring.h"

struct arena_device_counters *booking_add(struct booking booking)
{
    static struct arena_device_counters lost;
    struct arena_device_counters *counters =
        variable_counters(booking.variable, booking.device, booking.kind, booking.remark);
    counters = counters ? counters : &lost;
    if (booking.ticks && (!counters->shortest || booking.ticks < counters->shortest))
        counters->shortest = booking.ticks;
    counters->count += booking.count;
    counters->bytes += booking.bytes;
    counters->ticks += booking.ticks;
    return counters;
}

void booking_report_interval(struct agent_thread *self, struct device_memory *memory,
                             struct booking booking, uint64_t from, uint64_t to)
{
    const struct snapshot_grid *grid = &agent.session->snapshots;
    unsigned level = snapshot_level(grid, to);
    if (snapshot_time(grid, level, snapshot_first_from(grid, level, from)) >= to)
        return;
    spin_acquire(&memory->lock);
    struct arena_state_interval interval = {
        .from = from,
        .to = to,
        .cell = agent_ref(
            variable_counters(booking.variable, booking.device, booking.kind, REMARK_NONE)),
        .of_device = true};
    spin_release(&memory->lock);
    ring_write(&agent.arena, &self->shared.intervals, &interval, sizeof interval, NULL, 0);
}
