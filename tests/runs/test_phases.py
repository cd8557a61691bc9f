"""Phases and pauses that the program marks itself."""

import errno

import pytest

from support import ROOT, build, nine_in_ten, record, record_unharmed, run

INCLUDE = ROOT / "include"


def phases(recording):
    return recording.rows("query", "SELECT * FROM phases ORDER BY from_s")


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", ["-D_FORTIFY_SOURCE=2"]), ("clang", ["-no-pie"]), ("g++", [])])
@nine_in_ten()
def test_phases_are_named_and_a_pause_is_not_sampled(compiler, flags):
    program = build("phases.c", compiler, f"-I{INCLUDE}", *flags, openmp=False)
    recording = record_unharmed(program, rate=1000)
    assert recording.truth["errno"] == errno.EDOM
    marked = phases(recording)
    assert [row["name"] for row in marked if not row["paused"]] == ["set-up"] + ["step"] * 3
    assert [bool(row["paused"]) for row in marked] == [False, True, False, False, False]
    for row, least in zip(marked, [0.1, 0.1, 0.05, 0.05, 0.05]):
        assert row["to_s"] - row["from_s"] >= 0.99 * least
    total = {row["name"]: row["total_s"] for row in recording.json["functions"]}
    assert "unwatched" not in total
    assert total["solve"] == pytest.approx(0.15, rel=0.3)


def test_the_header_is_clean_in_old_and_strict_c():
    run(["gcc", "-std=c89", "-pedantic", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "-xc",
         INCLUDE / "ompscope.h"])


def test_the_fortran_module():
    program = build(INCLUDE / "ompscope.f90", "gfortran", "-std=f2008",
                    ROOT / "tests" / "programs" / "phases.f90", openmp=False)
    named, paused = phases(record_unharmed(program))
    assert (named["name"], paused["paused"]) == ("set-up", 1)


@nine_in_ten()
def test_omp_control_tool_pauses_and_resumes():
    recording = record(build("control_tool.c", "clang"), rate=1000)
    total = {row["name"]: row["total_s"] for row in recording.json["functions"]}
    assert "unwatched" not in total
    assert total["watched"] == pytest.approx(0.1, rel=0.4)
