// The tables of rows_ledger.h.
#include "profile/schema/describe.h"
#include "protocol/sites.h"

// clang-format off
#define ROW struct site_row
DESCRIBE(sites, "Constructs, once for each process, level, region around them and calling context.",
    REFERENCE(process, processes, ""),
    ONE_OF(kind, SITE_KIND_COUNT, site_kind),
    REFERENCE(region, sites, "the region around it, itself for a region, or the serial site"),
    RANGE(level, 0, UINT16_MAX, "0 outside any region, 1 in an outermost one"),
    PLAIN(function, "the source function around it"),
    OPTIONAL(file, files, ""),
    SIGNED(line, "the directive's; 0 if unknown"),
    OPTIONAL(location, locations, "the outlined function or the call"),
    PLAIN(label, "the name of an MPI call or a device routine; else empty"),
    ONE_OF(schedule, SCHEDULE_COUNT, schedule),
    SIGNED(chunk_size, "0 if unknown"),
    PLAIN(runtime_schedule, "those two are what schedule(runtime) came to"),
    OPTIONAL(context, stacks, "of a region: the calls that led to it; NULL if it is not split by them"),
    OPTIONAL(same_as, sites, "the same construct's first site, in another context; NULL in that one"),
    PLAIN(estimated, "its work or its wait is a share of a measured total"),
    PLAIN(has_barrier, "threads met at a barrier here; never set if work was not divided by barriers"));
#undef ROW

#define ROW struct ledger_row
// A counter of -1 was not measured.
#define AS_COUNTER(id, name, title, about) \
    RANGE(name, -1, INT64_MAX, about, .keyed_by = &stored_lists[LIST_counter]),
#define AS_STATE(id, name, group, frame, about)                           \
    COLUMN(#name "_s", time_s[STATE_##id], STORED_REAL, 0, 0, NOTHING, about, \
           .keyed_by = &stored_lists[LIST_state]),
DESCRIBE(ledger, "A thread's account for a site. Its states, over all sites, sum to its lifetime.",
    REFERENCE(thread, threads, ""),
    REFERENCE(site, sites, ""),
    RANGE(position, 0, UINT16_MAX, "its number in the team"),
    RANGE(team_size, 0, UINT16_MAX, ""),
    SITE_COUNTERS(AS_COUNTER)
    PLAIN(held_s, "of a lock; overlaps the states"),
    PLAIN(nested_s, "inside regions opened from here; in none of this row's states"),
    PLAIN(absent_s, "of instances, before it began or after it exited; in none of its states"),
    THREAD_STATES(AS_STATE)
    PLAIN(after_exit_s, "the part of absent_s after its exit: not timed, but the region's remainder"));
#undef ROW

#define ROW struct off_cpu_row
DESCRIBE(off_cpu, "The part of a ledger entry spent off a CPU. Sums to the thread's figures.",
    REFERENCE(thread, threads, ""),
    REFERENCE(site, sites, ""),
    ONE_OF(state, STATE_COUNT, state),
    PLAIN(preempted_s, "runnable but waiting for a CPU"),
    PLAIN(blocked_s, "asleep"));
#undef ROW

#define ROW struct region_stats_row
DESCRIBE(region_stats, "The instances of a region that one thread opened with one team size.",
    REFERENCE(site, sites, "the region"),
    REFERENCE(thread, threads, ""),
    REFERENCE(outer, sites, "the region they were opened in, or the serial site"),
    RANGE(team_size, 1, UINT16_MAX, ""),
    SIGNED(instances, "-1 by the sampled method"),
    PLAIN(elapsed_s, "summed over the instances"),
    PLAIN(share_s, "top level only: elapsed, where k overlapping instances weigh 1/k each"),
    PLAIN(shortest_s, ""),
    PLAIN(longest_s, ""),
    PLAIN(span_s, "the longest chains of task work, summed; NULL unless followed"),
    PLAIN(span_work_s, "all the work that those chains were chosen from"));
#undef ROW

#define ROW struct duration_row
DESCRIBE(durations, "Histograms of a region's instances, or of a task construct's bodies.",
    REFERENCE(site, sites, ""),
    PLAIN(from_s, "the bucket's least duration"),
    PLAIN(to_s, "the next bucket's"),
    PLAIN(count, ""),
    PLAIN(total_s, ""));
#undef ROW

#define ROW struct slow_instance_row
DESCRIBE(slow_instances, "The longest instances of each region.",
    REFERENCE(site, sites, ""),
    PLAIN(began_s, "instant"),
    PLAIN(elapsed_s, ""));
#undef ROW

#define ROW struct span_part_row
DESCRIBE(span_parts, "How much of a region's span each construct makes up.",
    REFERENCE(region, sites, ""),
    REFERENCE(site, sites, "a task construct, or the region itself for its own code"),
    PLAIN(span_s, ""));
#undef ROW

#define ROW struct activity_row
DESCRIBE(activity, "How each site's count grew over the run, in order of site and time.",
    REFERENCE(site, sites, ""),
    PLAIN(from_s, "instant"),
    PLAIN(to_s, "instant"),
    PLAIN(count, "of all threads together"));
#undef ROW

#define ROW struct event_count_row
DESCRIBE(event_counts, "Totals of counted events.",
    REFERENCE(event, events, ""),
    REFERENCE(thread, threads, ""),
    REFERENCE(site, sites, "a region or the serial site"),
    PLAIN(count, ""));
#undef ROW

#define ROW struct snapshot_row
DESCRIBE(snapshots, "What a thread was doing at consecutive snapshot instants.",
    REFERENCE(thread, threads, ""),
    RANGE(first, 0, PROFILE_MOST_STEPS - 1, "the number of the first snapshot"),
    RANGE(count, 1, PROFILE_MOST_STEPS, ""),
    REFERENCE(site, sites, ""),
    OPTIONAL(opener, threads, "of its innermost team; if idle, of its last"),
    ONE_OF(state, STATE_COUNT, state),
    RANGE(on_cpu, 0, SNAPSHOT_WHOLE, "the share of the time around these snapshots, in 200ths"),
    RANGE(preempted, 0, SNAPSHOT_WHOLE, "likewise; the rest was blocked"));
// clang-format on
