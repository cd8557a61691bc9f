"""The parts of work, and the findings about time in the kernel and in libraries."""

import functools
import sys

import pytest

from support import PROGRAMS, build, line_of, nine_in_ten, record

pytestmark = pytest.mark.exclusive
BOUND = {"threads": 2, "env": {"OMP_PROC_BIND": "true"}}


@functools.lru_cache(maxsize=None)
def recorded(source, name, *flags):
    return record(build(f"work/{source}", None, *flags), name, **BOUND)


def findings_of(recording):
    """A busy machine is no finding about the program."""
    return [row for row in recording.json["findings"] if row["id"] != "oversubscription"]


@pytest.mark.parametrize("source, name, finding, part", [
    ("kernel.c", "cpu_clock", "kernel_time/clock", "kernel"),
    ("kernel.c", "small_writes", "kernel_time/io", "kernel"),
    ("kernel.c", "polite", "kernel_time/yield", "kernel"),
    ("kernel.c", "sparse_table", "kernel_time/first_touch", "kernel"),
    ("kernel.c", "scratch_maps", "kernel_time/page_faults", "kernel"),
    ("libraries.cpp", "random_walk", "lock_contention/library", "library_lock"),
    ("libraries.cpp", "fresh_vectors", "allocation/churn", "allocator"),
    ("libraries.cpp", "printed", "formatted_io/output", "computing"),
    ("libraries.F90", "work_arrays", "allocation/churn", "allocator"),
])
@nine_in_ten(recorded)
def test_the_cause_is_the_first_finding_at_its_line(source, name, finding, part):
    recording = recorded(source, name)
    first = findings_of(recording)[0]
    assert f"{first['id']}/{first['cause']}" == finding and first["basis"] == "bound"
    assert first["line"] == line_of(f"work/{source}", f"CAUSE {name}")
    assert first["variable"] == ("fresh" if name == "fresh_vectors" else None)
    assert recording.json["work_parts"][part] > 0.2 * recording.json["time"]["work"]
    fixed = findings_of(recorded(source, name, "-DFIXED"))
    assert finding not in [f"{row['id']}/{row['cause']}" for row in fixed]


def test_data_that_is_built_once_is_no_churn():
    recording = recorded("libraries.cpp", "built_once")
    assert recording.json["work_parts"]["allocator"] > 0
    assert "allocation" not in [row["id"] for row in findings_of(recording)]


@nine_in_ten(recorded)
def test_locks_has_a_librarys_lock_at_the_calling_line():
    lock = recorded("libraries.cpp", "random_walk").json["locks"][0]
    assert (lock["kind"], lock["call"], lock["acquisitions"]) == ("library", "rand", None)
    assert lock["line"] == line_of("work/libraries.cpp", "CAUSE random_walk")


@nine_in_ten()
def test_pythons_lock_is_placed_in_the_users_code():
    library = build("work/python_lock.c", "gcc", "-shared", "-fPIC")
    recording = record(sys.executable, "-c",
                       f"import ctypes; ctypes.CDLL('{library}').python_lock()", **BOUND)
    first = findings_of(recording)[0]
    assert first["cause"] == "library" and "Python" in first["message"]
    assert first["file"] == recording.json["locks"][0]["file"] == \
        str(PROGRAMS / "work/python_lock.c")


@pytest.mark.parametrize("options", [(), ("--from", "0.05", "--to", "0.2"), ("--thread", "1"),
                                     ("--focus", "flux_through")])
def test_the_parts_sum_to_the_work(options):
    figures = recorded("libraries.cpp", "fresh_vectors").export(*options)
    for row in (figures, *figures["regions"]):
        assert sum(row["work_parts"].values()) == pytest.approx(row["time"]["work"], rel=1e-6)
    if "--focus" not in options:
        assert figures["useful_share"] * figures["team_threads"] * figures["elapsed_s"] == \
            pytest.approx(figures["work_parts"]["computing"], rel=1e-6)


def test_a_filter_on_stacks_keeps_the_parts_of_its_own_code():
    recording = recorded("kernel.c", "cpu_clock")
    assert recording.json["work_parts"]["kernel"] > 0.3 * recording.json["time"]["work"]
    focused = recording.export("--focus", "compute")
    assert focused["work_parts"]["kernel"] < 0.15 * focused["time"]["work"]


def test_sql_has_the_same_parts():
    recording = recorded("libraries.cpp", "random_walk")
    rows = recording.rows("query", "SELECT work_part, total(time_s) AS time_s FROM work_parts "
                                   "GROUP BY work_part")
    queried = {row["work_part"]: row["time_s"] for row in rows}
    for part, time_s in recording.json["work_parts"].items():
        assert queried.get(part, 0) == pytest.approx(time_s, abs=1e-6)
