"""Estimates for calls that are too dense to time one by one, against the program's own times."""

import pytest
from pytest import approx

from support import build, line_of, one, record

pytestmark = pytest.mark.exclusive

DENSE = "ledger/dense.c"


def task_at(run, mark):
    return one(run.json["tasks"], line=line_of(DENSE, f"// {mark}"))


# A lone thread runs every task at once, inside the call that creates it.
@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("scenario", ["tasks_sleep", "tasks_compute"])
def test_rare_long_tasks_among_tiny_ones_are_the_tasks_work(cc, scenario, threads):
    run = record(build(DENSE, cc), scenario, threads=threads)
    task = task_at(run, "flood")
    assert task["count"] == run.truth["tasks"]
    # The tiny bodies take about 15 ms in all.
    assert 0.95 * run.truth["long"] < task["work_s"] < run.truth["long"] + 0.08


def test_a_creator_that_sleeps_does_not_lengthen_its_tasks(cc):
    run = record(build(DENSE, cc), "creator_sleeps", threads=1)
    work_s = task_at(run, "flood")["work_s"]
    assert work_s < 0.25 * run.truth["long"]
    assert run.region("flood")["time"]["work"] - work_s > 0.95 * run.truth["long"]


def test_tiny_recursive_tasks_have_the_work_of_the_plain_recursion(cc):
    runs = [record(build(DENSE, cc), "recursion", threads=1) for _ in range(3)]
    assert all(task_at(run, "node")["count"] == run.truth["tasks"] for run in runs)
    ratios = sorted(task_at(run, "node")["work_s"] / run.truth["work"] for run in runs)
    # LLVM's runtime spends time on its way to and from the callbacks, which cannot be calibrated.
    assert 0.7 < ratios[1] < 1.9


def test_a_hold_ends_when_another_thread_releases_the_lock(cc):
    run = record(build(DENSE, cc), "handed_over", threads=2)
    lock = one(run.json["locks"], line=line_of(DENSE, "// handed over"))
    assert lock["hold_s"] == approx(run.truth["held"], abs=0.02)
