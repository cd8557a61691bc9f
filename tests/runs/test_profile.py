"""The profile as a file: `query`, `merge`, folders of ranks and stored formats."""

import contextlib
import json
import re
import shutil
import sqlite3

import pytest

from support import ROOT, Recording, build, line_of, ompscope, record, scratch_folder, undisturbed

STORED = sorted((ROOT / "tests" / "stored").glob("format-*.ompscope"))


@pytest.fixture(scope="module")
def recording():
    return record(build("copies.cpp"), threads=2)


def record_rank(folder, rank, job="first"):
    launcher = {"OMPI_COMM_WORLD_RANK": rank, "OMPI_COMM_WORLD_SIZE": 3, "PMIX_NAMESPACE": job}
    ompscope("record", "-q", "-o", folder, "--", build("copies.cpp"), threads=rank + 1,
             env=launcher)


def documented_views():
    """Each view of the manual's table, with its columns."""
    text = (ROOT / "docs" / "format.md").read_text().split("## SQL views")[1].split("\n## ")[0]
    groups = {name: re.findall(r"`(\w+)`", columns)
              for name, columns in re.findall(r"^\| \*(\w+)\* \| (.*?) \|", text, re.M)}
    return {name: [column for plain, group in re.findall(r"`(\w+)`|\*(\w+)\*", columns)
                   for column in ([plain] if plain else groups[group])]
            for name, columns in re.findall(r"^\| `(\w+)` \|.*?\| (.*) \|$", text, re.M)}


def test_the_views_have_the_documented_columns(recording):
    names = recording.rows("query", "SELECT name FROM sqlite_master WHERE type = 'view'")
    found = {}
    for name in (row["name"] for row in names):
        table = json.loads(recording.view("query", f"SELECT * FROM {name}", "--format", "json"))
        found[name] = [column["key"] for column in table["query"]["columns"]]
    assert found == documented_views()
    assert all(name in ompscope("query", "--help").stdout for name in found)


@pytest.mark.parametrize("view, keys", [
    ("regions", ["line", "level", "instances", "team_size", "elapsed_s", "potential_gain_s"]),
    ("threads", ["tid", "lifetime_s", "cpu_s", "preempted_s", "blocked_s"]),
    ("tasks", ["line", "count", "work_s"]),
    ("locks", ["line", "acquisitions", "wait_s", "hold_s"]),
])
def test_the_views_agree_with_the_json_export(view, keys):
    stored = Recording(STORED[-1])
    queried, exported = (sorted([row[key] for key in keys] for row in rows) for rows in
                         (stored.rows("query", f"SELECT * FROM {view}"), stored.json[view]))
    assert queried and sum(queried, []) == pytest.approx(sum(exported, []), abs=1e-8)


def query(path, sql):
    return json.loads(ompscope("query", sql, path, "--format", "json").stdout)["query"]["rows"]


def client(path):
    return contextlib.closing(sqlite3.connect(path, isolation_level=None))


def test_other_sqlite_clients_can_use_every_view():
    with client(STORED[-1]) as file:
        for view in documented_views():
            sql = f"SELECT count(*) AS n FROM {view}"
            assert file.execute(sql).fetchone()[0] == query(STORED[-1], sql)[0]["n"]
        assert file.execute("SELECT sum(seconds) FROM samples").fetchone()[0] > 0


def test_a_query_runs_none_of_the_files_own_views(tmp_path):
    path = shutil.copy(STORED[-1], tmp_path)
    with client(path) as file:
        file.executescript("DROP VIEW stacks; CREATE VIEW stacks AS SELECT 1 AS stack_id")
    sql = "SELECT count(function) FROM samples"
    assert query(path, sql) == query(STORED[-1], sql)


# The stored regions are given more work than they lasted, or a second team size that nobody booked.
@pytest.mark.parametrize("edit", [
    "", "UPDATE raw_region_stats SET elapsed_s = elapsed_s * 0.7",
    "UPDATE raw_region_stats SET team_size = 3, elapsed_s = elapsed_s * 2 WHERE id % 2 = 0"])
