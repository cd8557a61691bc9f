"""Waits that are not OpenMP's: those of pthreads and C++, and the program's own spin loops."""

import functools

import pytest

from support import PROGRAMS, build, nine_in_ten, record

pytestmark = pytest.mark.exclusive


@functools.lru_cache(maxsize=None)
def recorded(source, name, *flags):
    standard = ["-std=c++20"] * source.endswith(".cpp")
    return record(build(f"work/{source}", None, *standard, *flags), name, threads=2,
                  env={"OMP_PROC_BIND": "true"})


def kinds_of(recording):
    return [f"{row['id']}/{row['cause']}" for row in recording.json["findings"]
            if row["id"] != "oversubscription"]


def check_first(source, name, finding):
    """The first finding and the first row of `locks` are at the cause. Gives both."""
    recording = recorded(source, name)
    lines = (PROGRAMS / "work" / source).read_text().split("\n")
    first = next(row for row in recording.json["findings"] if row["id"] != "oversubscription")
    lock = recording.json["locks"][0]
    assert kinds_of(recording)[0] == finding
    assert first["line"] == lock["line"] and lines[lock["line"] - 1].endswith(f"CAUSE {name}")
    return first, lock


@pytest.mark.parametrize("name, kind, finding", [
    ("posix_barrier", "thread_barrier", "imbalance/thread_barrier"),
    ("meeting", "futex", "imbalance/thread_barrier"),
    ("posix_condition", "condition", "imbalance/awaited_thread"),
    ("cpp_condition", "condition", "imbalance/awaited_thread"),
    ("cpp_future", "futex", "imbalance/awaited_thread"),
    ("shared_mutex", "rwlock", "lock_contention/long_hold"),
    ("posix_spin_lock", "spin_lock", "lock_contention/long_hold"),
    ("posix_semaphore", "semaphore", "lock_contention/semaphore"),
])
@nine_in_ten(recorded)
def test_a_wait_in_libc_is_timed_at_the_calling_line(name, kind, finding):
    _, lock = check_first("waits.cpp", name, finding)
    recording = recorded("waits.cpp", name)
    assert lock["kind"] == kind and (lock["hold_s"] is not None) == kind.endswith("lock")
    assert lock["wait_s"] == pytest.approx(recording.truth["waited_s"], rel=0.1)


@pytest.mark.parametrize("arguments, finding", [((), "spin_wait/flag"),
                                                (("sleeping",), "imbalance/awaited_thread")])
def test_small_waits_at_many_places_add_up(arguments, finding):
    recording = record(build("small_waits.c"), *arguments, rate=1000, env={"OMP_PROC_BIND": "true"})
    gain_s = sum(row["gain_s"] for row in recording.json["findings"]
                 if f"{row['id']}/{row['cause']}" == finding)
    assert gain_s > 0.1 * recording.json["elapsed_s"]


def test_a_sleeping_pool_thread_holds_no_team_up():
    figures = recorded("waits.cpp", "idle_pool").json
    assert sum(row["wait_s"] for row in figures["locks"]) < 0.01 * figures["elapsed_s"]


def test_waits_that_fail_end_as_they_would():
    recording = record(build("hazards/failed_waits.c"))
    waits = {row["kind"] for row in recording.json["locks"] if row["wait_s"] > 0.003}
    assert waits == {"semaphore", "condition", "mutex", "rwlock", "futex"}


@pytest.mark.parametrize("source, name, cause, variable", [
    ("spinning.c", "volatile_flag", "flag", "ready"),
    ("spinning.c", "backoff", "flag", "ready"),
    ("spinning.c", "compare_and_swap", "lock", "owner"),
    ("spinning.c", "test_lock", "lock", None),
    ("waits.cpp", "yielding", "flag", "made"),
    ("pipeline.F90", "flushed_planes", "flag", "done"),
])
@nine_in_ten(recorded)
def test_a_spin_loop_is_the_first_finding(source, name, cause, variable):
    first, lock = check_first(source, name, f"spin_wait/{cause}")
    assert (first["variable"], first["basis"], lock["kind"]) == (variable, "bound", "spin_loop")


@nine_in_ten(recorded)
def test_spinning_lasts_as_long_as_the_program_measures():
    recording = recorded("spinning.c", "atomic_read")
    assert recording.json["work_parts"]["spinning"] == \
        pytest.approx(recording.truth["waited_s"], rel=0.25)


@pytest.mark.parametrize("name", ["random_until_told", "collatz_until_told", "chase_until_told",
                                  "count_to_limit", "update_until_told", "read_clock"])
def test_a_loop_that_computes_is_not_spinning(name):
    assert recorded("spinning.c", name).json["work_parts"]["spinning"] == 0
