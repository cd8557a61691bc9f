#include "profile/sql/views.h"

#include "profile/work_parts.h"

// clang-format off
#define WORD(list, number) \
    "(SELECT name FROM raw_names WHERE list = '" list "' AND number = " number ")"
#define PATH(file) "(SELECT path FROM raw_files WHERE id = " file ")"
#define RANK(run) "(SELECT nullif(rank, -1) FROM raw_runs WHERE id = " run ")"
#define OF_PROCESS(process) "JOIN raw_processes p ON p.id = " process
#define OF_THREAD(thread) "JOIN raw_threads t ON t.id = " thread " " OF_PROCESS("t.process")
#define THREAD "t.id AS thread_id, " RANK("p.run") " AS rank, p.pid, t.tid"

// Only `region_callers` tells calling contexts apart. Elsewhere the first site of a construct stands
// for all of its sites, and their figures are summed.
#define FIRST_SITE(site) "(SELECT coalesce(same_as, id) FROM raw_sites WHERE id = " site ")"
#define REGION_OF(site) FIRST_SITE("(SELECT region FROM raw_sites z WHERE z.id = " site ")")
#define SITE_IDS(site) FIRST_SITE(site) " AS site_id, " REGION_OF(site) " AS region_id"
#define SITE SITE_IDS("s.id") ", " RANK("p.run") " AS rank, p.pid, s.function, " \
    PATH("s.file") " AS file, nullif(s.line, 0) AS line"
#define LEDGER_OF_KINDS(kinds) "FROM raw_sites c JOIN raw_ledger l ON l.site = c.id" \
    " JOIN raw_sites s ON s.id = coalesce(c.same_as, c.id) " OF_PROCESS("s.process") \
    " WHERE " WORD("site_kind", "c.kind") " IN (" kinds ") GROUP BY s.id"

// These sum over the ledger rows `l` of a group.
#define TIME(state) \
    "total((SELECT value FROM raw_ledger_by_state WHERE id = l.id AND state = '" state "'))"
#define COUNTER(name) "sum(nullif(coalesce(" \
    "(SELECT value FROM raw_ledger_by_counter WHERE id = l.id AND counter = '" name "'), 0), -1))"
#define AS_TIME(id, name, ...) ", " TIME(#name) " AS " #name "_s"
#define AS_COUNTER(id, name, ...) ", " COUNTER(#name) " AS " #name

// These sum over the rows of `device_operations` in a group.
#define OF_OPERATION(column, operations) \
    "sum(CASE WHEN operation IN (" operations ") THEN " column " ELSE 0 END)"
#define IF_SEEN(column, operations) \
    "CASE WHEN NOT max(remark IS 'unseen') THEN " OF_OPERATION(column, operations) " END"

// One row `o` for each region site and team size. Its gain is the elapsed time less the work of the
// mean thread.
#define TEAMS \
    "(SELECT site, team_size, sum(nullif(instances, -1)) AS instances, total(elapsed_s) AS elapsed_s," \
    "  sum(span_s) AS span_s FROM raw_region_stats GROUP BY site, team_size) o" \
    " LEFT JOIN (SELECT region, team_size, " TIME("work") " + " TIME("mpi") " + " TIME("device") \
    "  + total(nested_s) AS work_s" \
    "  FROM raw_ledger l JOIN raw_sites i ON i.id = l.site GROUP BY region, team_size) w" \
    " ON w.region = o.site AND w.team_size = o.team_size"
#define TEAM_TOTALS \
    "sum(o.instances) AS instances, max(o.team_size) AS team_size, total(o.elapsed_s) AS elapsed_s," \
    " total(max(o.elapsed_s - coalesce(w.work_s, 0) / o.team_size, 0.0)) AS potential_gain_s," \
    " sum(o.span_s) AS span_s"

struct sql_view {
    const char *name, *query;
};