def test_the_gain_in_sql_is_the_commands(edit, tmp_path):
    path = shutil.copy(STORED[-1], tmp_path)
    with client(path) as file:
        file.executescript(f"DELETE FROM raw_checksums; {edit}")
    queried, exported = ({row["line"]: row["potential_gain_s"] for row in rows} for rows in
                         (query(path, "SELECT * FROM regions"), Recording(path).json["regions"]))
    assert any(queried.values()) and queried == pytest.approx(exported, abs=1e-8)


def add_second_context(file):
    """Makes every region run as much again from another caller."""
    sites, ledger = (file.execute(f"SELECT count(*) FROM raw_{name}").fetchone()[0]
                     for name in ("sites", "ledger"))
    changes = {"sites": f"same_as = coalesce(same_as, id), region = region + {sites}, context = 0",
               "ledger_by_state": f"id = id + {ledger}", "ledger_by_counter": f"id = id + {ledger}"}
    file.execute("DELETE FROM raw_checksums")
    for name in (*changes, "ledger", "region_stats", "off_cpu", "durations", "event_counts"):
        new_id = "" if "_by_" in name else f", id = id + (SELECT count(*) FROM raw_{name})"
        file.executescript(f"""CREATE TEMP TABLE copy AS SELECT * FROM raw_{name};
            UPDATE copy SET {changes.get(name, f"site = site + {sites}")}{new_id};
            INSERT INTO raw_{name} SELECT * FROM copy; DROP TABLE copy""")


def test_the_views_sum_over_calling_contexts(tmp_path):
    path = shutil.copy(STORED[-1], tmp_path)
    with client(path) as file:
        add_second_context(file)
    figures = {"sites": "0", "regions": "potential_gain_s", "ledger": "work_s", "tasks": "count",
               "locks": "acquisitions", "off_cpu": "blocked_s", "durations": "count"}
    for view, figure in figures.items():
        once, twice = (query(each, f"SELECT site_id, {figure} AS figure FROM {view}")
                       for each in (STORED[-1], path))
        assert once and twice == [{**row, "figure": pytest.approx(2 * row["figure"], abs=1e-8)}
                                  for row in once]
    callers = query(path, "SELECT site_id, sum(instances) AS instances FROM region_callers "
                          "GROUP BY 1 HAVING count(*) > 1 AND count(caller) > 0")
    assert callers == query(path, "SELECT site_id, instances FROM regions")


@pytest.mark.exclusive
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_sites_activity_shows_when_it_was_used(compiler):
    recording = undisturbed(record, build("bursts.c", compiler))
    (origin,), rows = (query(recording.path, "SELECT a.* FROM activity a JOIN sites USING (site_id)"
                             f" WHERE kind = 'critical' AND line = {line_of('bursts.c', mark)}")
                       for mark in ("[origin]", "[bursts]"))
    truth = recording.truth
    for began, ended, count in zip(truth["began"], truth["ended"], truth["counts"]):
        burst = [row for row in rows if began - 0.3 < row["to_s"] - origin["from_s"] < ended + 0.3]
        assert sum(row["count"] for row in burst) == count
        assert [burst[0]["from_s"] - origin["from_s"], burst[-1]["to_s"] - origin["from_s"]] == \
            pytest.approx([began, ended], abs=0.03)
    assert sum(row["count"] for row in rows) == sum(truth["counts"])


def test_values_keep_their_types_and_text_stays_text(recording):
    sql = "SELECT 1 AS a, 0.5 AS a, NULL AS b, 9007199254740993 AS c, char(27) || '[2J' AS d"
    rows = json.loads(recording.view("query", sql, "--format", "json"))["query"]["rows"]
    assert rows == [{"a": 1, "a:2": 0.5, "b": None, "c": "9007199254740993", "d": "\x1b[2J"}]
    assert "\x1b" not in recording.view("query", sql)


