"""Loops of many forms get a line, which pasting.py then compiles and runs, as for every test.

Where a schedule would break the program, none may be offered. Speed is timed in
bench/suite_remedies.py.
"""

import re

import pytest

import pasting
from support import OFFERS, PROGRAMS, ROOT, build, line_of, record, undisturbed

SETTINGS = {"threads": 2, "env": {"OMP_WAIT_POLICY": "passive", "OMP_PROC_BIND": "true"}}
EXAMPLES = ROOT / "examples"


def recorded(source, compiler, *arguments):
    return undisturbed(record, build(source, compiler), *arguments, rate=500, **SETTINGS)


def imbalance_of(recording):
    return next(row for row in recording.json["findings"] if row["id"] == "imbalance")


@pytest.mark.exclusive
@pytest.mark.parametrize("source, compiler, argument", [
    *[(PROGRAMS / "remedies.c", compiler, form) for compiler in ("gcc", "clang")
      for form in ("plain", "with_clauses", "inside_region", "copied_bound")],
    (PROGRAMS / "remedies.f", "gfortran", "plain"),
    (EXAMPLES / "mandelbrot.c", "gcc", 0.3),
    (EXAMPLES / "mandelbrot.c", "clang", 0.3),
    (EXAMPLES / "covariance.F90", "gfortran", 0.2),
    (EXAMPLES / "collatz.c", "gcc", 0.8),
    (EXAMPLES / "collatz.c", "clang", 0.15),
], ids=lambda value: getattr(value, "name", None))
def test_a_pasted_line_compiles_and_keeps_the_result(source, compiler, argument):
    recording = recorded(source, compiler, argument)
    offered = [row for row in recording.json["findings"] if row["rewritten"]]
    assert offered and all(row["basis"] == "estimate" for row in offered)
    assert re.findall(r"^   Try +(.*)$", recording.view("advise"), re.M) == \
        [row["rewritten"] for row in offered]
    assert len(OFFERS) == 1 and recording.run_again and pasting.result_in(recording.stdout)


@pytest.mark.parametrize("clause, complaint", [("schedule(static, 1)", "the result changed"),
                                               ("schedule(often)", "invalid schedule")])
def test_pasting_notices_a_harmful_line(clause, complaint):
    binary = build("remedies.c")
    line = {"file": PROGRAMS / "remedies.c", "line": line_of("remedies.c", "void by_thread") + 2,
            "rewritten": f"#pragma omp parallel for {clause}"}
    OFFERS.append((record(binary, "by_thread", **SETTINGS), binary, [line]))
    with pytest.raises(AssertionError, match=complaint):
        pasting.check_offered_lines()


@pytest.mark.parametrize("source, compiler, form, remedy", [
    ("remedies.c", "gcc", "continued", "schedule to `schedule(dynamic, 1 + (SIZE) / "),
    ("remedies.f", "gfortran", "continued", "schedule to `schedule(dynamic, 1 + (N) / "),
    ("remedies.f", "gfortran", "long", "on a continuation line"),
])
def test_a_directive_of_more_than_one_line_is_not_rewritten(source, compiler, form, remedy):
    finding = imbalance_of(recorded(source, compiler, form))
    assert finding["rewritten"] is None and remedy in finding["remedy"]


@pytest.mark.parametrize("form, reason", [
    ("nowait_pair", "`nowait` at remedies.c:"),
    ("by_thread", "which thread runs remedies.c:"),
    ("private_seed", "private data"),
    ("copied_seed", "private data"),
    ("generic_loop", "`loop` directive"),
    ("scan", "`inscan`"),
    ("triangle", "rectangular"),
])
def test_no_schedule_is_offered_where_it_would_break_the_program(form, reason):
    recording = recorded("remedies.c", "gcc", form)
    finding = imbalance_of(recording)
    assert reason in finding["remedy"]
    assert (finding["rewritten"], finding["basis"]) == (None, "bound")
    assert not re.search(r"^   (Try|Expect) ", recording.view("advise"), re.M)
    assert "schedule(" not in recording.view("summary")


def test_no_directive_is_offered_for_a_serial_loop(cc):
    recording = recorded("remedies.c", cc, "recurrence")
    assert "serial" in [row["id"] for row in recording.json["findings"]]
    assert not re.search(r"#pragma omp|^   (Try|Expect) ", recording.view("advise"), re.M)
