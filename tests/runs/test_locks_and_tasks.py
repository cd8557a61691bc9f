"""Locks, tasks and the span against programs that measure themselves."""

import pytest
from pytest import approx

from support import STALLS, build, line_of, one, record, record_unharmed, undisturbed

pytestmark = pytest.mark.exclusive

LOCKS, TASKS = "ledger/locks.c", "ledger/tasks.c"


def lock_at(run, source, mark):
    return one(run.json["locks"], file=source.split("/")[1], line=line_of(source, mark))


def task_at(run, mark):
    return one(run.json["tasks"], line=line_of(TASKS, f"// {mark}"))


def record_tasks(cc, options, *arguments):
    return record(build(TASKS, cc, STALLS), *arguments, threads=2, options=options,
                  env={"OMP_WAIT_POLICY": "passive"})


@pytest.mark.parametrize("policy", ["passive", "active"])
def test_lock_counts_waits_and_holds(cc, policy):
    run = undisturbed(record, build(LOCKS, cc, STALLS), threads=2, env={"OMP_WAIT_POLICY": policy})
    kinds = {"critical": "critical", "named": "critical", "lock": "lock", "nested": "nest_lock",
             "tested": "lock", "mutex": "mutex", "many": "lock"}
    for name, (acquisitions, wait, hold) in run.truth.items():
        lock = lock_at(run, LOCKS, f"// {name}")
        assert (lock["kind"], lock["acquisitions"]) == (kinds[name], acquisitions)
        assert lock["wait_s"] == approx(wait, rel=0.05, abs=0.012)
        assert lock["hold_s"] == approx(hold, rel=0.05)
    again = lock_at(run, LOCKS, "// again")
    assert (again["acquisitions"], again["hold_s"]) == (run.truth["nested"][0], 0)
    assert lock_at(run, LOCKS, "// condition")["hold_s"] < 0.025


@pytest.mark.parametrize("policy", ["passive", "active"])
def test_a_crowded_lock_is_counted_exactly(cc, policy):
    run = record(build(LOCKS, cc, STALLS), "crowd", threads=2, env={"OMP_WAIT_POLICY": policy})
    assert lock_at(run, LOCKS, "// crowded")["acquisitions"] == 200000


def test_a_long_wait_is_found_among_calls_that_are_not_timed(cc):
    run = record(build(LOCKS, cc, STALLS), "hammer")
    lock = lock_at(run, LOCKS, "// hammered")
    assert lock["acquisitions"] == run.truth["acquisitions"]
    assert lock["wait_s"] > 0.95 * run.truth["wait"]
    assert lock["wait_s"] + lock["hold_s"] < run.json["parallel_s"]


def test_two_kinds_of_lock_with_one_return_address_stay_apart(cc):
    run = record_unharmed(build("ledger/either_lock.c", cc))
    assert sum(lock["acquisitions"] for lock in run.json["locks"] if lock["kind"] == "lock") == \
        run.truth["simple"]


def test_fortran_locks_are_counted():
    source = "ledger/locks.f90"
    run = record(build(source), threads=2)
    assert run.truth["total"] == 1000
    for mark in ("! simple", "! nested", "! tested"):
        assert lock_at(run, source, mark)["acquisitions"] == 500
    # libgfortran takes mutexes to print, and nobody waits for those.
    assert run.rows("query", "SELECT * FROM locks WHERE kind = 'mutex'")
    assert not [lock for lock in run.json["locks"]
                if lock["kind"] == "mutex" and lock["wait_s"] < 0.001]


def test_an_old_lock_version_reaches_the_old_function():
    run = record_unharmed(build("ledger/old_locks.c"))
    assert run.stdout == "depth 2, guard 42\n"
    assert lock_at(run, "ledger/old_locks.c", "// set")["acquisitions"] == 1


@pytest.mark.parametrize("options", [[], ["--span"]])
def test_task_counts_work_and_span(cc, options):
    run = undisturbed(record_tasks, cc, options)
    counts = {"tree": 14, "taskloop": 6, "grandchild": 1, "untied": 1, "detached": 1}
    assert {mark: task_at(run, mark)["count"] for mark in counts} == counts
    for mark in ("tree", "untied", "detached"):
        assert task_at(run, mark)["work_s"] == approx(run.truth[mark][0], rel=0.05)
    for name, (work, span) in run.truth.items():
        region = run.region(name)
        assert region["time"]["work"] == approx(work, rel=0.05)
        assert region["span_s"] == (approx(span, rel=0.05) if options else None)


@pytest.mark.parametrize("options", [[], ["--span"]])
def test_tasks_that_are_not_timed_are_counted_exactly(cc, options):
    run = record_tasks(cc, options, "swarm")
    assert [task_at(run, mark)["count"] for mark in ("swarm", "split")] == [200000, 3000]


@pytest.mark.parametrize("options", [[], ["--span"]])
def test_task_argument_blocks_arrive_intact(cxx, options):
    run = record_unharmed(build("ledger/task_blocks.cpp", cxx), threads=2, options=options)
    assert run.stdout.startswith("sum 34650, last 4,")
    assert run.stdout.endswith("alive 0, faults 0\n")