@pytest.mark.parametrize("sql, words", [
    ("DELETE FROM raw_ledger", "only read"),
    ("ATTACH 'other' AS other", "only read"),
    ("VACUUM INTO 'copy'", "only read"),
    ("PRAGMA query_only = OFF", "only read"),
    ("SELECT 1; SELECT 2", "one statement"),
    ("", "empty"),
    ("SELECT * FROM region", "regions"),
    ("SELECT time FROM regions", "table_info"),
    ("SELEC 1", "syntax error"),
])
def test_a_bad_query_gets_one_message_and_changes_nothing(recording, tmp_path, sql, words):
    before = recording.path.read_bytes()
    result = ompscope("query", sql, recording.path, status=2, cwd=tmp_path)
    assert words in result.stderr and result.stderr.count("\n") == 1
    assert recording.path.read_bytes() == before and not list(tmp_path.iterdir())


def test_reading_needs_no_right_to_write_and_leaves_no_file(recording):
    folder = scratch_folder()
    copy = folder / "copy.ompscope"
    shutil.copy(recording.path, copy)
    copy.chmod(0o444)
    assert "thrice" in ompscope("query", "SELECT * FROM regions", copy, unprivileged=True).stdout
    assert list(folder.iterdir()) == [copy]


def test_a_merged_file_shows_what_its_folder_does(tmp_path):
    folder, merged = tmp_path / "ranks", tmp_path / "merged.ompscope"
    for rank in range(3):
        record_rank(folder, rank)
    assert "merged 3 profiles" in ompscope("merge", "-o", merged, folder).stderr
    assert Recording(merged).json == Recording(folder).json
    assert Recording(merged).rows("query", "SELECT DISTINCT rank, team_size FROM regions") == \
        [{"rank": rank, "team_size": rank + 1} for rank in range(3)]

    assert "already exists" in ompscope("merge", "-o", merged, folder, status=1).stderr
    record_rank(folder, 1, job="second")
    assert "ranks 0, 2 are missing" in ompscope("merge", "-f", "-o", merged, folder).stderr
    assert Recording(merged).rows("query", "SELECT rank FROM runs") == [{"rank": 1}]


def test_merge_says_what_it_needs(tmp_path):
    assert "-o" in ompscope("merge", tmp_path, status=2).stderr
    assert "has no profile" in ompscope("merge", "-o", tmp_path / "m", tmp_path, status=1).stderr
    assert not list(tmp_path.iterdir())


def test_there_is_a_stored_profile_of_every_format(recording):
    newest = int.from_bytes(recording.path.read_bytes()[60:64], "big")
    assert [int.from_bytes(path.read_bytes()[60:64], "big") for path in STORED] == \
        list(range(1, newest + 1))


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.stem)
def test_every_view_opens_a_stored_profile(path, tmp_path):
    views = [["summary"], ["regions"], ["threads"], ["locks"], ["tasks"], ["audit"], ["top"],
             ["stacks"], ["callers", "main"], ["annotate", "main", "--asm"], ["diff", path],
             ["query", "SELECT * FROM samples"]]
    views += [["export", name] for name in ("json", "csv", "pprof", "folded", "dot", "perfetto")]
    before = path.read_bytes()
    for view in views:
        assert ompscope(*view, path, text=False, stdin=b"", cwd=tmp_path).stdout
    assert path.read_bytes() == before


@pytest.mark.parametrize("converted", [False, True])
def test_format_1_has_the_totals_that_its_own_release_gave(converted, tmp_path):
    """format-1.json has, for each view, what that release answered to these expressions."""
    path = STORED[0]
    if converted:
        path = tmp_path / "converted.ompscope"
        ompscope("merge", "-o", path, STORED[0])
    for view, expected in json.loads(STORED[0].with_suffix(".json").read_text()).items():
        columns = ", ".join(f'{expression} AS "{expression}"' for expression in expected)
        assert query(path, f"SELECT {columns} FROM {view}") == [pytest.approx(expected, abs=1e-8)]
