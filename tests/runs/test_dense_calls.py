"""Estimates for calls that are too dense to time one by one, against the program's own times."""

import pytest
from pytest import approx

from support import build, line_of, nine_in_ten, one, record, undisturbed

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


@nine_in_ten()
def test_a_creator_that_sleeps_does_not_lengthen_its_tasks(cc):
    run = record(build(DENSE, cc), "creator_sleeps", threads=1)
    work_s = task_at(run, "flood")["work_s"]
    assert work_s < 0.25 * run.truth["long"]
    assert run.region("flood")["time"]["work"] - work_s > 0.95 * run.truth["long"]


@pytest.mark.parametrize("kind", ["chunks", "flood", "recursion", "locks"])
@nine_in_ten()
def test_tiny_pieces_have_the_work_of_the_plain_loop(cc, kind):
    # Pieces of about 150 ns. At this rate, the samples' own margin is about a tenth of their work.
    run = undisturbed(record, build("ledger/tiny.c", cc), kind, 100, 0.5, threads=1, rate=1000)
    time = run.region(kind)["time"]
    assert time["work"] == approx(run.truth["work"], rel=0.3)
    assert time["lock"] < 0.05 * run.truth["work"]


def test_the_sizes_of_tiny_recursive_tasks_add_up_to_their_work(cc):
    run = record(build("ledger/tiny.c", cc), "recursion", 10, 0.5, threads=1, rate=1000)
    [sizes] = run.rows("query", "SELECT total(total_s) AS seconds FROM raw_durations "
                                "WHERE site IN (SELECT site_id FROM tasks)")
    assert sizes["seconds"] < 1.05 * sum(task["work_s"] for task in run.json["tasks"])


def test_contended_chunks_leave_the_loop_its_work():
    # A shorter piece hides in the wait for the contended cache line, and so takes less of the time.
    run = undisturbed(record, build("ledger/tiny.c", "gcc"), "chunks", 100, 0.5, threads=2,
                      env={"OMP_PROC_BIND": "true"})
    assert run.region("chunks")["time"]["work"] == approx(run.truth["work"], rel=0.5)


def test_a_hold_ends_when_another_thread_releases_the_lock(cc):
    run = record(build(DENSE, cc), "handed_over", threads=2)
    lock = one(run.json["locks"], line=line_of(DENSE, "// handed over"))
    assert lock["hold_s"] == approx(run.truth["held"], abs=0.02)
