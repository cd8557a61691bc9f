"""The profile as a file: `query`, `merge`, folders of ranks and stored formats."""

import contextlib
import json
import re
import shutil
import sqlite3

import pytest

from support import ROOT, Recording, build, ompscope, record, scratch_folder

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


def test_other_sqlite_clients_can_use_the_ledgers_views(recording):
    with contextlib.closing(sqlite3.connect(f"file:{recording.path}?mode=ro", uri=True)) as file:
        assert file.execute("SELECT sum(instances) FROM regions").fetchone() == (7,)


def test_values_keep_their_types_and_text_stays_text(recording):
    query = "SELECT 1 AS a, 0.5 AS a, NULL AS b, 9007199254740993 AS c, char(27) || '[2J' AS d"
    rows = json.loads(recording.view("query", query, "--format", "json"))["query"]["rows"]
    assert rows == [{"a": 1, "a:2": 0.5, "b": None, "c": "9007199254740993", "d": "\x1b[2J"}]
    assert "\x1b" not in recording.view("query", query)


@pytest.mark.parametrize("query, words", [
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
def test_a_bad_query_gets_one_message_and_changes_nothing(recording, tmp_path, query, words):
    before = recording.path.read_bytes()
    result = ompscope("query", query, recording.path, status=2, cwd=tmp_path)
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
