"""The verdicts on loops, the findings that rest on them, and the views that show both.

How often each finding comes first, with every compiler and level, is in bench/suite_work.py.
"""

import functools
import json
import re

import pytest

import limits
from support import build, line_of, nine_in_ten, ompscope, one, record

pytestmark = [pytest.mark.exclusive, limits.needs("two CPUs")]

SOURCE = "work/loops.c"


@functools.lru_cache(maxsize=None)
def recorded(name, compiler="gcc", *flags, env=()):
    return record(build(SOURCE, compiler, *flags), name, 0.5, threads=2,
                  env={"OMP_PROC_BIND": "true", **dict(env)})


def kinds(recording):
    return [f"{row['id']}/{row['cause']}" for row in recording.json["findings"]]


def hottest(recording, function):
    return next(loop for loop in recording.json["loops"] if loop["function"].startswith(function))


@pytest.mark.parametrize("name, compiler, limit, finding", [
    ("columns", "gcc", "strided", "memory_access/strided"),
    ("gather", "clang", "irregular", "memory_access/irregular"),
    ("dot", "clang", "scalar", "scalar_loop/reduction"),
    ("dot", "gcc", "scalar", "scalar_loop/reduction"),
    ("blend", "gcc", "scalar", "scalar_loop/aliasing"),
    ("normalise", "clang", "division", "slow_arithmetic/division"),
    ("hashes", "clang", "division", "slow_arithmetic/division"),
    ("squares", "gcc", "library_math", "slow_arithmetic/library_math"),
    pytest.param("echo", "clang", "subnormal", "slow_arithmetic/subnormal",
                 marks=limits.needs("x86-64")),
])
@nine_in_ten(recorded)
def test_a_slow_loop_has_its_cause_at_its_line_until_it_is_fixed(name, compiler, limit, finding):
    recording = recorded(name, compiler)
    assert hottest(recording, name)["limit"] == limit
    row = recording.json["findings"][kinds(recording).index(finding)]
    assert row["line"] == line_of(SOURCE, f"CAUSE {name}")
    assert row["basis"] == "bound"
    assert finding not in kinds(recorded(name, compiler, "-DFIXED"))


@pytest.mark.parametrize("compiler, flag, cause, setting", [
    ("gcc", "-O0", "unoptimised", "-O2"),
    ("clang", "-O0", "unoptimised", "-O2"),
    ("gcc", "-fno-openmp", "no_openmp", "-fopenmp"),
    ("clang", "-fno-openmp", "no_openmp", "-fopenmp"),
])
@nine_in_ten(recorded)
def test_a_flag_that_is_missing_is_named(compiler, flag, cause, setting):
    findings = recorded("polynomial", compiler, flag).json["findings"]
    row = one(findings, id="build_flags", cause=cause)
    assert (row["function"], row["setting"]) == ("polynomial", setting)


@limits.needs("x86-64")
def test_a_well_built_loop_draws_no_finding_about_it(cc):
    recording = recorded("polynomial", cc, "-O3", "-march=native")
    assert hottest(recording, "polynomial")["vector_bits"] >= 128
    assert not {row["id"] for row in recording.json["findings"]} & {
        "memory_access", "scalar_loop", "slow_arithmetic", "build_flags"}


@nine_in_ten(recorded)
def test_rates_are_those_of_the_whole_team_and_lie_under_the_roofs():
    recording = recorded("sweeps")
    loop, truth = hottest(recording, "sweeps"), recording.truth
    # Each iteration reads two doubles and writes one. A thread has no rate while it waits.
    busy_s = loop["self_s"] / 2
    assert loop["bytes_per_s"] == pytest.approx(24 * truth["iterations"] / busy_s, rel=0.3)
    roofs = {row["roof"]: row for row in recording.json["roofs"] if row["threads"] == 2}
    assert roofs["L1"]["bytes_per_s"] > loop["bytes_per_s"]
    assert roofs["arithmetic"]["flops_per_s"] > loop["flops_per_s"]


@nine_in_ten(recorded)
def test_the_rows_of_a_stencil_count_once():
    recording = recorded("heat")
    loop = hottest(recording, "heat")
    assert loop["bytes_per_s"] * loop["iteration_s"] == pytest.approx(2 * 16)
    assert loop["footprint_bytes"] == pytest.approx(16 * 256 ** 3, rel=0.1)


def test_the_last_rank_of_a_node_measures_the_roofs_of_all(tmp_path):
    job = {"OMPI_COMM_WORLD_SIZE": "2", "OMPI_COMM_WORLD_LOCAL_SIZE": "2", "OMP_NUM_THREADS": "1"}
    for rank in "01":
        ompscope("record", "-q", "-o", tmp_path / "job", "--", build(SOURCE, "gcc"), "dot",
                 0.4 if rank == "0" else 0.15, env={**job, "OMPI_COMM_WORLD_RANK": rank})
    assert len(list((tmp_path / "job").iterdir())) == 2
    tables = json.loads(ompscope("loops", "--format", "json", tmp_path / "job").stdout)
    assert {row["rank"] for row in tables["roofs"]["rows"] if row["bytes_per_s"]} == {1}
    # The figures of a loop are those of the rank that ran it longest.
    assert tables["loops"]["rows"][0]["roof_share"] > 0


def test_no_roof_is_measured_while_other_ranks_may_run():
    ranks = (("OMPI_COMM_WORLD_RANK", "0"), ("OMPI_COMM_WORLD_SIZE", "2"))
    roofs = recorded("dot", env=ranks).json["roofs"]
    assert roofs and {(row["bytes_per_s"], row["flops_per_s"]) for row in roofs} == {(None, None)}


@nine_in_ten(recorded)
def test_every_view_has_the_same_loop():
    recording = recorded("columns", "gcc")
    loop = hottest(recording, "columns")
    line, self_s = loop["line"], pytest.approx(loop["self_s"])
    assert loop["accesses"][0]["stride_bytes"] == 2048 * 8
    assert one(recording.rows("loops"), line=line)["self_s"] == self_s
    assert re.search(rf"^columns loops.c:{line}-\d+: strided$", recording.view("loops"), re.M)
    listing = recording.view("annotate", "columns")
    assert "^ limit: strided" in listing and "stride 16,384 B" in listing
    stored = recording.rows("query", f"""
        SELECT total(self_s) AS self_s, max(stride_bytes) AS stride FROM loops
        JOIN loop_accesses USING (loop_id) WHERE loops.line = {line} AND pattern = 'strided'""")
    assert stored == [{"self_s": self_s, "stride": 2048 * 8}]


def test_filters_share_out_a_loop():
    recording = recorded("columns", "gcc")
    loop = hottest(recording, "columns")
    parts = [one(recording.rows("loops", "--thread", thread), line=loop["line"])["self_s"]
             for thread in (0, 1)]
    assert sum(parts) == pytest.approx(loop["self_s"], rel=0.01)
    assert min(parts) > 0.2 * loop["self_s"]
    assert loop["line"] not in [row["line"] for row in recording.rows("loops", "--ignore", "col")]


@nine_in_ten(recorded)
def test_a_summary_without_findings_shows_the_hottest_loops():
    # Findings need whole teams, so there are none under this filter on any machine.
    text = recorded("columns", "gcc").view("summary", "--thread", 0)
    assert re.search(r"^Hot loops +columns loops.c:\d+, \d+% of CPU time: strided$", text, re.M)
    assert re.search(r"^Next step +`ompscope loops`", text, re.M)
