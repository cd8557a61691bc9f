"""The exports, read by their consumers, and their agreement with the views."""

import json
import random
import resource
import xml.etree.ElementTree as ElementTree

import pytest
from chromium import Chromium
from consumers import (csv_rows, export_pprof, folded_totals, graphviz, pprof, pprof_totals,
                       sum_by, trace_tracks)
from support import (OMPSCOPE, ROOT, build, line_of, nine_in_ten, ompscope, one, record, run,
                     scratch_folder)


@pytest.fixture(scope="module")
def contended():
    return record(build("culprits.c"), "critical", threads=2, rate=1000)


def assert_same(found, expected, what):
    for name in found.keys() | expected.keys():
        assert found[name] == pytest.approx(expected[name], abs=1e-4), f"{name} in {what}"


def random_options(seed):
    choices = {"--focus": ["culprit", "main", "OpenMP|innocent"], "--ignore": ["innocent", "lock"],
               "--region": ["main", "serial,culprits.c"], "--thread": ["0", "1", "0-1"],
               "--state": ["work", "wait", "lock,work"], "--from": ["0.1", "33ms"], "--to": ["0.4"]}
    generator = random.Random(seed)
    options = ["--frames", ("user", "system", "all")[seed % 3]]
    for option in generator.sample(sorted(choices), generator.randint(0, 3)):
        options += [option, generator.choice(choices[option])]
    return options, ["--clock", ("cpu", "wall", "cpu", "lock-blame", "idle-blame")[seed % 5]]


@pytest.mark.parametrize("seed", range(15))
def test_totals_agree_across_views_and_exports(contended, seed):
    filters, clock = random_options(seed)
    options = filters + clock
    top = contended.rows("top", *options)
    own, total = sum_by(top, "name", "self_s"), sum_by(top, "name", "total_s")
    whole = pytest.approx(sum(own.values()), abs=1e-4)

    for grouping in ("construct", "line", "file", "module"):
        assert sum(row["self_s"] for row in contended.rows("top", "--by", grouping, *options)) \
            == whole
    assert sum(row["self_s"] or 0 for row in contended.rows("stacks", *options)) == whole
    for row in top[:2]:
        name = f"{row['name']}@{row['module']}" if row["module"] else row["name"]
        for direction in ([], ["--callees", "--fold-recursion"]):
            root = contended.rows("callers", name, *direction, *options)[0]
            assert root["total_s"] == pytest.approx(row["total_s"], abs=1e-6)

    # Formats that know functions by name alone count two nested ones of one name once.
    unique = [row["name"] for row in top if row["total_s"] == total[row["name"]]]
    for what, (flat, cumulative) in {
            "folded": folded_totals(contended.view("export", "folded", *options)),
            "pprof": pprof_totals(export_pprof(contended, *options))}.items():
        assert_same(flat, own, what)
        assert_same({name: cumulative[name] for name in unique},
                    {name: total[name] for name in unique}, what)
    assert_same(sum_by(csv_rows(contended.view("export", "csv", *options)), "function", "self_s"),
                own, "csv")
    events = json.loads(contended.view("export", "perfetto", *options))["traceEvents"]
    marks = [{"name": event["name"], **event["args"]} for event in events if event["ph"] == "i"]
    assert_same(sum_by(marks, "name", "self_s"), own, "perfetto")
    nodes, _ = graphviz(contended.view("graph", "--all", "--type", "dot", "-o", "-", *options))
    assert_same(sum_by([{**node, "name": node["tooltip"]} for node in nodes], "name", "self"),
                own, "dot")
    changes = contended.rows("diff", contended.path, "--table", "functions", *options)
    assert_same(sum_by(changes, "name", "new_s"), own, "diff")
    for row in [row for row in top if row["file"]][:2]:
        lines = contended.rows("annotate", row["name"], *options)
        assert sum(line["self_s"] or 0 for line in lines if line["function"] == row["name"]
                   and line["depth"] == 0) == pytest.approx(row["self_s"], abs=1e-6)
    if clock[1] == "cpu":
        functions = contended.export(*filters)["functions"]
        assert_same(sum_by(functions, "name", "self_s"), own, "json")
        assert_same(sum_by(functions, "name", "total_s"), total, "json")


