"""Each construct inside a region has its own work, and the wait that it caused."""

import shutil

import pytest
from pytest import approx

from support import PROGRAMS, STALLS, build, line_of, one, record, scratch_folder, undisturbed

pytestmark = pytest.mark.exclusive

C_SOURCE, FORTRAN_SOURCE = "ledger/loop_work.c", "ledger/loop_work.f90"
# Each construct's work and wait are 30 ms or more, and those of any two differ by as much.
EXACT_S = 0.012
# For a figure that samples divide: five of them at the default rate.
ESTIMATE_S = 0.05


def record_on_two_threads(program):
    return undisturbed(record, program, threads=2, env={"OMP_PROC_BIND": "true"})


@pytest.fixture(scope="module", params=["gcc", "clang", "g++"])
def run(request):
    return record_on_two_threads(build(C_SOURCE, request.param, STALLS))


@pytest.fixture(scope="module")
def fortran_run():
    return record_on_two_threads(build(FORTRAN_SOURCE, "gfortran", STALLS))


def construct_of(run, source, name):
    """The construct whose directive bears this name, which begins with its region's."""
    region, = (region for region in run.json["regions"]
               if region["function"].split("::")[-1] == name.split()[0])
    at_line = [row for row in region["constructs"] if row["line"] == line_of(source, name)]
    return at_line[0]


def assert_own_figures(run, construct, name, tolerance):
    """One thread is always the later one, so the other waits for the difference in their work."""
    work = run.truth[name]
    assert construct["work_s"] == approx(sum(work), abs=tolerance)
    assert construct["wait_s"] == approx(max(work) - min(work), abs=tolerance)
    assert construct["potential_gain_s"] == approx((max(work) - min(work)) / 2, abs=tolerance)


@pytest.mark.parametrize("name, kind, entries", [
    ("in_turn first", "loop", 2), ("in_turn second", "loop", 2), ("in_turn third", "loop", 2),
    ("combined first", "loop", 2), ("stepped first", "loop", 20), ("stepped third", "loop", 20),
    ("by_hand first", "barrier", 2), ("by_hand second", "region", 2),
])
def test_a_construct_between_barriers_has_exact_figures(run, name, kind, entries):
    construct = construct_of(run, C_SOURCE, name)
    assert (construct["kind"], construct["entries"]) == (kind, entries)
    assert_own_figures(run, construct, name, EXACT_S)


def test_a_single_has_the_work_of_its_body(run):
    single = construct_of(run, C_SOURCE, "stepped second")
    assert (single["kind"], single["entries"]) == ("single", 20)
    work = sum(run.truth["stepped second"])
    assert (single["work_s"], single["wait_s"]) == approx((work, work), abs=EXACT_S)


@pytest.mark.parametrize("name, kind", [
    ("after_nowait first", "loop"), ("after_nowait second", "loop"),
    ("after_masked first", "masked"), ("after_masked second", "loop"),
])
def test_a_wait_goes_to_the_construct_that_caused_it(run, name, kind):
    construct = construct_of(run, C_SOURCE, name)
    assert construct["kind"] == kind
    assert_own_figures(run, construct, name, 2 * ESTIMATE_S if "nowait" in name else ESTIMATE_S)


def test_only_figures_that_samples_divided_are_marked(run):
    marked = {row["line"] for row in run.rows("query", "SELECT line FROM sites WHERE estimated")}
    assert line_of(C_SOURCE, "after_masked first") in marked
    assert not marked & {line_of(C_SOURCE, f"in_turn {name}") for name in ("first", "third")}
    row, = (line for line in run.view("regions").splitlines() if line.startswith("  masked"))
    assert "~" in row


def test_findings_name_the_constructs_that_caused_the_waits(run):
    found = {(finding["id"], finding["line"]) for finding in run.json["findings"]}
    assert ("imbalance", line_of(C_SOURCE, "after_nowait first")) in found
    assert ("imbalance", line_of(C_SOURCE, "in_turn second")) in found
    assert ("serial", line_of(C_SOURCE, "after_masked first")) in found
    assert line_of(C_SOURCE, "after_nowait second") not in {line for _, line in found}


def test_snapshots_follow_the_work_to_its_loop(run):
    """The second loop of in_turn runs from 0.12 s to 0.3 s after the region began."""
    began = run.region("in_turn")["slowest"][0]["began_s"]
    narrowed = run.export("--from", f"{began + 0.17}", "--to", f"{began + 0.27}")
    work = {row["line"]: row["work_s"] for row in one(narrowed["regions"], function="in_turn")
            ["constructs"]}
    assert work[line_of(C_SOURCE, "in_turn second")] == approx(0.1, abs=EXACT_S)
    assert sum(work.values()) == approx(0.1, abs=EXACT_S)


def test_samples_follow_the_work_to_its_loop(run):
    """All the work is in one function, so choosing it loses only what has no sample."""
    focused = one(run.export("--focus", "work")["regions"], function="stepped")
    for name in "stepped first", "stepped third":
        loop = one(focused["constructs"], line=line_of(C_SOURCE, name))
        assert loop["work_s"] == approx(sum(run.truth[name]), rel=0.3)


@pytest.mark.parametrize("name, tolerance", [
    ("branched first", ESTIMATE_S), ("branched second", ESTIMATE_S), ("branched third", EXACT_S),
    ("after_nowait first", ESTIMATE_S), ("after_nowait second", ESTIMATE_S),
    ("after_nowait third", EXACT_S),
])
def test_fortran_constructs_have_their_figures(fortran_run, name, tolerance):
    construct = construct_of(fortran_run, FORTRAN_SOURCE, name)
    assert_own_figures(fortran_run, construct, name, tolerance)


@pytest.mark.parametrize("debug", [True, False], ids=["no_source", "no_debug_information"])
def test_without_directives_each_barrier_has_the_work_before_it(debug):
    folder = scratch_folder()
    (folder / "ledger").mkdir()
    shutil.copy(PROGRAMS / "truth.h", folder)
    source = shutil.copy(PROGRAMS / C_SOURCE, folder / "ledger")
    program = build(source, "gcc", STALLS, debug=debug)
    shutil.rmtree(folder)
    run = record_on_two_threads(program)
    # The compiler may give each thread a call of its own for one barrier.
    for kind, name in ("barrier", "by_hand first"), ("region", "by_hand second"):
        rows = [row for row in run.region("by_hand")["constructs"] if row["kind"] == kind]
        assert sum(row["work_s"] for row in rows) == approx(sum(run.truth[name]), abs=EXACT_S)
    waits = sum(row["wait_s"] for row in run.region("in_turn")["constructs"]
                if row["kind"] == "barrier")
    caused = [run.truth[f"in_turn {name}"] for name in ("first", "second")]
    assert waits == approx(sum(max(work) - min(work) for work in caused), abs=EXACT_S)


def test_a_body_that_was_folded_with_another_keeps_its_own_loop():
    """GCC gives the bodies of `plain` and `continued` one copy, with the lines of the latter."""
    region = record(build("remedies.c", "gcc"), "plain", threads=2).region("plain")
    loop = one(region["constructs"], kind="loop")
    assert loop["line"] == region["line"]
    assert loop["work_s"] == approx(region["time"]["work"])
