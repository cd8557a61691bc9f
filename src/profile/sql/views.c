#include "profile/sql/views.h"

#include "profile/profile.h"

// clang-format off
#define WORD(list, number) \
    "(SELECT name FROM raw_names WHERE list = '" list "' AND number = " number ")"
#define PATH(file) "(SELECT path FROM raw_files WHERE id = " file ")"
#define RANK(run) "(SELECT nullif(rank, -1) FROM raw_runs WHERE id = " run ")"
#define OF_PROCESS(process) "JOIN raw_processes p ON p.id = " process
#define OF_THREAD(thread) "JOIN raw_threads t ON t.id = " thread " " OF_PROCESS("t.process")
#define THREAD "t.id AS thread_id, " RANK("p.run") " AS rank, p.pid, t.tid"
#define SITE "s.id AS site_id, s.region AS region_id, " RANK("p.run") " AS rank, p.pid, s.function, " \
    PATH("s.file") " AS file, nullif(s.line, 0) AS line"
#define ROWS_OF(kinds) "FROM raw_sites s " OF_PROCESS("s.process") \
    " JOIN raw_ledger l ON l.site = s.id WHERE " WORD("site_kind", "s.kind") " IN (" kinds ") GROUP BY s.id"
#define AS_COLUMN(id, name, ...) ", l." #name "_s"
#define AS_SUM(id, name, ...) ", total(l." #name "_s) AS " #name "_s"

struct sql_view {
    const char *name, *query;
};

static const struct sql_view ledger_views[] = {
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
    {"threads",
     "SELECT " THREAD ", p.id AS process_id, t.name, t.in_team, t.began_s,"
     " t.ended_s - t.began_s AS lifetime_s, t.cpu_s, t.kernel_s, t.preempted_s,"
     " max(t.ended_s - t.began_s - t.cpu_s - t.preempted_s, 0.0) AS blocked_s, t.affinity,"
     " t.unbooked_s"
     THREAD_STATES(AS_SUM) " FROM raw_threads t " OF_PROCESS("t.process")
     " LEFT JOIN raw_ledger l ON l.thread = t.id GROUP BY t.id"},
    {"sites",
     "SELECT " SITE ", " WORD("site_kind", "s.kind") " AS kind, s.level, nullif(s.label, '') AS label,"
     " nullif(" WORD("schedule", "s.schedule") ", '') AS schedule, nullif(s.chunk_size, 0) AS chunk_size"
     " FROM raw_sites s " OF_PROCESS("s.process")},
    {"regions",
     "SELECT " SITE ", s.level, o.instances, o.team_size, o.elapsed_s,"
     " max(o.elapsed_s - coalesce(w.useful_s, 0), 0.0) AS potential_gain_s, o.span_s"
     " FROM raw_sites s " OF_PROCESS("s.process")
     " JOIN (SELECT site, sum(nullif(instances, -1)) AS instances, max(team_size) AS team_size,"
     "  total(elapsed_s) AS elapsed_s, sum(span_s) AS span_s FROM raw_openings GROUP BY site) o ON o.site = s.id"
     " LEFT JOIN (SELECT region, total((work_s + mpi_s + nested_s) / team_size) AS useful_s"
     "  FROM raw_ledger l JOIN raw_sites i ON i.id = l.site GROUP BY region) w ON w.region = s.id"},
    {"ledger",
     "SELECT " THREAD ", l.site AS site_id, s.region AS region_id, l.position, l.team_size,"
     " nullif(l.count, -1) AS count, l.chunks, l.iterations, l.held_s AS hold_s, l.nested_s,"
     " l.unborn_s, l.departed_s"
     THREAD_STATES(AS_COLUMN) " FROM raw_ledger l JOIN raw_sites s ON s.id = l.site " OF_THREAD("l.thread")},
    {"off_cpu",
     "SELECT " THREAD ", o.site AS site_id, " WORD("state", "o.state") " AS state, o.preempted_s,"
     " o.blocked_s FROM raw_off_cpu o " OF_THREAD("o.thread")},
    {"locks",
     "SELECT " SITE ", " WORD("site_kind", "s.kind") " AS kind, sum(nullif(l.count, -1)) AS acquisitions,"
     " total(l.lock_s) AS wait_s, sum(l.held_s) AS hold_s "
     ROWS_OF("'critical', 'lock', 'nest_lock', 'ordered', 'mutex'")},
    {"tasks",
     "SELECT " SITE ", sum(nullif(l.count, -1)) AS count, total(l.work_s) AS work_s,"
     " total(l.tasking_s) AS tasking_s " ROWS_OF("'task'")},
    {"durations",
     "SELECT site AS site_id, from_s, to_s, count, total_s FROM raw_durations"},
    {"phases",
     "SELECT process AS process_id, name, paused, from_s, to_s FROM raw_phases"},
    {"event_counts",
     "SELECT " THREAD ", c.site AS region_id, e.name AS event, c.count FROM raw_event_counts c"
     " JOIN raw_events e ON e.id = c.event " OF_THREAD("c.thread")},
};