@pytest.mark.parametrize("options, condition", [
    ([], "TRUE"), (["--thread", "0"], "tid = pid"), (["--state", "lock"], "state = 'lock'"),
    (["--region", "main"], "region_id IN (SELECT site_id FROM sites WHERE kind = 'region')"),
    (["--focus", "^culprit$"],
     "stack_id IN (SELECT stack_id FROM frames WHERE function = 'culprit')")])
def test_query_agrees_with_top(contended, options, condition):
    def seconds(also):
        [row] = contended.rows("query", "SELECT total(seconds) AS total_s FROM samples WHERE kind "
                               f"IN ('user', 'kernel') AND {condition} AND {also}")
        return pytest.approx(row["total_s"], abs=1e-4)
    top = contended.rows("top", *options)
    assert sum(row["self_s"] for row in top if row["name"] != "[unsampled]") == seconds("TRUE") != 0
    for name in "culprit", "innocent":
        assert sum_by(top, "name", "total_s")[name] == \
            seconds(f"stack_id IN (SELECT stack_id FROM frames WHERE function = '{name}')")


def test_pprof_has_lines_and_labels(contended):
    path = export_pprof(contended)
    call = line_of("culprits.c", "// in critical")
    _, by_line = pprof_totals(path, "-lines")
    [name] = [name for name in by_line if name.endswith(f"culprits.c:{call}")]
    assert by_line[name] == \
        pytest.approx(one(contended.json["lines"], file="culprits.c", line=call)["total_s"])
    assert "culprit_s += culprit(); // in critical" in pprof(path, "-list=misbehave_in_team")
    for label, option, value in (("thread", "--thread", "1"), ("state", "--state", "lock"),
                                 ("region", "--region", "main")):
        flat, _ = pprof_totals(path, f"-tagfocus={label}=^{value}")
        assert sum(flat.values()) > 0
        assert_same(flat, sum_by(contended.rows("top", option, value), "name", "self_s"), label)


def test_folded_stacks_can_keep_directives(contended):
    directive = line_of("culprits.c", "#pragma omp parallel")
    assert "main;misbehave_in_team;culprit " in contended.view("export", "folded")
    assert f"main;main [parallel culprits.c:{directive}];misbehave_in_team;culprit " in \
        contended.view("export", "folded", "--by", "construct")


def test_the_graph_is_pruned_and_drawn(contended, tmp_path):
    _, edges = graphviz(contended.view("export", "dot"))
    assert ("misbehave_in_team", "culprit") in edges and ("main", "main") not in edges
    contended.view("graph", "--limit", "3", "-o", tmp_path / "calls.svg")
    groups = ElementTree.parse(tmp_path / "calls.svg").iter("{http://www.w3.org/2000/svg}g")
    assert [group.get("class") for group in groups].count("node") == 3


def test_a_graph_that_cannot_be_drawn_keeps_the_old_picture(contended, tmp_path):
    picture = tmp_path / "calls.svg"
    picture.write_text("old")
    result = ompscope("graph", "-o", picture, contended.path, env={"PATH": tmp_path}, status=1)
    assert "graphviz" in result.stderr and picture.read_text() == "old"
    assert ".svg" in ompscope("graph", "-o", "calls.txt", contended.path, status=2).stderr


def test_the_trace_has_a_track_for_each_thread(contended):
    with Chromium() as chromium:
        tracks = trace_tracks(chromium, contended.view("export", "perfetto"))
    assert len(tracks) == len(contended.json["threads"]) == 2
    for thread in contended.json["threads"]:
        regions = [part for part in one(tracks, tid=thread["tid"])["slices"] if part["seconds"]]
        assert {region["category"] for region in regions} == {"region"}
        states = sum_by([state for region in regions for state in region["inner"]],
                        "name", "seconds")
        for state in ("work", "lock", "imbalance"):
            assert states[state] == \
                pytest.approx(thread["time"][state], abs=0.05 * thread["lifetime_s"])