// A profile stores these, and SQLite refuses a file with any view that it cannot parse. So they keep
// to the SQL of version 3.26, which RHEL 8 has, and do without its window functions, which can crash it.
static const struct sql_view views[] = {
    {"runs",
     "SELECT id AS run_id, nullif(rank, -1) AS rank, command, host, job, started_at, elapsed_s,"
     " nullif(exit_status, -1) AS exit_status, complete, rate_hz, allowed_cpus, quota_cpus FROM raw_runs"},
    {"facts",
     "SELECT f.run AS run_id, " WORD("fact_kind", "f.kind") " AS kind, f.name, f.value FROM raw_facts f"},
    {"warnings",
     "SELECT run AS run_id, process AS process_id, code, message FROM raw_warnings"},
    {"processes",
     "SELECT p.id AS process_id, p.run AS run_id, p.parent AS parent_id, " RANK("p.run") " AS rank,"
     " pid, command, executable, runtime, " WORD("method", "p.method") " AS method, began_s, ended_s,"
     " complete FROM raw_processes p"},
    {"modules",
     "SELECT m.name AS module, m.path, nullif(m.build_id, '') AS build_id,"
     " " WORD("module_kind", "m.kind") " AS kind, nullif(m.producer, '') AS producer, m.has_symbols,"
     " m.has_lines FROM raw_modules m"},
    {"tracks",
     "SELECT " THREAD ", p.id AS process_id, 'thread' AS kind, t.name, t.began_s, t.ended_s"
     " FROM raw_threads t " OF_PROCESS("t.process")
     " UNION ALL SELECT NULL, rank, pid, NULL, process_id, 'device', 'device ' || device, min(from_s),"
     " max(to_s) FROM device_timeline GROUP BY process_id, device"},
    {"threads",
     "SELECT " THREAD ", p.id AS process_id, t.name, t.in_team, t.began_s,"
     " t.ended_s - t.began_s - t.vacant_s AS lifetime_s, t.cpu_s, t.kernel_s, t.preempted_s,"
     " max(t.ended_s - t.began_s - t.vacant_s - t.cpu_s - t.preempted_s, 0.0) AS blocked_s, t.affinity,"
     " t.unbooked_s" THREAD_STATES(AS_TIME) ", t.earlier_threads + 1 AS threads"
     " FROM raw_threads t " OF_PROCESS("t.process")
     " LEFT JOIN raw_ledger l ON l.thread = t.id GROUP BY t.id"},
    {"sites",
     "SELECT " SITE ", " WORD("site_kind", "s.kind") " AS kind, s.level, nullif(s.label, '') AS label,"
     " nullif(" WORD("schedule", "s.schedule") ", '') AS schedule, nullif(s.chunk_size, 0) AS chunk_size,"
     " s.runtime_schedule OR " WORD("schedule", "s.schedule") " = 'runtime' AS runtime_schedule,"
     " EXISTS (SELECT 1 FROM raw_sites c WHERE c.estimated AND s.id IN (c.id, c.same_as)) AS estimated"
     " FROM raw_sites s " OF_PROCESS("s.process") " WHERE s.same_as IS NULL"},
    {"regions",
     "SELECT " SITE ", s.level, " TEAM_TOTALS " FROM " TEAMS " JOIN raw_sites c ON c.id = o.site"
     " JOIN raw_sites s ON s.id = coalesce(c.same_as, c.id) " OF_PROCESS("s.process") " GROUP BY s.id"},
    {"region_callers",
     "SELECT " SITE ", s.level, s.context AS stack_id, k.function AS caller, k.file AS caller_file,"
     " k.line AS caller_line, " TEAM_TOTALS " FROM " TEAMS " JOIN raw_sites s ON s.id = o.site "
     OF_PROCESS("s.process") " LEFT JOIN stacks k ON k.stack_id = s.context GROUP BY s.id"},
    {"ledger",
     "SELECT " THREAD ", " SITE_IDS("l.site") ", l.position, l.team_size" SITE_COUNTERS(AS_COUNTER)
     ", sum(l.held_s) AS hold_s, sum(l.nested_s) AS nested_s, sum(l.absent_s) AS unborn_s,"
     " sum(l.after_exit_s) AS departed_s" THREAD_STATES(AS_TIME) " FROM raw_ledger l "
     OF_THREAD("l.thread") " GROUP BY l.thread, site_id, l.position, l.team_size"},
    {"off_cpu",
     "SELECT " THREAD ", " FIRST_SITE("o.site") " AS site_id, " WORD("state", "o.state") " AS state,"
     " sum(o.preempted_s) AS preempted_s, sum(o.blocked_s) AS blocked_s FROM raw_off_cpu o "
     OF_THREAD("o.thread") " GROUP BY o.thread, site_id, o.state"},
    {"locks",
     "SELECT " SITE ", " WORD("site_kind", "s.kind") " AS kind, " COUNTER("count") " AS acquisitions,"
     " " TIME("lock") " AS wait_s, sum(l.held_s) AS hold_s "
     LEDGER_OF_KINDS("'critical', 'lock', 'nest_lock', 'ordered', 'mutex', 'rwlock', 'spin_lock',"
                     " 'semaphore', 'condition', 'thread_barrier', 'futex'")},
    {"tasks",
     "SELECT " SITE ", " COUNTER("count") " AS count, " TIME("work") " AS work_s,"
     " " TIME("tasking") " AS tasking_s " LEDGER_OF_KINDS("'task'")},
    {"activity",
     "SELECT " SITE_IDS("a.site") ", a.from_s, a.to_s, a.count FROM raw_activity a"},
    {"durations",
     "SELECT " FIRST_SITE("d.site") " AS site_id, from_s, to_s, sum(count) AS count,"
     " sum(total_s) AS total_s FROM raw_durations d GROUP BY site_id, from_s, to_s"},
    {"phases",
     "SELECT process AS process_id, name, paused, from_s, to_s FROM raw_phases"},
    {"event_counts",
     "SELECT " THREAD ", " FIRST_SITE("c.site") " AS region_id, e.name AS event, sum(c.count) AS count"
     " FROM raw_event_counts c JOIN raw_events e ON e.id = c.event " OF_THREAD("c.thread")
     " GROUP BY c.thread, region_id, c.event"},
    {"stacks",
     "SELECT k.id AS stack_id, k.caller AS caller_id, n.name AS function, m.name AS module,"
     " " PATH("f.file") " AS file, nullif(f.line, 0) AS line, a.address, n.in_runtime"
     " FROM raw_stacks k JOIN raw_locations a ON a.id = k.location JOIN raw_frames f ON f.id = a.frame"
     " JOIN raw_functions n ON n.id = f.function LEFT JOIN raw_modules m ON m.id = a.module"},
    {"frames",
     "WITH RECURSIVE walk(stack_id, depth, node, frame) AS ("
     "  SELECT k.id, 0, k.id, a.frame FROM raw_stacks k JOIN raw_locations a ON a.id = k.location"
     "   WHERE k.id IN (SELECT stack FROM raw_samples UNION ALL SELECT context FROM raw_sites)"
     "  UNION ALL SELECT w.stack_id, w.depth + 1, k.id, coalesce(f.inlined_into, a.frame)"
     "   FROM walk w JOIN raw_frames f ON f.id = w.frame JOIN raw_stacks k ON k.id = CASE"
     "    WHEN f.inlined_into IS NULL THEN (SELECT caller FROM raw_stacks WHERE id = w.node) ELSE w.node END"
     "   JOIN raw_locations a ON a.id = k.location)"
     " SELECT w.stack_id, w.depth, n.name AS function, m.name AS module, " PATH("f.file") " AS file,"
     " nullif(f.line, 0) AS line, f.inlined_into IS NOT NULL AS inlined, n.in_runtime"
     " FROM walk w JOIN raw_frames f ON f.id = w.frame JOIN raw_functions n ON n.id = f.function"
     " LEFT JOIN raw_modules m ON m.id = n.module"},
    {"samples",
     "SELECT " THREAD ", x.stack AS stack_id, k.function, k.module, k.file, k.line,"
     " " WORD("sample_kind", "x.kind") " AS kind, " WORD("state", "x.state") " AS state,"
     " " SITE_IDS("x.site") ", x.bucket * r.bucket_s AS from_s,"
     " (x.bucket + 1) * r.bucket_s AS to_s, x.count,"
     " CASE WHEN x.event IS NULL THEN x.weight END AS seconds, e.name AS event,"
     " CASE WHEN x.event IS NOT NULL THEN x.weight END AS occurrences, x.idle_blame_s, x.lock_blame_s,"
     " x.complete, x.labels AS labels_id FROM raw_samples x " OF_THREAD("x.thread")
     " JOIN raw_runs r ON r.id = p.run JOIN stacks k ON k.stack_id = x.stack"
     " LEFT JOIN raw_events e ON e.id = x.event"},
    {"labels",
     "WITH RECURSIVE walk(labels_id, member) AS (SELECT id, id FROM raw_labels"
     "  UNION ALL SELECT w.labels_id, b.next FROM walk w JOIN raw_labels b ON b.id = w.member)"
     " SELECT w.labels_id, b.key, b.value FROM walk w JOIN raw_labels b ON b.id = w.member"},
    {"work_parts",
     "WITH sampled AS (SELECT x.thread, x.site, s.region, k.name = 'blocked' AS asleep,"
     "  coalesce(b.value, CASE k.name WHEN 'user' THEN 'computing' ELSE k.name END) AS part,"
     "  total(x.weight) AS weight FROM raw_samples x JOIN raw_sites s ON s.id = x.site"
     "  JOIN raw_names k ON k.list = 'sample_kind' AND k.number = x.kind"
     "  LEFT JOIN labels b ON b.labels_id = x.labels AND b.key = '" LABEL_WORK_PART "'"
     "  WHERE x.event IS NULL AND x.weight > 0 AND " WORD("state", "x.state") " = 'work'"
     "  GROUP BY x.thread, x.site, asleep, part),"
     " own AS (SELECT x.*, weight / whole AS share FROM sampled x JOIN (SELECT thread, site, asleep,"
     "  total(weight) AS whole FROM sampled GROUP BY thread, site, asleep) USING (thread, site, asleep)),"
     " pooled AS (SELECT region, asleep, part, total(weight) / whole AS share FROM sampled"
     "  JOIN (SELECT region, asleep, total(weight) AS whole FROM sampled GROUP BY region, asleep)"
     "  USING (region, asleep) GROUP BY region, asleep, part),"
     " work AS (SELECT l.thread, l.site, " TIME("work") " AS work_s FROM raw_ledger l"
     "  GROUP BY l.thread, l.site HAVING work_s > 0),"
     " entries AS (SELECT w.*, total(o.blocked_s) * w.work_s /"
     "  max(w.work_s, total(o.blocked_s + o.preempted_s)) AS blocked_s FROM work w"
     "  LEFT JOIN raw_off_cpu o ON o.thread = w.thread AND o.site = w.site"
     "   AND " WORD("state", "o.state") " = 'work' GROUP BY w.thread, w.site),"
     " halves AS (SELECT thread, site, 0 AS asleep, work_s - blocked_s AS half_s FROM entries"
     "  UNION ALL SELECT thread, site, 1, blocked_s FROM entries)"
     " SELECT " THREAD ", " SITE_IDS("h.site") ","
     " coalesce(o.part, r.part, CASE WHEN h.asleep THEN 'blocked' ELSE 'computing' END) AS work_part,"
     " total(h.half_s * coalesce(o.share, r.share, 1)) AS time_s FROM halves h"
     " JOIN raw_sites s ON s.id = h.site"
     " LEFT JOIN own o ON o.thread = h.thread AND o.site = h.site AND o.asleep = h.asleep"
     " LEFT JOIN pooled r ON o.part IS NULL AND r.region = s.region AND r.asleep = h.asleep "
     OF_THREAD("h.thread") " WHERE h.half_s > 0 GROUP BY h.thread, site_id, work_part"},
    {"loops",
     "SELECT o.id AS loop_id, o.outer AS outer_id, " SITE_IDS("o.site") ", " RANK("p.run") " AS rank,"
     " p.pid, n.name AS function, " PATH("o.file") " AS file, nullif(o.line, 0) AS line,"
     " nullif(o.last_line, 0) AS last_line, o.samples, o.self_s, o.total_s,"
     " CASE WHEN o.is_decoded THEN o.vector_bits END AS vector_bits, o.trips, o.iteration_s,"
     " o.bytes_per_s AS thread_bytes_per_s, o.flops_per_s AS thread_flops_per_s,"
     " o.footprint_bytes AS thread_footprint_bytes, o.instructions, o.divides, o.subnormal_s,"
     " nullif(o.callee, '') AS callee, " WORD("dependence", "o.dependence") " AS dependence"
     " FROM raw_loops o JOIN raw_functions n ON n.id = o.function JOIN raw_sites s ON s.id = o.site "
     OF_PROCESS("s.process")},
    {"loop_accesses",
     "SELECT x.loop AS loop_id, nullif(x.variable, '') AS variable, " PATH("f.file") " AS file,"
     " nullif(f.line, 0) AS line, x.reads, x.writes, " WORD("access_pattern", "x.pattern") " AS pattern,"
     " x.stride_bytes, x.outer_stride_bytes, x.follows_s FROM raw_loop_accesses x"
     " JOIN raw_locations a ON a.id = x.location JOIN raw_frames f ON f.id = a.frame"},
    {"sharing",
     "SELECT d.id AS sharing_id, " REGION_OF("d.region") " AS region_id,"
     " nullif(d.variable, '') AS variable,"
     " CASE WHEN d.is_true THEN 'true' ELSE 'false' END AS kind, d.lines,"
     " (SELECT total(time_s) FROM raw_shared_accesses WHERE data = d.id) AS time_s"
     " FROM raw_shared_data d"},
    {"sharing_accesses",
     "SELECT x.data AS sharing_id, " THREAD ", nullif(x.variable, '') AS variable, x.offset, x.size,"
     " x.writes, x.is_atomic AS atomic, " PATH("f.file") " AS file, nullif(f.line, 0) AS line,"
     " x.samples, x.time_s FROM raw_shared_accesses x JOIN raw_locations a ON a.id = x.location"
     " JOIN raw_frames f ON f.id = a.frame " OF_THREAD("x.thread")},
    {"device_operations",
     "SELECT " SITE ", " WORD("site_kind", "s.kind") " AS kind, x.thread AS thread_id,"
     " nullif(x.device, -1) AS device, " WORD("device_operation", "x.operation") " AS operation,"
     " nullif(x.variable, '') AS variable, nullif(" WORD("device_remark", "x.remark") ", '') AS remark,"
     " x.is_nowait AS nowait, x.count, x.bytes, x.time_s, x.unproved, x.peak_bytes"
     " FROM raw_device_operations x JOIN raw_sites s ON s.id = " FIRST_SITE("x.site") " "
     OF_PROCESS("s.process")},
    {"offload",
     "SELECT site_id, region_id, rank, pid, function, file, line, kind, device, nowait,"
     " " OF_OPERATION("count", "'launch'") " AS launches,"
     " " OF_OPERATION("time_s", "'launch'") " AS kernel_s,"
     " " IF_SEEN("time_s", "'to_device', 'from_device', 'between_devices'") " AS transfer_s,"
     " " IF_SEEN("bytes", "'to_device'") " AS bytes_to_device,"
     " " IF_SEEN("bytes", "'from_device'") " AS bytes_from_device,"
     " " IF_SEEN("count", "'allocate'") " AS allocations,"
     " " OF_OPERATION("count", "'on_host'") " AS host_runs"
     " FROM device_operations GROUP BY site_id, device"},
    {"device_timeline",
     "SELECT " SITE_IDS("a.site") ", " RANK("p.run") " AS rank, p.pid, p.id AS process_id, a.device,"
     " " WORD("device_operation", "a.operation") " AS operation, a.from_s, a.to_s"
     " FROM raw_device_activity a JOIN raw_sites s ON s.id = a.site " OF_PROCESS("s.process")},
    {"roofs",
     "SELECT r.run AS run_id, " WORD("roof_kind", "r.kind") " AS roof, r.threads, r.vector_bits,"
     " r.capacity_bytes, r.per_s FROM raw_roofs r"},
    {"timeline",
     "SELECT " THREAD ", b.first * r.snapshot_s AS from_s, (b.first + b.count) * r.snapshot_s AS to_s,"
     " " SITE_IDS("b.site") ", " WORD("state", "b.state") " AS state,"
     " b.on_cpu / 200.0 AS on_cpu, b.preempted / 200.0 AS preempted"
     " FROM raw_snapshots b " OF_THREAD("b.thread") " JOIN raw_runs r ON r.id = p.run"},
};
// clang-format on

_Static_assert(SNAPSHOT_WHOLE == 200, "the timeline divides by it");

struct error *sql_create_views(sqlite3 *database, const char *schema)
{
    for (size_t at = 0; at < COUNT_OF(views); at++)
        TRY(database_execute(database, "CREATE VIEW %s.%s AS %s", schema, views[at].name,
                             views[at].query));
    return NULL;
}