static const struct sql_view unpacked_views[] = {
    {"stacks",
     "SELECT k.id AS stack_id, k.caller AS caller_id, n.name AS function, m.name AS module,"
     " " PATH("f.file") " AS file, nullif(f.line, 0) AS line, a.address, n.in_runtime"
     " FROM raw_stacks k JOIN raw_locations a ON a.id = k.location JOIN raw_frames f ON f.id = a.frame"
     " JOIN raw_functions n ON n.id = f.function LEFT JOIN raw_modules m ON m.id = a.module"},
    {"frames",
     "WITH RECURSIVE walk(stack_id, depth, node, frame) AS ("
     "  SELECT k.id, 0, k.id, a.frame FROM raw_stacks k JOIN raw_locations a ON a.id = k.location"
     "   WHERE k.id IN (SELECT stack FROM raw_samples)"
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
     " x.site AS site_id, s.region AS region_id, x.bucket * r.bucket_s AS from_s,"
     " (x.bucket + 1) * r.bucket_s AS to_s, x.count,"
     " CASE WHEN x.event IS NULL THEN x.weight END AS seconds, e.name AS event,"
     " CASE WHEN x.event IS NOT NULL THEN x.weight END AS occurrences, x.idle_blame_s, x.lock_blame_s,"
     " x.complete FROM raw_samples x " OF_THREAD("x.thread") " JOIN raw_runs r ON r.id = p.run"
     " JOIN raw_sites s ON s.id = x.site JOIN stacks k ON k.stack_id = x.stack"
     " LEFT JOIN raw_events e ON e.id = x.event"},
    {"timeline",
     "SELECT " THREAD ", b.first * r.probe_s AS from_s, (b.first + b.count) * r.probe_s AS to_s,"
     " b.site AS site_id, s.region AS region_id, " WORD("state", "b.state") " AS state,"
     " b.on_cpu / 200.0 AS on_cpu, b.preempted / 200.0 AS preempted"
     " FROM raw_probes b " OF_THREAD("b.thread") " JOIN raw_runs r ON r.id = p.run"
     " JOIN raw_sites s ON s.id = b.site"},
};
// clang-format on

_Static_assert(SNAPSHOT_WHOLE == 200, "the timeline divides by it");

static struct error *create_each(sqlite3 *database, const struct sql_view *views, size_t count)
{
    for (size_t at = 0; at < count; at++)
        TRY(database_execute(database, "CREATE VIEW %s AS %s", views[at].name, views[at].query));
    return NULL;
}

struct error *sql_create_views(sqlite3 *database, bool unpacked)
{
    TRY(create_each(database, ledger_views, COUNT_OF(ledger_views)));
    return unpacked ? create_each(database, unpacked_views, COUNT_OF(unpacked_views)) : NULL;
}