def test_names_stay_text():
    quoted, formula = 'a"b\\N&amp;<c>', "=1,?[J"
    program = scratch_folder() / "odd"
    run(["objcopy", "--redefine-sym", f"first={quoted}",
         build("odd_names.c", debug=False), program])
    program.write_bytes(program.read_bytes().replace(b"\0second\0", b"\0=1,\x1b[J\0"))
    recording = record(program, rate=1000)
    nodes, _ = graphviz(recording.view("export", "dot"))
    assert {quoted, formula} <= {node["lines"][0] for node in nodes}
    assert {quoted, "'" + formula} <= \
        {row["function"] for row in csv_rows(recording.view("export", "csv"))}
    assert {quoted.replace(";", ":"), formula} <= \
        folded_totals(recording.view("export", "folded"))[0].keys()
    assert quoted in {event["name"] for event in
                      json.loads(recording.view("export", "perfetto"))["traceEvents"]}
    for view in (["top"], ["stacks"], ["callers", "main", "--callees"]):
        assert formula in recording.view(*view)


@pytest.mark.parametrize("view", ["top", "stacks --random 20000", "export perfetto", "graph -o -"])
def test_a_closed_pipe_ends_quietly(contended, view):
    result = run(["sh", "-c", f'"$0" {view} "$1" | true', OMPSCOPE, contended.path])
    assert result.stderr == ""


@pytest.mark.parametrize("view", ["top", "top --by lock-blame", "stacks", "stacks --random 3",
                                  "graph -o -", "export pprof", "export folded", "export csv",
                                  "export perfetto"])
def test_a_profile_without_samples_is_no_error(contended, view):
    result = ompscope(*view.split(), "--ignore", ".", contended.path)
    assert "nan" not in result.stdout.split() and result.stderr == ""


@nine_in_ten()
def test_ranks_keep_their_own_tracks_and_rows():
    folder = scratch_folder() / "job"
    for rank in range(2):
        ompscope("record", "-q", "-o", folder, "--rate", 1000, build("odd_names.c"),
                 cwd=folder.parent, env={"OMPI_COMM_WORLD_RANK": rank, "OMPI_COMM_WORLD_SIZE": 2})
    events = json.loads(ompscope("export", "perfetto", folder).stdout)["traceEvents"]
    names = [event["args"]["name"] for event in events if event["name"] == "process_name"]
    assert [name.split(":")[0] for name in names] == ["rank 0", "rank 1"]
    for options, ranks in (([], {"0", "1"}), (["--rank", "1"], {"1"})):
        rows = csv_rows(ompscope("export", "csv", folder, *options).stdout)
        assert {row["rank"] for row in rows if row["function"] == "first"} == ranks
    functions = csv_rows(ompscope("top", "--format", "csv", folder).stdout)
    assert float(one(functions, name="first")["total_s"]) == pytest.approx(0.1, rel=0.3)


def test_a_refused_option_leaves_an_existing_file_as_it_was(tmp_path):
    target = tmp_path / "kept"
    target.write_text("older output")
    for name in "csv", "dot", "folded", "json", "perfetto", "pprof":
        ompscope("export", name, "--by", "module", "-o", target,
                 ROOT / "tests" / "stored" / "format-1.ompscope", status=2)
        assert target.read_text() == "older output"


def test_an_export_may_be_larger_than_the_memory_that_it_has(tmp_path):
    name = "descend_" + "x" * 2000
    recording = record(build("deep_names.c", "gcc", f"-Ddescend={name}", openmp=False), rate=1000)
    limit = 24 << 20
    ompscope("export", "folded", "-o", tmp_path / "folded", recording.path,
             preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (limit, limit)))
    assert (tmp_path / "folded").stat().st_size > limit
